package encoder

// The assisted encoding writes each curved value as a linear part plus a bounded
// rest, which a [curve.Relaxer] finds. A rest is free within its bounds, so the
// script admits every true value and is linear. Slopes and bounds are rounded to
// short numbers, always by widening the rest, because solvers multiply them
// through the layers exactly.

import (
	"math"
	"slices"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/smtlib"
)

// Facts are what an assisted encoding takes on trust about a task's box. A range
// may be missing, and need hold only where its value is defined. The argument of
// a Max is second − first.
type Facts struct {
	// By node and element:
	Neurons  [][]cells.Range // the argument of each Max and Curve
	Operands [][]cells.Range // the values that are multiplied or divided

	// Imposed narrows the task: the script asserts these ranges of the
	// arguments of ReLU and Max elements. The others need hold only there.
	Imposed map[nn.Element]cells.Range

	// Folded, if it is set, stands for all those. Only dReal's scripts take it.
	Folded *Folded
}

func lookUp(ranges [][]cells.Range, el nn.Element) cells.Range {
	if int(el.Node) < len(ranges) && ranges[el.Node] != nil && ranges[el.Node][el.Index].Defined() {
		return ranges[el.Node][el.Index]
	}
	return cells.Unbounded()
}

// argumentsInDoubt reports whether the current node's arguments may be undefined.
// Their ranges say nothing of such a point, and must not rule it out.
func (e *encoding) argumentsInDoubt() bool {
	return slices.ContainsFunc(e.graph.Nodes[e.element.Node].Args, func(arg nn.NodeID) bool { return len(e.doubts[arg]) > 0 })
}

// assistedMax drops a maximum whose winner is known. Otherwise it adds the chord
// above it, which spares the solver many case splits.
func (e *encoding) assistedMax(a, b *sum) *sum {
	z, zs := b.minus(a), lookUp(e.facts.Neurons, e.element)
	if e.argumentsInDoubt() {
		zs = cells.Unbounded()
	}
	if imposed, ok := e.facts.Imposed[e.element]; ok {
		for i, end := range []float64{imposed.Lo, imposed.Hi} {
			if finite(end) {
				e.assert(smtlib.Call([]string{">=", "<="}[i], e.spell(z.minus(number(end))), zeroTerm))
			}
		}
		zs = zs.Meet(imposed)
	}
	if zs.Hi <= 0 {
		return a
	} else if zs.Lo >= 0 {
		return b
	}
	slope, rest := e.envelope(curve.ReLU, zs)
	chord := line(slope, z, coarsened(rest).Hi)
	if e.fuse { // max(a, b) = a + relu(z), where only the ReLU needs a variable
		return e.Add(a, e.fusedReLU(z, zs, chord))
	}
	y := e.exactMax(a, b)
	if chord != nil {
		e.assert(smtlib.Call("<=", y.text(), e.spell(e.Add(a, chord))))
	}
	return y.sum()
}

// fusedReLU returns a variable for relu(z), with the lines that a forecast puts around it.
func (e *encoding) fusedReLU(z *sum, zs cells.Range, chord *sum) *sum {
	y := e.bound(e.exactMax(newSum(), z), cells.Range{Hi: zs.Hi})
	if y.above = chord; zs.Hi > -zs.Lo {
		y.below = z
	}
	return y.sum()
}

// line returns slope·x + offset, or nil if the offset isn't finite.
func line(slope float64, x *sum, offset float64) *sum {
	if !finite(offset) {
		return nil
	}
	return number(offset).plus(factor{float: slope}, x)
}

// envelope returns a short slope, and a range that holds c(x) − slope·x wherever
// that is defined.
func (e *encoding) envelope(c *curve.Curve, xs cells.Range) (float64, cells.Range) {
	if c.Domain == curve.NonNegative {
		xs = xs.Max(cells.Only(0))
	}
	slope, rest := e.relaxer.Band(c, xs)
	if !rest.Defined() {
		return 0, c.Image
	}
	// c(x) − short·x = (c(x) − slope·x) + (slope − short)·x.
	step := grain(width(rest) / width(xs))
	if c == curve.ReLU { // its chord only speeds the search, so it may be rougher
		step = grain(1)
	}
	short := toGrain(slope, step, math.Round)
	return short, rest.Plus(xs.Times(cells.Only(slope).Minus(cells.Only(short))))
}

// addRest adds a value that is free within a range to a new sum.
func (e *encoding) addRest(total *sum, rest cells.Range) *sum {
	if rest.Lo == rest.Hi && finite(rest.Lo) {
		return total.plus(plusOne, number(rest.Lo))
	} else if !e.fuse {
		return total.plus(plusOne, e.bound(e.declare(e.part("rest")), coarsened(rest)).sum())
	}
	return total.plus(plusOne, e.absorbed(coarsened(rest)).sum())
}

// absorbed returns a value that is free within a range, for fusing to absorb.
func (s *script) absorbed(within cells.Range) *symbol {
	v := s.newSymbol("")
	v.absorbed, v.bounds = true, within
	return v
}

func width(r cells.Range) float64 { return r.Hi - r.Lo }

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

// toGrain rounds x to a multiple of a power of two, in the way given. It leaves x
// alone unless the quotient is a normal float, and so exact. A whole multiple of
// the step is exact too, even a subnormal one.
func toGrain(x, step float64, round func(float64) float64) float64 {
	if steps := x / step; math.Abs(steps) >= smallestNormal && finite(round(steps)*step) {
		return round(steps) * step
	}
	return x
}

// coarsened rounds a range outward, to the grain of its width.
func coarsened(r cells.Range) cells.Range {
	step := grain(width(r))
	return cells.Range{Lo: toGrain(r.Lo, step, math.Floor), Hi: toGrain(r.Hi, step, math.Ceil)}
}
