package certificate

import (
	"context"
	"maps"
	"math/big"
	"slices"
)

// Limits on exact arithmetic, past which the checker gives up. They allow about
// a minute of it.
const (
	maxRationalBits = 1 << 20
	maxProducts     = 1 << 25
)

// A rational never rounds. The nil pointer is 0.
type rational struct{ p *big.Rat }

func limited(x *big.Rat) rational {
	if x.Num().BitLen()+x.Denom().BitLen() > maxRationalBits {
		panic(halt{errOutgrown})
	}
	return rational{x}
}

func (a rational) rat() *big.Rat {
	if a.p == nil {
		return new(big.Rat)
	}
	return a.p
}

func (a rational) add(b rational, _ rounding) rational {
	return limited(new(big.Rat).Add(a.rat(), b.rat()))
}

func (a rational) mul(b rational, _ rounding) rational {
	return limited(new(big.Rat).Mul(a.rat(), b.rat()))
}

func (a rational) quo(b rational, _ rounding) rational {
	return limited(new(big.Rat).Quo(a.rat(), b.rat()))
}

func (a rational) neg() rational        { return rational{new(big.Rat).Neg(a.rat())} }
func (a rational) shift(k int) rational { return rational{shiftRat(a.rat(), k)} }
func (a rational) less(b rational) bool { return a.rat().Cmp(b.rat()) < 0 }
func (a rational) sign() int            { return a.rat().Sign() }
func (a rational) log2() int            { return a.rat().Num().BitLen() - a.rat().Denom().BitLen() }

// shiftParts returns a numerator and a denominator of x·2^k.
func shiftParts(x *big.Rat, k int) (num, den *big.Int) {
	return new(big.Int).Lsh(x.Num(), uint(max(k, 0))), new(big.Int).Lsh(x.Denom(), uint(max(-k, 0)))
}

func shiftRat(x *big.Rat, k int) *big.Rat { return new(big.Rat).SetFrac(shiftParts(x, k)) }

// roundRat rounds x to m·2^e, with |m| ≤ 2^(precision+1).
func roundRat(x *big.Rat, precision int, r rounding) (m *big.Int, e int) {
	e = rational{x}.log2() - precision
	m, den := shiftParts(x, -e)
	if _, remainder := m.DivMod(m, den, new(big.Int)); r == up && remainder.Sign() != 0 {
		m.Add(m, big.NewInt(1))
	}
	return m, e
}

// sqrtRat rounds √(n/d) = √(n·d·4^precision) / (d·2^precision). It is exact if
// the root is rational.
func sqrtRat(x *big.Rat, precision uint, r rounding) *big.Rat {
	square := new(big.Int).Mul(x.Num(), x.Denom())
	root := new(big.Int).Sqrt(square.Lsh(square, 2*precision))
	if r == up && new(big.Int).Mul(root, root).Cmp(square) != 0 {
		root.Add(root, big.NewInt(1))
	}
	return new(big.Rat).SetFrac(root, new(big.Int).Lsh(x.Denom(), precision))
}

// rationals is the exact field. Only exp and sqrt are enclosed, to its precision.
type rationals struct {
	ctx       context.Context
	precision int
	products  int
}

func newRationals(ctx context.Context, precision int) *algebra[rational] {
	return newAlgebra[rational](&rationals{ctx: ctx, precision: precision})
}

func (*rationals) FromFloat(x float64) rational            { return rational{new(big.Rat).SetFloat64(x)} }
func (*rationals) FromRat(x *big.Rat, _ rounding) rational { return rational{x} }

// Shorten keeps a short fraction, such as a slope of 1/3, as it is.
func (q *rationals) Shorten(x rational, r rounding) rational {
	if min(x.rat().Num().BitLen(), x.rat().Denom().BitLen()) <= q.precision {
		return x
	}
	m, e := roundRat(x.p, q.precision, r)
	return rational{shiftRat(new(big.Rat).SetInt(m), e)}
}

func (q *rationals) Sqrt(x rational, r rounding) rational {
	return limited(sqrtRat(x.rat(), uint(q.precision), r))
}

func (q *rationals) Exp(x rational) span[rational] {
	size := abs(x).rat()
	lo, hi := expRat(size, q.precision, down), expRat(size, q.precision, up)
	if x.sign() < 0 {
		lo, hi = hi.Inv(hi), lo.Inv(lo)
	}
	return span[rational]{rational{lo}, rational{hi}}
}

// expRat bounds e^x for x ≥ 0, in fixed point. It halves x to some t ≤ 1/16,
// sums the series, and squares back. All is positive, so every step rounds to
// the same side. The tail of the series is less than its last term.
func expRat(x *big.Rat, precision int, r rounding) *big.Rat {
	halvings := max(rational{x}.log2()+5, 0)
	one := new(big.Int).Lsh(big.NewInt(1), uint(precision+halvings+16))
	divide := func(n, d *big.Int) *big.Int {
		if _, remainder := n.QuoRem(n, d, new(big.Int)); r == up && remainder.Sign() != 0 {
			n.Add(n, big.NewInt(1))
		}
		return n
	}
	t := divide(shiftParts(x, precision+16))
	sum, last := new(big.Int).Set(one), new(big.Int).Set(one)
	for n := int64(1); last.BitLen() > 1; n++ {
		sum.Add(sum, divide(divide(last.Mul(last, t), one), big.NewInt(n)))
	}
	if r == up {
		sum.Add(sum, last)
	}
	for range halvings {
		divide(sum.Mul(sum, sum), one)
	}
	return new(big.Rat).SetFrac(sum, one)
}

type rationalForm struct {
	symbols      []symbol
	coefficients []rational
	spare        rational
}

func (f *rationalForm) Len() int                    { return len(f.symbols) }
func (f *rationalForm) At(i int) (symbol, rational) { return f.symbols[i], f.coefficients[i] }
func (f *rationalForm) Slack() rational             { return f.spare }

func (f *rationalForm) Prefix(n int) form[rational] {
	return &rationalForm{f.symbols[:n], f.coefficients[:n], f.spare}
}

func (f *rationalForm) Bounds() span[rational] {
	centre, radius := rational{}, f.spare
	for i, c := range f.coefficients {
		if f.symbols[i] == unity {
			centre = c
		} else {
			radius = radius.add(abs(c), up)
		}
	}
	return span[rational]{sub(centre, radius, down), centre.add(radius, up)}
}

func (*rationals) Unit(s symbol) form[rational] {
	return &rationalForm{symbols: []symbol{s}, coefficients: []rational{{big.NewRat(1, 1)}}}
}

func (q *rationals) Combine(terms []term[rational], slack rational) form[rational] {
	sums := map[symbol]rational{}
	for _, t := range terms {
		f := t.form.(*rationalForm)
		if err := q.ctx.Err(); err != nil {
			panic(halt{err})
		}
		if q.products += f.Len(); q.products > maxProducts {
			panic(halt{errOutgrown})
		}
		if f.spare.sign() != 0 {
			slack = slack.add(abs(t.weight).mul(f.spare, up), up)
		}
		for i, s := range f.symbols {
			sums[s] = sums[s].add(t.weight.mul(f.coefficients[i], up), up)
		}
	}
	maps.DeleteFunc(sums, func(_ symbol, c rational) bool { return c.sign() == 0 })
	f := &rationalForm{symbols: slices.Sorted(maps.Keys(sums)), spare: slack}
	for _, s := range f.symbols {
		f.coefficients = append(f.coefficients, sums[s])
	}
	return f
}
