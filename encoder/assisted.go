package encoder

// The assisted encoding writes each curved value as a linear part plus a
// bounded rest. A rest is free within its bounds, so the script admits every
// true value and is linear. Slopes and bounds are rounded to short numbers, always
// by widening the rest, because solvers multiply them through the layers exactly.

import (
	"math"
	"math/big"
	"os"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/smtlib"
)

// A Range is a closed interval. Its ends may be infinite.
type Range struct{ Lo, Hi float64 }

func (r Range) enclosure() (c enclosure, bounded bool) {
	if !finite(r.Lo) || !finite(r.Hi) || r.Lo > r.Hi {
		return c, false
	}
	return enclosure{rat(r.Lo), rat(r.Hi)}, true
}

// Facts are what an assisted encoding takes on trust about a task's box. A
// missing range is unbounded. The argument of a Max is second − first.
type Facts struct {
	Neurons  map[nn.Element]Range // of the argument of each ReLU, Max, Sigmoid, Tanh, Exp and Sqrt
	Operands map[nn.Element]Range // of the elements of the nodes in [Operands]

	// Imposed narrows the task: the script asserts these ranges of the
	// arguments of ReLU and Max elements. The others need hold only there.
	Imposed map[nn.Element]Range

	// Envelope bounds a Sigmoid, Tanh, Exp or Sqrt: f(x) − slope·x lies in rest.
	Envelope func(op nn.Op, x Range) (slope float64, rest Range)
}

func (f *Facts) neuron(el nn.Element) Range { return lookUp(f.Neurons, el) }

func (f *Facts) operand(el nn.Element) Range { return lookUp(f.Operands, el) }

func lookUp(ranges map[nn.Element]Range, el nn.Element) Range {
	if r, known := ranges[el]; known {
		return r
	}
	return Range{math.Inf(-1), math.Inf(1)}
}

// assistedMaximum lowers max(a, b) as a + relu(b − a).
func (e *encoding) assistedMaximum(el nn.Element, a, b *sum) term {
	argument := func() *sum { return newSum().plus(plusOne, b).plus(minusOne, a) }
	r := e.facts.neuron(el)
	if imposed, ok := e.facts.Imposed[el]; ok {
		e.assertWithin(argument(), imposed)
		r = Range{max(r.Lo, imposed.Lo), min(r.Hi, imposed.Hi)}
	}
	switch {
	case r.Hi <= 0:
		return e.linear(el, a)
	case r.Lo >= 0:
		return e.linear(el, b)
	}
	name := e.name(el)
	if len(a.terms) > 0 || !a.constant.isZero() {
		name += "_excess"
	}
	x := e.define(name+"_argument", argument())
	z := e.spell(newSum(x))
	var excess term
	switch {
	case e.dialect == DReal:
		excess = e.equate(name, smtlib.Call("max", zeroTerm, z))
		e.bound(excess, Range{0, r.Hi})
	case os.Getenv("XRELU") == "ite":
		excess = e.equate(name, smtlib.Call("ite", smtlib.Call(">=", z, zeroTerm), z, zeroTerm))
	default:
		excess = e.declare(name)
		y := e.spellTerm(excess)
		e.assert(smtlib.Call(">=", y, zeroTerm))
		e.assert(smtlib.Call(">=", y, z))
		e.assert(smtlib.Call("or", smtlib.Call("<=", y, zeroTerm), smtlib.Call("<=", y, z)))
		if _, bounded := r.enclosure(); bounded && os.Getenv("XRELU") != "or" {
			slope := math.Round(r.Hi/(r.Hi-r.Lo)*64) / 64
			top := larger(new(big.Rat).Mul(rat(-slope), rat(r.Lo)), new(big.Rat).Mul(rat(1-slope), rat(r.Hi)))
			chord := newSum()
			chord.add(factor{float: slope}, x)
			chord.constant = exactly(coarsened(enclosure{zero, top}).hi)
			e.assert(smtlib.Call("<=", y, e.spell(chord)))
		}
	}
	a.add(plusOne, excess)
	return e.linear(el, a)
}

func (e *encoding) assertWithin(value *sum, r Range) {
	for i, end := range []float64{r.Lo, r.Hi} {
		if finite(end) {
			beyond := newSum().plus(plusOne, value)
			beyond.addConstant(minusOne, exactly(rat(end)))
			e.assert(e.compare([]string{">=", "<="}[i], e.spell(beyond)))
		}
	}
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

func (a enclosure) width() float64 {
	width, _ := new(big.Rat).Sub(a.hi, a.lo).Float64()
	return width
}

// coarsened rounds an enclosure outward, to the grain of its width.
func coarsened(a enclosure) enclosure {
	lo, _ := cells.Enclose(a.lo)
	_, hi := cells.Enclose(a.hi)
	step := grain(a.width())
	if rounded, bounded := (Range{toGrain(lo, step, math.Floor), toGrain(hi, step, math.Ceil)}).enclosure(); bounded {
		return rounded
	}
	return a
}

func (e *encoding) rest(el nn.Element, bounds enclosure) term {
	if bounds.isZero() {
		return term{}
	}
	return e.declareWithin(e.name(el)+"_rest", coarsened(bounds))
}

func (e *encoding) curveBand(el nn.Element, op nn.Op, x nn.Element) term {
	r := e.facts.neuron(el)
	if op == nn.Sqrt {
		r = Range{max(r.Lo, 0), max(r.Hi, 0)}
	}
	slope, restRange := e.facts.Envelope(op, r)
	arguments, bounded := r.enclosure()
	rest, banded := restRange.enclosure()
	if !bounded || !banded || !finite(slope) {
		y := e.declare(e.name(el))
		if slope == 0 {
			e.bound(y, restRange)
		}
		return y
	}
	// f(x) − short·x = (f(x) − slope·x) + (slope − short)·x.
	short := toGrain(slope, grain(rest.width()/arguments.width()), math.Round)
	rest = rest.plus(arguments.times(exactly(new(big.Rat).Sub(rat(slope), rat(short)))))
	total := e.add(newSum(), factor{float: short}, x)
	total.add(plusOne, e.rest(el, rest))
	return e.linear(el, total)
}

// pivot returns a short number near the middle of a range, and the range less it.
func pivot(a enclosure) (*big.Rat, enclosure) {
	p := a.middle()
	if middle, _ := p.Float64(); finite(middle) {
		p = rat(toGrain(middle, grain(a.width()), math.Round))
	}
	return p, a.plus(exactly(p).negated())
}

// productBand lowers a·y, where y lies in ys. For any p and q,
// a·y = q·a + p·y − p·q + (a − p)(y − q).
func (e *encoding) productBand(el, a nn.Element, y *sum, ys Range, square bool) term {
	first, bounded := e.facts.operand(a).enclosure()
	if c := e.at(a).constant; c != nil {
		first, bounded = *c, true
	}
	second, alsoBounded := ys.enclosure()
	if !bounded || !alsoBounded {
		return e.declare(e.name(el))
	}
	p, first := pivot(first)
	q, second := pivot(second)
	rest := first.times(second)
	if square {
		rest.lo = zero
	}
	total := e.add(newSum(), factorOf(q), a).plus(factorOf(p), y)
	total.addConstant(minusOne, exactly(new(big.Rat).Mul(p, q)))
	total.add(plusOne, e.rest(el, rest))
	return e.linear(el, total)
}

// quotientBand lowers a/b as a·(1/b), for a divisor of one sign. For b > 0 and
// any t, 1/b + t²·b is convex and at least 2t.
func (e *encoding) quotientBand(el, a, b nn.Element, divisor enclosure) term {
	sign := plusOne
	if divisor.lo.Sign() < 0 {
		sign, divisor = minusOne, divisor.negated()
	}
	inverse := divisor.reciprocal()
	t := toRat(directed(24, big.ToZero).SetRat(sqrt(new(big.Rat).Mul(inverse.lo, inverse.hi)).lo))
	slope := new(big.Rat).Mul(t, t)
	at := func(x *big.Rat) *big.Rat {
		line := new(big.Rat).Mul(slope, x)
		return line.Add(line, new(big.Rat).Inv(x))
	}
	rest := enclosure{new(big.Rat).Add(t, t), larger(at(divisor.lo), at(divisor.hi))}
	reciprocal := e.add(newSum(), factorOf(new(big.Rat).Neg(slope)), b)
	reciprocal.add(sign, e.declareWithin(e.name(el)+"_reciprocal", coarsened(rest)))
	inverse = inverse.times(exactly(sign.rat()))
	lo, _ := cells.Enclose(inverse.lo)
	_, hi := cells.Enclose(inverse.hi)
	return e.productBand(el, a, reciprocal, Range{lo, hi}, false)
}
