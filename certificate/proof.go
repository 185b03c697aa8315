package certificate

import (
	"math/big"

	"proofmap/nn"
	"proofmap/query"
)

// A Proof shows that no point of a task's box meets its violation condition. It
// is a tree of case splits, listed in pre-order.
type Proof []Step

// Rule says how a step divides its region.
type Rule uint8

// The rules. Each but Leaf is followed by the proofs of its parts, in order.
const (
	Leaf        Rule = iota // the violation is false throughout the region
	SplitInput              // two parts: input ≤ At, then input ≥ At
	SplitNeuron             // two parts: the neuron's argument ≤ 0, then ≥ 0
	SplitCase               // a part for each argument of a disjunction that must hold
)

// A Step is one region of a proof. Its hints help the checker in that region
// and the ones inside it. They are never trusted.
type Step struct {
	Rule   Rule
	Input  int          // SplitInput
	At     float64      // SplitInput
	Neuron nn.Element   // SplitNeuron: of a ReLU node, or a Max node, whose argument is second − first
	Case   query.PartID // SplitCase

	Tightenings []Tightening  // applied first, in order
	Refutations []Combination // each shows that its atoms can't all hold
}

// A Tightening improves one end of the range of a neuron's argument: a lower
// bound of argument + Combination, or if Upper, of −argument + Combination.
type Tightening struct {
	Neuron      nn.Element
	Upper       bool
	Combination Combination
}

// A Combination is a sum, with non-negative weights, of quantities that are at
// most 0 at any violation in the region. A positive lower bound refutes it, as
// does a bound of 0 if a strict atom has a positive weight.
type Combination struct {
	Atoms  []AtomWeight   // each atom's value, signed to be ≤ 0 where it holds
	Phases []NeuronWeight // each split neuron's argument, signed to be ≤ 0 in the region
	Slopes []NeuronWeight // slopes in [0, 1] of the lines to put below unstable ReLUs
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

// A NeuronWeight is a multiplier or a slope of a ReLU or Max neuron.
type NeuronWeight struct {
	Neuron nn.Element
	Weight
}
