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

	Backward    bool          // bound each unstable neuron by backward passes too
	Refutations []Combination // each shows that its atoms can't all hold
}

// A Combination is a sum of quantities that are at most 0 wherever its atoms
// hold in the region. A positive lower bound refutes it, as does a bound of 0 if
// a strict atom has a positive weight. With no atoms it shows the region empty.
type Combination struct {
	Atoms  []AtomWeight   // each atom's value, signed to be ≤ 0 where it holds; weights are ≥ 0
	Cuts   []Cut          // each less its maximum over the neuron's range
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

// A Cut is Argument·z + Output·relu(z), where z is the argument of a ReLU or Max
// neuron. The weights may have any sign.
type Cut struct {
	Neuron           nn.Element
	Argument, Output Weight
}

// A NeuronWeight is a slope for a ReLU or Max neuron.
type NeuronWeight struct {
	Neuron nn.Element
	Weight
}
