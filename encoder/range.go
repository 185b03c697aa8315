package encoder

import (
	"math"

	"proofmap/cells"
)

// A Range is a closed interval. Its ends may be infinite.
type Range struct{ Lo, Hi float64 }

var unbounded = Range{math.Inf(-1), math.Inf(1)}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func (r Range) width() float64 { return r.Hi - r.Lo }

func (r Range) enclosure() (c enclosure, bounded bool) {
	if !finite(r.Lo) || !finite(r.Hi) || r.Lo > r.Hi {
		return c, false
	}
	return enclosure{rat(r.Lo), rat(r.Hi)}, true
}

// floats rounds an enclosure outward.
func (a enclosure) floats() (r Range) {
	if r.Lo, r.Hi = cells.Enclose(a.lo); a.hi != a.lo {
		_, r.Hi = cells.Enclose(a.hi)
	}
	return r
}

// widened steps each end outward, which covers one rounding to nearest. A NaN
// stays, and is no bound.
func widened(lo, hi float64) Range {
	return Range{math.Nextafter(lo, math.Inf(-1)), math.Nextafter(hi, math.Inf(1))}
}

func (r Range) plus(s Range) Range { return widened(r.Lo+s.Lo, r.Hi+s.Hi) }

func (r Range) times(s Range) Range {
	a, b, c, d := r.Lo*s.Lo, r.Lo*s.Hi, r.Hi*s.Lo, r.Hi*s.Hi
	return widened(min(a, b, c, d), max(a, b, c, d))
}

// restBits sets how finely a band is rounded: each of its slope and two ends
// costs at most 2^-restBits of its width.
const restBits = 6

// grain returns a power of two that is at most size/2^restBits, or 0 if there is none.
func grain(size float64) float64 {
	if !finite(size) || size <= 0 {
		return 0
	}
	_, exponent := math.Frexp(size)
	return math.Ldexp(1, exponent-1-restBits)
}

// toGrain rounds x to a multiple of step, in the way given. It leaves x alone
// unless the quotient is a normal float, and so exact.
func toGrain(x, step float64, round func(float64) float64) float64 {
	if steps := x / step; math.Abs(steps) >= smallestNormal && finite(round(steps)*step) {
		return round(steps) * step
	}
	return x
}

// coarsened rounds a range outward, to the grain of its width.
func (r Range) coarsened() Range {
	step := grain(r.width())
	return Range{toGrain(r.Lo, step, math.Floor), toGrain(r.Hi, step, math.Ceil)}
}
