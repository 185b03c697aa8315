package lemma

// A curve is spelt by its formula, down to arithmetic, to linear pieces, to exp and to erf.
//
// Z3 has no exp, and cvc5 1.0 bounds it at a point but not over a range. So exp is
// given by the law that defines it, with exp(0) = 1:
//
//	exp(x) ≥ exp(c)·(1 + x − c), for all x and c.
//
// Z3 gets the law, both ways round, at a few constants c, and cvc5 bounds each exp(c).

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"proofmap/cells"
	"proofmap/nn/curve"
	"proofmap/smtlib"
)

// A Band says that over a range of x, a curve is defined, has its value y in Values, and
// has y − Slope·x in Rest.
type Band struct {
	X            cells.Range
	Slope        float64
	Rest, Values cells.Range
}

// A Piece is a band of a curve, with its question. It never changes.
type Piece struct {
	band           Band
	openLo, openHi bool
	curve          *curve.Curve
	question       *Question // nil for a linear piece, which is part of the curve's definition
	usesExp        bool
	usesErf        bool
}

// Band returns what the piece says.
func (p *Piece) Band() Band { return p.band }

// Curve returns the curve that it says that of.
func (p *Piece) Curve() *curve.Curve { return p.curve }

// UsesExp reports whether its question gives the law of exp.
func (p *Piece) UsesExp() bool { return p.usesExp }

// UsesErf reports whether its question gives the shape of erf.
func (p *Piece) UsesErf() bool { return p.usesErf }

func between(x string, r cells.Range, openLo, openHi bool) string {
	var sides []string
	relation := map[bool]string{false: "<=", true: "<"}
	if !math.IsInf(r.Lo, -1) {
		sides = append(sides, call(relation[openLo], number(r.Lo), x))
	}
	if !math.IsInf(r.Hi, 1) {
		sides = append(sides, call(relation[openHi], x, number(r.Hi)))
	}
	return join("and", sides...)
}

func (p *Piece) meets(x string) string { return between(x, p.band.X, p.openLo, p.openHi) }

func (p *Piece) holds(x, y string) string {
	return join("and", between(call("+", y, call("*", number(-p.band.Slope), x)), p.band.Rest, false, false), between(y, p.band.Values, false, false))
}

// LinearPieces returns a curve's own pieces over a range, or nil unless all are linear.
func LinearPieces(c *curve.Curve, x cells.Range) (pieces []*Piece) {
	if !c.Enclose(x).Defined() {
		return nil
	}
	for _, p := range c.Pieces(nil, x) {
		if p.Shape != curve.Linear {
			return nil
		}
		pieces = append(pieces, &Piece{band: Band{p.Range, p.Slope, p.Offset, cells.Unbounded()}, openLo: p.OpenLo, openHi: p.OpenHi, curve: c})
	}
	return pieces
}

// NewPiece claims a band of a curve. The law of exp is given at constants of at most a size.
func NewPiece(c *curve.Curve, band Band, reach float64) *Piece {
	p, s := &Piece{band: band, curve: c}, &speller{reach: reach}
	x := s.declare(band.X)
	y := s.Apply(c, x)
	p.question = &Question{
		Topic: Envelope, Logic: Polynomials, Piece: p, needs: s.constants,
		About: fmt.Sprintf("the envelope of %v over [%v, %v]", c, band.X.Lo, band.X.Hi), Key: fmt.Sprint(c, c.Parameters, band),
		formula: join("and", append(s.given, p.meets(x.text), join("or", append(s.undefined, not(p.holds(x.text, y.text)))...))...),
	}
	if s.unknown {
		p.question.Logic, p.question.needs = NoLogic, nil
	} else {
		p.usesExp, p.usesErf = s.usesExp, s.usesErf
	}
	return p
}

// A speller is a [curve.Arithmetic] over terms.
type speller struct {
	reach     float64
	variables Var
	given     []string
	undefined []string // where the formula is
	constants []*Question
	usesExp   bool
	usesErf   bool
	unknown   bool // it has met a function that it can't spell
}

// A spelt term has a guess at its range, which only chooses among true statements.
type spelt struct {
	text  string
	guess cells.Range
}

func (s *speller) declare(guess cells.Range) spelt {
	s.variables++
	return spelt{(s.variables - 1).String(), guess}
}

func (*speller) Float(x float64) spelt { return spelt{number(x), cells.Only(x)} }

func (*speller) Rational(x *big.Rat) spelt {
	return spelt{smtlib.Rational(x).String(), cells.Exactly(x).Range()}
}

func (*speller) Neg(a spelt) spelt    { return spelt{call("-", a.text), a.guess.Neg()} }
func (*speller) Add(a, b spelt) spelt { return spelt{call("+", a.text, b.text), a.guess.Plus(b.guess)} }

func (*speller) Mul(a, b spelt) spelt {
	return spelt{call("*", a.text, b.text), a.guess.Times(b.guess)}
}

func (s *speller) Div(a, b spelt) spelt {
	y, zero := s.declare(a.guess.Over(b.guess)), call("=", b.text, "0.0")
	s.given, s.undefined = append(s.given, join("or", zero, call("=", call("*", y.text, b.text), a.text))), append(s.undefined, zero)
	return y
}

func (s *speller) Max(a, b spelt) spelt {
	y := s.declare(a.guess.Max(b.guess))
	s.given = append(s.given, call(">=", y.text, a.text), call(">=", y.text, b.text), join("or", call("<=", y.text, a.text), call("<=", y.text, b.text)))
	return y
}

func (s *speller) Apply(c *curve.Curve, x spelt) spelt {
	outside := map[curve.Domain]string{curve.NonNegative: "<", curve.Positive: "<=", curve.NonZero: "="}[c.Domain]
	if outside != "" {
		outside = call(outside, x.text, "0.0")
		s.undefined = append(s.undefined, outside)
	}
	if c.Formula != nil {
		return curve.Evaluate(c.Formula, s, x)
	}
	y := s.declare(c.Enclose(x.guess))
	switch linear := LinearPieces(c, x.guess); {
	case c == curve.Exp:
		s.giveExp(x, y)
	case c == curve.Erf:
		s.giveErf(x, y)
	case c.Spelling.Inverse != nil:
		inverse := join("and", between(y.text, c.Image, false, false), call("=", curve.Evaluate(c.Spelling.Inverse, s, y).text, x.text))
		if outside != "" {
			inverse = join("or", outside, inverse)
		}
		s.given = append(s.given, inverse)
	case linear != nil:
		for _, p := range linear {
			s.given = append(s.given, join("or", not(p.meets(x.text)), p.holds(x.text, y.text)))
		}
	default:
		s.unknown = true
	}
	return y
}

// valueBits is the precision of each value of exp or erf, and gridBits that of its
// argument, relative to the range.
const valueBits, gridBits = 40, 6

// onGrid rounds a range outward to short numbers, and cuts it to a reach.
func onGrid(x cells.Range, reach float64) (_ cells.Range, finite bool) {
	if width := x.Hi - x.Lo; math.IsNaN(width) || math.IsInf(width, 0) {
		return x, false
	}
	_, exponent := math.Frexp(max(x.Hi-x.Lo, 1.0/(1<<valueBits)))
	grid := math.Ldexp(1, exponent-gridBits)
	return cells.Range{Lo: min(max(math.Floor(x.Lo/grid)*grid, -reach), reach), Hi: min(max(math.Ceil(x.Hi/grid)*grid, -reach), reach)}, true
}

// loosened widens the table's enclosure of a positive value, so that it is true even if
// nobody is asked.
func loosened(bounds cells.Range) cells.Range {
	_, exponent := math.Frexp(bounds.Hi)
	step := math.Ldexp(1, exponent-valueBits)
	return cells.Range{Lo: (math.Floor(bounds.Lo/step) - 1) * step, Hi: (math.Ceil(bounds.Hi/step) + 1) * step}
}

func (s *speller) giveExp(x, y spelt) {
	s.usesExp, s.given = true, append(s.given, call(">", y.text, "0.0"))
	span, found := onGrid(x.guess, s.reach)
	if !found {
		return
	}
	for _, c := range slices.Compact([]float64{span.Lo, span.Lo/2 + span.Hi/2, span.Hi}) {
		value, offset := "1.0", call("+", x.text, number(-c))
		if c != 0 {
			value = s.expAt(c)
		}
		s.given = append(s.given, call(">=", y.text, call("*", value, call("+", "1.0", offset))), call(">=", value, call("*", y.text, call("+", "1.0", call("-", offset)))))
	}
}

// expAt returns a variable for exp(c), with bounds that a question of their own confirms.
func (s *speller) expAt(c float64) string {
	bounds := loosened(curve.Exp.Enclose(cells.Only(c)))
	value, about := s.declare(bounds).text, fmt.Sprintf("the value of exp(%v)", c)
	s.given = append(s.given, between(value, bounds, false, false))
	s.constants = append(s.constants, &Question{
		Topic: ExpValue, Logic: Exponentials, About: about, Key: about, formula: not(between(call("exp", number(c)), bounds, false, false)),
	})
	return value
}
