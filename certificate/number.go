package certificate

import (
	"math/big"

	"proofmap/cells"
)

// rounding is the side of the exact result on which a rounded one lies.
type rounding bool

const (
	down rounding = false
	up   rounding = true
)

// A number is a word or a rational. Its zero value is 0, and the methods that
// take no rounding are exact.
type number[N any] interface {
	add(N, rounding) N
	mul(N, rounding) N
	quo(N, rounding) N // the divisor isn't 0
	neg() N
	shift(k int) N // times 2^k
	less(N) bool
	sign() int
	log2() int // roughly; it only guides choices
	rat() *big.Rat
}

// A field makes numbers and forms of one kind. It is not safe for concurrent
// use, but what it makes never changes.
type field[N number[N]] interface {
	FromFloat(float64) N // exact; the argument is finite
	FromRat(*big.Rat, rounding) N
	Shorten(N, rounding) N // to the field's precision
	Exp(N) span[N]         // for an argument within ±maxExp
	Sqrt(N, rounding) N    // for an argument ≥ 0

	Unit(symbol) form[N]
	// Combine encloses the sum of the terms, give or take slack ≥ 0.
	Combine(terms []term[N], slack N) form[N]
}

// maxExp is the largest argument of exp. It is far past where float64 overflows.
const maxExp = 4096

// A halt is the panic that ends a computation whose context has ended, or whose
// numbers have outgrown their limits.
type halt struct{ error }

// attempt calls f, and returns the cause of any halt as its error.
func attempt(f func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case halt:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	return f()
}

func least[N number[N]](a, b N) N {
	if b.less(a) {
		return b
	}
	return a
}

func most[N number[N]](a, b N) N {
	if a.less(b) {
		return b
	}
	return a
}

func abs[N number[N]](a N) N {
	if a.sign() < 0 {
		return a.neg()
	}
	return a
}

func sub[N number[N]](a, b N, r rounding) N { return a.add(b.neg(), r) }

// A span is a closed interval. Its operations round outward.
type span[N number[N]] struct{ lo, hi N }

func point[N number[N]](x N) span[N] { return span[N]{x, x} }

func (s span[N]) empty() bool  { return s.hi.less(s.lo) }
func (s span[N]) width() N     { return sub(s.hi, s.lo, up) }
func (s span[N]) largest() N   { return most(s.lo.neg(), s.hi) }
func (s span[N]) neg() span[N] { return span[N]{s.hi.neg(), s.lo.neg()} }

func (s span[N]) interval() cells.Interval { return cells.Interval{Lo: s.lo.rat(), Hi: s.hi.rat()} }

func (s span[N]) straddles() bool { return s.lo.sign() < 0 && s.hi.sign() > 0 }

func (s span[N]) meet(t span[N]) span[N] { return span[N]{most(s.lo, t.lo), least(s.hi, t.hi)} }
func (s span[N]) join(t span[N]) span[N] { return span[N]{least(s.lo, t.lo), most(s.hi, t.hi)} }
func (s span[N]) max(t span[N]) span[N]  { return span[N]{most(s.lo, t.lo), most(s.hi, t.hi)} }
func (s span[N]) add(t span[N]) span[N]  { return span[N]{s.lo.add(t.lo, down), s.hi.add(t.hi, up)} }
func (s span[N]) sub(t span[N]) span[N]  { return s.add(t.neg()) }
func (s span[N]) mul(t span[N]) span[N]  { return s.times(t.lo).join(s.times(t.hi)) }

func (s span[N]) times(k N) span[N] {
	if k.sign() < 0 {
		return span[N]{s.hi.mul(k, down), s.lo.mul(k, up)}
	}
	return span[N]{s.lo.mul(k, down), s.hi.mul(k, up)}
}

// over divides by k > 0.
func (s span[N]) over(k N) span[N] { return span[N]{s.lo.quo(k, down), s.hi.quo(k, up)} }

// ball returns a centre, and a radius that reaches both ends from it.
func (s span[N]) ball() (centre, radius N) {
	centre = s.lo.add(s.hi, down).shift(-1)
	return centre, sub(s.hi, centre, up) // the centre was rounded down, so hi is the farther end
}
