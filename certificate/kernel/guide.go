package kernel

import (
	"math/big"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/query"
)

// This file is all that a driver can tell the kernel. It decides how tight and how
// costly the bounds are, and never whether they are true.

// A Guide makes the choices for one system. Proceed and Intervals must be set.
type Guide struct {
	// Bits is 0 for words. Otherwise the system is in rationals, with irrational
	// values enclosed to so many bits, and is folded.
	Bits int
	// Unfolded keeps the graph's own layers, and bounds them by intervals alone
	// unless Narrow does more. It needs little more memory than the network.
	Unfolded bool
	// Coarse makes the products of refolding and of [Layer.Tighten] twice as
	// fast, and good to about 20 bits in the place of 45.
	Coarse bool
	// Sharp makes the passes of a folded system in words tighter and slower. They use the rule
	// for the first ReLUs, and may take lines from [Layer.WithBlades].
	Sharp bool

	// Proceed is told of work to come, in products, and may call it off.
	Proceed func(products int) bool
	// Intervals says whether plain intervals cut a layer's ranges, in folding the
	// graph. The node may be negative, and the curve nil, as in a [Layer].
	Intervals func(nn.NodeID, *curve.Curve) bool
	// Frozen marks, in refolding, the parent's variables that are to stay as they are.
	// That costs next to nothing, but loses their rows for good. It may be short.
	Frozen []bool
	// Narrow may tighten a layer's ranges, before its neurons get their bands.
	Narrow func(Layer)
	// Keep may change which neurons a folded system keeps. It is given those that
	// have a residual, and the atoms. Only a kept neuron can be split or named.
	Keep func(l Layer, keep []bool)
	// Touch gives the point of a piece at which to take the tangent for a slope.
	Touch func(p curve.Piece, slope float64) float64
}

// A Layer is a vector of neurons in a system that is being made. After [Guide.Keep] it
// has only those that were kept.
type Layer struct {
	before system
	layer  *layer
}

// Len returns the number of neurons.
func (l Layer) Len() int { return len(l.layer.neurons) }

// Curve returns the function of the neurons, or nil if each is its argument.
func (l Layer) Curve() *curve.Curve { return l.layer.curve }

// IsInputs reports whether the neurons are the graph's inputs, by their indexes.
func (l Layer) IsInputs() bool { return l.layer.kind == inputs }

// IsNoise reports whether the neurons are rounding errors.
func (l Layer) IsNoise() bool { return l.layer.kind == noise }

// IsProducts reports whether the neurons are sums of products.
func (l Layer) IsProducts() bool { return l.layer.kind == products }

// IsAtoms reports whether the neurons are atoms, with their parts for indexes.
func (l Layer) IsAtoms() bool { return l.layer.kind == atoms }

// Element names neuron i. Its node is negative if the layer stands for none.
func (l Layer) Element(i int) nn.Element {
	return nn.Element{Node: l.layer.node, Index: l.layer.neurons[i].id - l.layer.base}
}

// Range returns that of neuron i's argument, which is NaN if it may be undefined.
func (l Layer) Range(i int) cells.Range { return l.layer.neurons[i].within.floats() }

// Residual returns the radius of neuron i's band, from [Guide.Keep] on.
func (l Layer) Residual(i int) float64 { return l.layer.neurons[i].radius.floats().Hi }

// Slack returns the width of what neuron i's row leaves open: its rounding errors, and
// the residuals that weren't kept.
func (l Layer) Slack(i int) float64 { return l.layer.neurons[i].argument.offset.width().floats().Hi }

// Terms visits the coefficients of neuron i's argument. The variables are the kept
// neurons of the earlier layers, in order.
func (l Layer) Terms(i int, visit func(variable int, coefficient float64)) {
	for variable, weight := range l.layer.neurons[i].argument.terms {
		visit(int(variable), weight.floats().Lo)
	}
}

// InputTerms writes about the first few of those coefficients, which are the inputs'.
func (l Layer) InputTerms(i int, coefficients []float32) {
	r := &l.layer.neurons[i].argument
	for k := 0; r.varies() && k < len(r.units) && int(r.variable(k)) < len(coefficients); k++ {
		coefficients[r.variable(k)] = float32(word{r.units[k] >> 2, int64(r.scale) + 2 - fractionBits}.float())
	}
}

// Offset returns about the constant of neuron i's argument.
func (l Layer) Offset(i int) float64 {
	centre, _ := l.layer.neurons[i].argument.offset.floats().Ball()
	return centre
}

// Blades is how many lines a sharp system has below each ReLU. Their slopes go from 0 to 1.
const Blades = 5

// WithBlades returns the same layer, whose backward passes ask which of those to use.
func (l Layer) WithBlades(blade func(variable int) int) Layer {
	l.before.blade = blade
	return l
}

// WithSlopes returns the same layer, whose backward passes use other lines.
func (l Layer) WithSlopes(below, above []NeuronWeight) Layer {
	return Layer{*l.before.withSlopes(below, above), l.layer}
}

// Tighten moves the lower end of neuron i's range up, or its upper end down, as far as a
// backward pass allows, but not past a limit, which may be infinite. Calls for
// different neurons may overlap, in words.
func (l Layer) Tighten(i int, upper bool, limit float64) {
	n, s, sign := &l.layer.neurons[i], &l.before, one
	if upper {
		sign = one.neg()
	}
	total := s.openSum(s.variables)
	im := total.prepare(line{gain: sign, row: &n.argument})
	total.add(one, &im)
	bound := s.backward(total, true)
	if end := fromFloat(limit); end.known() {
		bound = bound.min(end.mul(sign))
	}
	switch {
	case !bound.known():
	case upper:
		n.within = between(n.within, n.within.min(bound.neg()))
	default:
		n.within = between(n.within.max(bound), n.within)
	}
}

// Widen makes neuron i's range hold a number too, if its curve is defined that far.
func (l Layer) Widen(i int, x float64) {
	n, f := &l.layer.neurons[i], l.layer.curve
	if wider := n.within.join(l.before.Float(x)); wider.known() && (f == nil || l.before.Apply(f, wider).known()) {
		n.within = wider
	}
}

// A Combination is a sum of quantities that are at most 0 wherever its atoms hold in
// a region, and the lines by which a backward pass is to bound it.
type Combination struct {
	Atoms  []AtomWeight   // each atom's value, signed to be ≤ 0 where it holds; weights are ≥ 0
	Cuts   []Cut          // each less its maximum over the neuron's range
	Slopes []NeuronWeight // of lines below neurons
	// UpperSlopes are of lines above neurons.
	UpperSlopes []NeuronWeight
}

// A Weight is a multiplier: Exact if that is set, and Value otherwise.
type Weight struct {
	Value float64
	Exact *big.Rat
}

// An AtomWeight is the multiplier of an atom.
type AtomWeight struct {
	Atom query.PartID
	Weight
}

// A Cut is Argument·z + Output·relu(z), where z is a neuron's argument. The weights
// may have any sign. Output must be 0 unless the neuron is of a ReLU or Max.
type Cut struct {
	Neuron           nn.Element
	Argument, Output Weight
}

// A NeuronWeight is a slope for a neuron or, for a product in an unfolded system, the
// share in [0, 1] that places its plane.
type NeuronWeight struct {
	Neuron nn.Element
	Weight
}

// number may round, since any number of the same sign gives a true inequality.
func (a arithmetic) number(w Weight) span {
	if w.Exact != nil {
		return a.Rational(new(big.Rat).Set(w.Exact)).low()
	}
	return a.Float(w.Value)
}
