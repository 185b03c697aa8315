package cells

import "math"

// A Range is the closed range [Lo, Hi] in floating point. An end may be
// infinite, and a NaN end means that the value may be undefined.
//
// Its operations round outward, and only where the result is inexact. So a sum
// of squares starts at 0, not just below.
type Range struct{ Lo, Hi float64 }

// Only returns the range that holds x alone.
func Only(x float64) Range { return Range{x, x} }

// Unbounded returns the range of all numbers.
func Unbounded() Range { return Range{math.Inf(-1), math.Inf(1)} }

// Undefined returns the range of what may have no value.
func Undefined() Range { return Range{math.NaN(), math.NaN()} }

// Outward encloses two results that were each rounded once.
func Outward(lo, hi float64) Range { return Range{stepDown(lo), -stepDown(-hi)} }

// Range rounds an interval outward.
func (v Interval) Range() (r Range) {
	if r.Lo, r.Hi = Enclose(v.Lo); v.Hi != v.Lo {
		_, r.Hi = Enclose(v.Hi)
	}
	return r
}

// Ranges rounds a box outward.
func (b Box) Ranges() []Range {
	ranges := make([]Range, len(b))
	for i, v := range b {
		ranges[i] = v.Range()
	}
	return ranges
}

// Defined reports whether neither end is NaN.
func (r Range) Defined() bool { return !math.IsNaN(r.Lo) && !math.IsNaN(r.Hi) }

// Magnitude returns the largest absolute value in r.
func (r Range) Magnitude() float64 { return max(-r.Lo, r.Hi) }

// Ball returns a middle, and a radius that reaches both ends from it. The radius
// is NaN or infinite unless both ends are finite.
func (r Range) Ball() (mid, radius float64) {
	if r.Lo-r.Hi == 0 {
		return r.Lo, 0
	}
	mid = float64(r.Lo/2 + r.Hi/2)
	return mid, -min(sumDown(mid, -r.Hi), sumDown(r.Lo, -mid))
}

// Radii returns about half the width of each range.
func Radii(box []Range) []float64 {
	radii := make([]float64, len(box))
	for i, r := range box {
		radii[i] = r.Hi/2 - r.Lo/2
	}
	return radii
}

// Meet returns the common part. Its Lo is above its Hi if there is none.
func (r Range) Meet(s Range) Range { return Range{max(r.Lo, s.Lo), min(r.Hi, s.Hi)} }

// Join returns the least range that holds both.
func (r Range) Join(s Range) Range { return Range{min(r.Lo, s.Lo), max(r.Hi, s.Hi)} }

// Max encloses the larger of two values.
func (r Range) Max(s Range) Range { return Range{max(r.Lo, s.Lo), max(r.Hi, s.Hi)} }

// Neg returns the negatives.
func (r Range) Neg() Range { return Range{-r.Hi, -r.Lo} }

// Plus encloses the sum.
func (r Range) Plus(s Range) Range { return Range{sumDown(r.Lo, s.Lo), -sumDown(-r.Hi, -s.Hi)} }

// Minus encloses the difference.
func (r Range) Minus(s Range) Range { return r.Plus(s.Neg()) }

// Scaled encloses the product with k.
func (r Range) Scaled(k float64) Range {
	if k < 0 {
		r.Lo, r.Hi = r.Hi, r.Lo
	}
	return Range{productDown(r.Lo, k), -productDown(-r.Hi, k)}
}

// Times encloses the product.
func (r Range) Times(s Range) Range {
	if s.Lo == s.Hi {
		return r.Scaled(s.Lo)
	}
	return r.Scaled(s.Lo).Join(r.Scaled(s.Hi))
}

// Over encloses the quotient, which is undefined if s holds 0.
func (r Range) Over(s Range) Range {
	switch {
	case s.Hi < 0:
		return r.Neg().Over(s.Neg())
	case s.Lo > 0:
		return Range{lowestQuotient(r.Lo, s), -lowestQuotient(-r.Hi, s)}
	}
	return Undefined()
}

func stepDown(x float64) float64 { return math.Nextafter(x, math.Inf(-1)) }

// sumDown rounds a + b down. Knuth's two-sum gives the error exactly, underflow
// or not, and gives NaN on overflow, where a step down is right too.
func sumDown(a, b float64) float64 {
	sum := a + b
	part := sum - a
	if (a-(sum-part))+(b-part) >= 0 {
		return sum
	}
	return stepDown(sum)
}

// From this size on, the error of a rounded product is itself a float.
const exactResidual = 0x1p-960

// productDown rounds a·b down. An infinite end stands for finite numbers, so its
// product with 0 is 0.
func productDown(a, b float64) float64 {
	switch product := float64(a * b); {
	case math.Abs(product) >= exactResidual && math.FMA(a, b, -product) >= 0:
		return product
	case math.IsNaN(a) || math.IsNaN(b):
		return product
	case a == 0 || b == 0 || (product == 0 && a < 0 == (b < 0)):
		return 0
	default:
		return stepDown(product)
	}
}

// lowestQuotient bounds a/b from below, for each b of a positive range.
func lowestQuotient(a float64, divisors Range) float64 {
	b := divisors.Hi
	if a < 0 {
		b = divisors.Lo
	}
	quotient := a / b
	if -productDown(-quotient, b) <= a {
		return quotient
	}
	return stepDown(quotient)
}
