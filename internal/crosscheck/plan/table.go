package plan

// A solver proves a polynomial curve's band over any range. With the law of exp at three
// points it proves only one that is several times too wide, and so it is with the shape
// of erf. Such a curve is cut into pieces. Those are halves of halves of a power of two, so
// that neurons, regions and cells can share them.

import (
	"math"
	"math/big"
	"sync"

	"proofmap/cells"
	"proofmap/internal/crosscheck/lemma"
	"proofmap/nn/curve"
)

type table struct{ entries sync.Map }

type place struct {
	curve *curve.Curve
	x     cells.Range
}

type entry struct {
	band  lemma.Band // its rest is undefined if the curve may be
	piece func() *lemma.Piece
}

// maxHalvings and maxPieces end the cutting near a pole, and of a wide exp.
const maxHalvings, maxPieces = 64, 512

// cover returns pieces that hold a range, each with at most an error if they are from the
// table, or nil.
func (t *table) cover(c *curve.Curve, x cells.Range, allowed float64) (pieces []*lemma.Piece, tabled bool) {
	if pieces = lemma.LinearPieces(c, x); pieces != nil {
		return pieces, false
	} else if band, lossy := provable(c, x); !lossy {
		return []*lemma.Piece{lemma.NewPiece(c, band, 0)}, false
	}
	var visit func(part cells.Range, halvings int) bool
	visit = func(part cells.Range, halvings int) bool {
		if part.Hi < x.Lo || part.Lo > x.Hi || (x.Lo < x.Hi && (part.Hi == x.Lo || part.Lo == x.Hi)) {
			return true
		}
		if e := t.entry(c, part); width(e.band.Rest) <= allowed && finite(width(e.band.Values)) {
			pieces = append(pieces, e.piece())
			return len(pieces) <= maxPieces
		}
		middle := part.Lo/2 + part.Hi/2
		return halvings < maxHalvings && visit(cells.Range{Lo: part.Lo, Hi: middle}, halvings+1) && visit(cells.Range{Lo: middle, Hi: part.Hi}, halvings+1)
	}
	_, exponent := math.Frexp(max(x.Magnitude(), 1))
	if size := math.Ldexp(1, exponent); !visit(cells.Range{Lo: -size}, 0) || !visit(cells.Range{Hi: size}, 0) {
		return nil, true
	}
	return pieces, true
}

func (t *table) entry(c *curve.Curve, x cells.Range) *entry {
	e, found := t.entries.Load(place{c, x})
	if !found {
		band, _ := provable(c, x)
		e, _ = t.entries.LoadOrStore(place{c, x}, &entry{band, sync.OnceValue(func() *lemma.Piece { return lemma.NewPiece(c, band, reach(c)) })})
	}
	return e.(*entry)
}

// reach is the largest constant at which exp is bounded. cvc5 is slow on large ones, and
// a bounded curve is flat by then.
func reach(c *curve.Curve) float64 {
	if finite(width(c.Image)) {
		return 16
	}
	return 512
}

const (
	samples   = 8
	bandBits  = 44
	leastRoom = 0x1p-36 // relative to the values; it is above the error in those of exp
)

// provable returns a band that holds the curve's own, and that a solver should be able to
// prove. So it is true even if none is asked.
func provable(c *curve.Curve, x cells.Range) (band lemma.Band, lossy bool) {
	slope, rest := new(curve.Relaxer).Band(c, x)
	band = lemma.Band{X: x, Slope: rounded(slope, bandBits-12, math.Round), Values: c.Enclose(x)}
	band.Rest = rest.Plus(x.Times(cells.Only(slope).Minus(cells.Only(band.Slope))))
	e, room := &estimate{reach: reach(c)}, 0x1p-6
	for k := 0.0; k <= samples && (k == 0 || e.lossy); k++ {
		at := cells.Only(min(x.Lo+width(x)*k/samples, x.Hi))
		if y := e.Apply(c, sample{at, x}).here; e.lossy {
			band.Rest, band.Values, room = band.Rest.Join(y.Minus(at.Scaled(band.Slope))), band.Values.Join(y), 0x1p-4
		}
	}
	margin := room*width(band.Rest) + leastRoom*max(band.Values.Magnitude(), 0x1p-100)
	widen := func(r cells.Range) cells.Range {
		return cells.Range{Lo: rounded(r.Lo-margin, bandBits, math.Floor), Hi: rounded(r.Hi+margin, bandBits, math.Ceil)}
	}
	if band.Rest, band.Values = widen(band.Rest), widen(band.Values); c.Image.Lo == 0 { // so that a root of it is defined
		band.Values.Lo = max(band.Values.Lo, 0)
	}
	return band, e.lossy
}

// An estimate is a [curve.Arithmetic] that loses about what the laws of exp and erf do.
type estimate struct {
	reach float64
	lossy bool
}

// A sample is a value at one point of a piece, and over all of it.
type sample struct{ here, whole cells.Range }

func (*estimate) Float(x float64) sample { return sample{cells.Only(x), cells.Only(x)} }
func (*estimate) Neg(a sample) sample    { return sample{a.here.Neg(), a.whole.Neg()} }
func (*estimate) Add(a, b sample) sample { return sample{a.here.Plus(b.here), a.whole.Plus(b.whole)} }
func (*estimate) Mul(a, b sample) sample { return sample{a.here.Times(b.here), a.whole.Times(b.whole)} }
func (*estimate) Div(a, b sample) sample { return sample{a.here.Over(b.here), a.whole.Over(b.whole)} }
func (*estimate) Max(a, b sample) sample { return sample{a.here.Max(b.here), a.whole.Max(b.whole)} }

func (*estimate) Rational(x *big.Rat) sample {
	return sample{cells.Exactly(x).Range(), cells.Exactly(x).Range()}
}

// Apply uses that over a range of width h, the chord of exp is at most e^(h²/8) times its
// value, and the best of three tangents at least 1 − h²/16 times, if h ≤ 2.
func (e *estimate) Apply(c *curve.Curve, x sample) sample {
	if c.Formula != nil {
		return curve.Evaluate(c.Formula, e, x)
	}
	y := sample{c.Enclose(x.here), c.Enclose(x.whole)}
	switch c {
	case curve.Exp:
		h := width(x.whole) * 1.1 // its ends are rounded outward
		loss := cells.Range{Lo: max(1-h*h/16, 0), Hi: math.Exp(h * h / 8)}
		if h > 2 {
			loss.Lo = 0
		}
		y.here = y.here.Times(loss).Meet(cells.Range{Lo: y.whole.Lo * math.Exp(-h/16), Hi: y.whole.Hi * math.Exp(h/16)})
		if x.whole.Hi > e.reach {
			y.here = cells.Range{Lo: min(y.here.Lo, math.Exp(e.reach)), Hi: math.Inf(1)}
		}
		if x.whole.Lo < -e.reach {
			y.here = cells.Range{Hi: max(y.here.Hi, math.Exp(-e.reach))}
		}
		e.lossy = true
	case curve.Erf:
		// With knots a step apart, a chord is off by an eighth of |erf″|·step² between them,
		// and by all of it up to the next. As |erf″| = 2·|x|·erf′, that is at most this.
		step := width(x.whole) * 1.1 / lemma.ErfSteps
		loss := 2 * x.whole.Magnitude() * curve.SlopeAt(c, curve.Ranges{}, x.whole, y.whole).Hi * step * step
		off, noise := cells.Range{Lo: -loss, Hi: loss}, leastRoom*y.whole.Magnitude()
		if x.whole.Lo >= 0 {
			off.Lo /= 8
		} else if x.whole.Hi <= 0 {
			off.Hi /= 8
		}
		y.here, e.lossy = y.here.Plus(off).Meet(c.Image).Plus(cells.Range{Lo: -noise, Hi: noise}), true
	case curve.Log:
		h := width(y.whole) * 1.1
		y.here, e.lossy = y.here.Plus(cells.Range{Lo: -h*h/8 - leastRoom, Hi: h*h/8 + leastRoom}), true
	}
	return y
}
