package bounds

import (
	"math"
	"slices"

	"proofmap/cells"
)

// The rounding model. With u = 2^−53, a sum of n products, in any order and
// fused or not, is within n·u/(1 − n·u) of the sum of their magnitudes, short of
// underflow. gamma is twice that, with terms to spare, so that it also covers
// the few operations around the sum, and the rounding of the error bound itself.
func gamma(n int) float64 { return float64(n+16) * 0x1p-52 }

const (
	// roundoff is gamma for a handful of operations.
	roundoff = 0x1p-48

	// A product that underflows is off by 2^−1075, and is later multiplied by a
	// magnitude below huge. Adding tiny covers 2^60 of those.
	tiny = 0x1p-600
	huge = 0x1p400
)

// An Interval is the closed range [Lo, Hi]. A NaN end means that nothing is known.
type Interval struct{ Lo, Hi float64 }

var undefined = Interval{math.NaN(), math.NaN()}

// Enclose rounds a box outward.
func Enclose(box cells.Box) []Interval {
	enclosure := make([]Interval, len(box))
	for i, v := range box {
		enclosure[i].Lo, _ = cells.Enclose(v.Lo)
		_, enclosure[i].Hi = cells.Enclose(v.Hi)
	}
	return enclosure
}

// Ball returns a middle and a radius that enclose the interval.
func (v Interval) Ball() (mid, radius float64) {
	if v.Lo == v.Hi && !math.IsInf(v.Lo, 0) {
		return v.Lo, 0
	}
	mid = v.Lo/2 + v.Hi/2
	return mid, max(v.Hi-mid, mid-v.Lo)*(1+roundoff) + tiny
}

// outward encloses two results that were each rounded once.
func outward(lo, hi float64) Interval {
	return Interval{math.Nextafter(lo, math.Inf(-1)), math.Nextafter(hi, math.Inf(1))}
}

// hull encloses four results that were each rounded once.
func hull(a, b, c, d float64) Interval { return outward(min(a, b, c, d), max(a, b, c, d)) }

func (v Interval) plus(w Interval) Interval { return outward(v.Lo+w.Lo, v.Hi+w.Hi) }

func (v Interval) times(w Interval) Interval {
	return hull(v.Lo*w.Lo, v.Lo*w.Hi, v.Hi*w.Lo, v.Hi*w.Hi)
}

func (v Interval) over(w Interval) Interval {
	if w.Lo <= 0 && w.Hi >= 0 {
		return undefined
	}
	return hull(v.Lo/w.Lo, v.Lo/w.Hi, v.Hi/w.Lo, v.Hi/w.Hi)
}

// resize returns s with length n, reusing its memory if it can. The contents
// are arbitrary.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/8)
	}
	return s[:n]
}

// extend lengthens a slice by n, and returns the new part, whose contents are arbitrary.
func extend[T any](s *[]T, n int) []T {
	old := len(*s)
	*s = slices.Grow(*s, n)[:old+n]
	return (*s)[old:][:n]
}
