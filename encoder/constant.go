package encoder

// Constants are folded here, never by the solver: dReal would fold them in
// floating point. A rational result is exact, and any other is enclosed.

import (
	"errors"
	"math/big"
	"slices"

	"proofmap/nn"
)

const (
	// enclosureBits is the precision of an enclosure's ends: past that of any
	// float, yet short enough for a solver's rationals.
	enclosureBits = 64
	// maxConstantBits stops repeated squaring from filling the memory.
	maxConstantBits = 1 << 16
	// maxExpArgument keeps a power within the range of float64.
	maxExpArgument = 700
)

var zero, one, half = new(big.Rat), big.NewRat(1, 1), big.NewRat(1, 2)

// An enclosure holds a constant: lo ≤ c ≤ hi. It never changes.
type enclosure struct{ lo, hi *big.Rat }

func exactly(x *big.Rat) enclosure { return enclosure{x, x} }

func rat(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }

func (a enclosure) exact() bool { return a.lo == a.hi || a.lo.Cmp(a.hi) == 0 }

func (a enclosure) isZero() bool { return a.lo.Sign() == 0 && a.hi.Sign() == 0 }

func (a enclosure) middle() *big.Rat {
	sum := new(big.Rat).Add(a.lo, a.hi)
	return sum.Mul(sum, half)
}

func (a enclosure) plus(b enclosure) enclosure {
	if a.exact() && b.exact() {
		return exactly(new(big.Rat).Add(a.lo, b.lo))
	}
	return enclosure{new(big.Rat).Add(a.lo, b.lo), new(big.Rat).Add(a.hi, b.hi)}
}

func (a enclosure) negated() enclosure {
	return enclosure{new(big.Rat).Neg(a.hi), new(big.Rat).Neg(a.lo)}
}

func (a enclosure) times(b enclosure) enclosure {
	if a.exact() && b.exact() {
		return exactly(new(big.Rat).Mul(a.lo, b.lo))
	}
	corners := []*big.Rat{
		new(big.Rat).Mul(a.lo, b.lo), new(big.Rat).Mul(a.lo, b.hi),
		new(big.Rat).Mul(a.hi, b.lo), new(big.Rat).Mul(a.hi, b.hi),
	}
	return enclosure{slices.MinFunc(corners, (*big.Rat).Cmp), slices.MaxFunc(corners, (*big.Rat).Cmp)}
}

func (a enclosure) holdsZero() bool { return a.lo.Sign() <= 0 && a.hi.Sign() >= 0 }

// reciprocal needs an enclosure that doesn't hold zero.
func (a enclosure) reciprocal() enclosure {
	return enclosure{new(big.Rat).Inv(a.hi), new(big.Rat).Inv(a.lo)}
}

func (a enclosure) atLeast(b enclosure) enclosure {
	return enclosure{larger(a.lo, b.lo), larger(a.hi, b.hi)}
}

func larger(x, y *big.Rat) *big.Rat {
	if x.Cmp(y) < 0 {
		return y
	}
	return x
}

// shortened rounds the ends of an inexact enclosure outward.
func (a enclosure) shortened() enclosure {
	if a.exact() {
		return a
	}
	return enclosure{
		toRat(directed(enclosureBits, big.ToNegativeInf).SetRat(a.lo)),
		toRat(directed(enclosureBits, big.ToPositiveInf).SetRat(a.hi)),
	}
}

func directed(bits uint, mode big.RoundingMode) *big.Float {
	return new(big.Float).SetPrec(bits).SetMode(mode)
}

func toRat(x *big.Float) *big.Rat {
	r, _ := x.Rat(nil)
	return r
}

// fold applies an elementwise operation to constants.
func fold(op nn.Op, a, b enclosure) (c enclosure, err error) {
	switch op {
	case nn.Neg:
		c = a.negated()
	case nn.Add:
		c = a.plus(b)
	case nn.Mul:
		c = a.times(b)
	case nn.Div:
		if b.holdsZero() {
			return c, errDivision
		}
		c = a.times(b.reciprocal())
	case nn.Max:
		c = a.atLeast(b)
	case nn.ReLU:
		c = a.atLeast(exactly(zero))
	case nn.Sigmoid:
		c = enclosure{sigmoid(a.lo).lo, sigmoid(a.hi).hi}
	case nn.Tanh: // tanh x = 2·sigmoid(2x) − 1
		a = a.plus(a)
		c = enclosure{sigmoid(a.lo).lo, sigmoid(a.hi).hi}
		c = c.plus(c).plus(exactly(one).negated())
	case nn.Exp:
		if a.hi.Cmp(big.NewRat(maxExpArgument, 1)) > 0 {
			return c, errors.New("a constant overflows")
		}
		c = enclosure{exp(a.lo).lo, exp(a.hi).hi}
	case nn.Sqrt:
		if a.lo.Sign() < 0 {
			return c, errors.New("a square root's argument may be negative")
		}
		c = enclosure{sqrt(a.lo).lo, sqrt(a.hi).hi}
	}
	for _, end := range []*big.Rat{c.lo, c.hi} {
		if end.Num().BitLen()+end.Denom().BitLen() > maxConstantBits {
			return c, errors.New("a constant has too many digits")
		}
	}
	return c.shortened(), nil
}

var errDivision = errors.New("a denominator may be zero")

// sqrt is exact for a square. With x = p/q, √x = √(p·q·s²) / (q·s), and the
// integer root is less than 1 below that numerator.
func sqrt(x *big.Rat) enclosure {
	square := new(big.Int).Mul(x.Num(), x.Denom())
	square.Lsh(square, 2*enclosureBits)
	root, scale := new(big.Int).Sqrt(square), new(big.Int).Lsh(x.Denom(), enclosureBits)
	lo := new(big.Rat).SetFrac(root, scale)
	if new(big.Int).Mul(root, root).Cmp(square) == 0 {
		return exactly(lo)
	}
	return enclosure{lo, new(big.Rat).SetFrac(root.Add(root, big.NewInt(1)), scale)}
}

// exp needs x ≤ maxExpArgument. It has e^x ≥ (1 + x/n)^n for |x| < n, and so
// e^x ≤ 1 / (1 − x/n)^n.
func exp(x *big.Rat) enclosure {
	if floor := big.NewRat(-maxExpArgument, 1); x.Cmp(floor) < 0 {
		return enclosure{zero, exp(floor).hi}
	}
	return enclosure{compound(x), new(big.Rat).Inv(compound(new(big.Rat).Neg(x)))}
}

// compound returns (1 + x/n)^n for n = 2^100, with every step rounded down.
func compound(x *big.Rat) *big.Rat {
	const squarings, bits = 100, 200
	power := directed(bits, big.ToNegativeInf).SetRat(x)
	power.SetMantExp(power, -squarings).Add(power, big.NewFloat(1))
	for range squarings {
		power.Mul(power, power)
	}
	return toRat(power)
}

// sigmoid keeps the argument of exp at most 0, by sigmoid x = 1 − sigmoid(−x).
func sigmoid(x *big.Rat) enclosure {
	if x.Sign() < 0 {
		return sigmoid(new(big.Rat).Neg(x)).negated().plus(exactly(one))
	}
	return exp(new(big.Rat).Neg(x)).plus(exactly(one)).reciprocal()
}
