package certificate

import (
	"errors"
	"math"
	"math/big"
	"math/bits"
)

// A word is the fixed-point number m·2^e. Unless it is 0, 2^60 ≤ |m| ≤ 2^61.
//
// A right shift of a signed integer rounds down, and each operation rounds up
// by negating its arguments and its result.
type word struct{ m, e int64 }

const wordBits = 61

// maxScale limits a word's exponent, which repeated squaring would overflow.
const maxScale = 1 << 20

var errOutgrown = errors.New("its numbers outgrow the checker's limits")

// floorWord returns the largest word that is at most m·2^e.
func floorWord(m, e int64) word {
	if m == 0 {
		return word{}
	}
	excess := bits.Len64(uint64(m^m>>63)) - wordBits
	if excess > 0 {
		return word{m >> excess, e + int64(excess)}
	}
	return word{m << -excess, e + int64(excess)}
}

func limitScale(e int64) int64 {
	if e > maxScale || e < -maxScale {
		panic(halt{errOutgrown})
	}
	return e
}

// product returns the two halves of a·b.
func product(a, b int64) (hi int64, lo uint64) {
	h, lo := bits.Mul64(uint64(a), uint64(b))
	return int64(h) - a>>63&b - b>>63&a, lo
}

func (a word) neg() word { return word{-a.m, a.e} }

// facing negates a word if r is up.
func (a word) facing(r rounding) word {
	if r == up {
		a.m = -a.m
	}
	return a
}

func (a word) add(b word, r rounding) word {
	switch {
	case a.m == 0:
		return b
	case b.m == 0:
		return a
	case a.e < b.e:
		a, b = b, a
	}
	return floorWord(a.facing(r).m+b.facing(r).m>>uint64(a.e-b.e), a.e).facing(r)
}

func (a word) mul(b word, r rounding) word {
	hi, lo := product(a.facing(r).m, b.m)
	return floorWord(hi<<4|int64(lo>>60), limitScale(a.e+b.e+60)).facing(r)
}

func (a word) quo(b word, r rounding) word {
	n := a.facing(r).m
	size := uint64(max(n, -n))
	q, remainder := bits.Div64(size>>3, size<<61, uint64(max(b.m, -b.m)))
	m := int64(q)
	if n < 0 != (b.m < 0) {
		m = -m - int64(min(remainder, 1))
	}
	return floorWord(m, limitScale(a.e-b.e-61)).facing(r)
}

func (a word) shift(k int) word { return word{a.m, a.e + int64(k)} }

// less is exact, because a difference rounds down to a negative number only if it is one.
func (a word) less(b word) bool { return a.add(b.neg(), down).m < 0 }

func (a word) sign() int { return int(a.m>>63 | int64(uint64(-a.m)>>63)) }
func (a word) log2() int { return int(a.e) + wordBits }

func (a word) rat() *big.Rat { return shiftRat(big.NewRat(a.m, 1), int(a.e)) }

// FromFloat takes the float's bits apart.
func (*words) FromFloat(x float64) word {
	raw := math.Float64bits(x)
	m, e := int64(raw&(1<<52-1)), int64(raw>>52&0x7ff)
	if e > 0 {
		m, e = m|1<<52, e-1
	}
	if raw>>63 == 1 {
		m = -m
	}
	return floorWord(m, e-1074)
}

func (*words) FromRat(x *big.Rat, r rounding) word {
	m, e := roundRat(x, wordBits-1, r)
	return floorWord(m.Int64(), limitScale(int64(e))) // exact, since |m| ≤ 2^61
}

func (*words) Shorten(x word, _ rounding) word { return x }

func (w *words) Sqrt(x word, r rounding) word { return w.FromRat(sqrtRat(x.rat(), wordBits, r), r) }

// Constants of exp, each rounded down.
const (
	log2E = 0x171547652b82fe17 // log₂ e · 2^60
	ln2   = 0xb17217f7d1cf79ab // ln 2 · 2^64
)

// taylor holds 2^62/n!, rounded down, for n from 18 to 0.
var taylor = [...]uint64{
	1 << 62 / 6402373705728000, 1 << 62 / 355687428096000, 1 << 62 / 20922789888000, 1 << 62 / 1307674368000,
	1 << 62 / 87178291200, 1 << 62 / 6227020800, 1 << 62 / 479001600, 1 << 62 / 39916800, 1 << 62 / 3628800,
	1 << 62 / 362880, 1 << 62 / 40320, 1 << 62 / 5040, 1 << 62 / 720, 1 << 62 / 120, 1 << 62 / 24,
	1 << 62 / 6, 1 << 62 / 2, 1 << 62, 1 << 62,
}

// Exp writes e^x as 2^k·e^t, where x·log₂ e = k + f and t = f·ln 2 < 0.7.
//
// The constant and the product each put y off by at most |y|·2^−60, and cutting
// f and t adds under 2^−60 more, so the result p < 2^63 is off by under
// 16·(|k|+2) units. The series loses 2 units a term, damped by t, and under 1
// for its tail: under 8 in all. The margin of 32·(|k|+2) covers both.
func (*words) Exp(x word) span[word] {
	y := x.mul(word{log2E, -60}, down)
	var k int64
	var f uint64 // in units of 2^−64
	if point := -y.e; y.m != 0 && point <= 64 {
		k, f = y.m>>point, uint64(y.m)<<(64-point)
	} else if y.m != 0 {
		k, f = y.m>>63, uint64(y.m>>(point-64))
	}
	t, _ := bits.Mul64(f, ln2)
	var p uint64
	for _, coefficient := range &taylor {
		p, _ = bits.Mul64(p, t)
		p += coefficient
	}
	margin := uint64(32 * (max(k, -k) + 2))
	return span[word]{floorWord(int64((p-margin)>>1), k-61), floorWord(-int64((p+margin)>>1+1), k-61).neg()}
}
