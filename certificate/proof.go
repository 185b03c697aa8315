package certificate

import (
	"proofmap/certificate/kernel"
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
	SplitNeuron             // two parts: the neuron's argument ≤ At, then ≥ At
	SplitCase               // a part for each argument of a disjunction that must hold
)

// Start says where the bounds of a step's region come from.
type Start uint8

// The starts.
const (
	// FromParent folds the parent's system further or, if that is unfolded, keeps it.
	// At the root it is [Folded].
	FromParent Start = iota
	// Folded starts from the graph, and carries a zonotope through it.
	Folded
	// Unfolded keeps the graph's own layers, and has only intervals and backward
	// passes. It suits large networks.
	Unfolded
)

// A Step is one region of a proof. Its hints help the checker in that region
// and the ones inside it. They are never trusted.
type Step struct {
	Rule   Rule
	Input  int          // SplitInput
	At     float64      // SplitInput and SplitNeuron
	Neuron nn.Element   // SplitNeuron: of a Curve node, or a Max node, whose argument is second − first
	Case   query.PartID // SplitCase

	Start       Start
	Backward    bool          // bound each unstable ReLU by backward passes too
	Sharp       bool          // here and below, lines are chosen for each pass
	Claims      []Claims      // ranges for the checker to confirm and use
	Relation    *Relation     // only at the root: a rule for every leaf to try first
	Shear       *query.Shear  // only at the root: the coordinates that the whole proof is in
	Refutations []Combination // each shows that its atoms can't all hold
}

// Claims are ends of the ranges of neurons' arguments, and the slopes of the backward
// passes that confirm them. An element of a Linear node, or of a factor of a product,
// stands for its value.
type Claims struct {
	Lower, Upper        []NeuronWeight
	Slopes, UpperSlopes []NeuronWeight
}

// The parts of a refutation go to the kernel as they are.
type (
	// A Combination is a sum of quantities that are at most 0 wherever its atoms hold
	// in the region. A positive lower bound refutes it, as does a bound of 0 if a
	// strict atom has a positive weight. With no atoms it shows the region empty.
	Combination = kernel.Combination
	// A Weight is a multiplier: Exact if that is set, and Value otherwise.
	Weight = kernel.Weight
	// An AtomWeight is the multiplier of an atom.
	AtomWeight = kernel.AtomWeight
	// A Cut is Argument·z + Output·relu(z), where z is a neuron's argument.
	Cut = kernel.Cut
	// A NeuronWeight is a number for a neuron, such as a slope.
	NeuronWeight = kernel.NeuronWeight
)
