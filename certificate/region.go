package certificate

import (
	"math/big"
	"slices"

	"proofmap/certificate/kernel"
	"proofmap/nn"
	"proofmap/query"
)

// A region is the kernel's, and what the driver remembers of it.
type region struct {
	*kernel.Region
	walk   *walk
	phases []Phase
	cases  []query.PartID

	hints   []*Combination // the refutations of its step and those above
	pending []*Combination // those of them that haven't succeeded yet

	method     method
	*survey            // of its system
	stale      int     // how many splits ago that system was made
	firstSlack float64 // that of the last system that was made from the graph
	tied       bool    // some refutation fell short by little more than rounding
}

// A Phase is the side of a split on which a neuron's argument lies.
type Phase struct {
	Neuron nn.Element
	Sign   int     // −1 for ≤ At, and 1 for ≥ At
	At     float64 // 0 for a ReLU's phases
}

func (r *region) with(inner *kernel.Region) *region {
	part := *r
	part.Region, part.pending, part.tied = inner, slices.Clone(r.pending), false
	return &part
}

func (r *region) parts(inner []*kernel.Region) (parts []*region) {
	for _, k := range inner {
		part := r.with(k)
		part.stale, parts = r.stale+1, append(parts, part)
	}
	return parts
}

func (r *region) splitInput(input int, at *big.Rat) (kernel.Split, []*region) {
	split, inner := r.SplitInput(input, at)
	return split, r.parts(inner)
}

func (r *region) splitNeuron(neuron nn.Element, at float64) (kernel.Split, []*region) {
	split, inner := r.SplitNeuron(neuron, at)
	parts := r.parts(inner)
	for side, part := range parts {
		part.phases = append(slices.Clip(r.phases), Phase{neuron, 2*side - 1, at})
	}
	return split, parts
}

func (r *region) splitCase(id query.PartID) (kernel.Split, []*region) {
	split, inner, _ := r.SplitCase(id)
	parts := r.parts(inner)
	for k, part := range parts {
		part.cases, part.stale = append(slices.Clip(r.cases), r.walk.query.Violation[id].Args[k]), r.stale
	}
	return split, parts
}

// follow bounds the region as its step says.
func (r *region) follow(step *Step) {
	r.method.backward, r.method.claims, r.method.afresh = step.Backward, step.Claims, step.Start == Folded
	switch unfolded := r.method.unfolded; {
	case step.Start != FromParent || r.survey == nil:
		r.method.unfolded = step.Start == Unfolded
		r.bound()
	case len(step.Claims) > 0 || (unfolded && step.Backward) || (!unfolded && r.stale > 0):
		if r.rebound(); step.Rule != Leaf && r.blurred() {
			r.bound()
		}
	}
	r.method.claims = nil
}

// bound makes the region's system from the graph.
func (r *region) bound() {
	g := newGuide(r)
	if g.followed = r.followed(); g.work != nil && r.walk.query.Errors() > 0 {
		*g.work = min(*g.work, noisyWork)
	}
	r.Region, r.survey, r.stale = r.Bound(g.forKernel()), g.survey, 0
	r.firstSlack = r.slack
}

// maxSlackShare is where the errors that refolding gathers, and that never shrink,
// would start to make leaves fail.
const maxSlackShare = 0x1p-5

func (r *region) blurred() bool { return r.share > maxSlackShare && r.slack > 8*r.firstSlack }

// rebound makes it from the last one, unless that lacks what a smaller region improves.
func (r *region) rebound() {
	if r.partial || r.method.unfolded || r.blurred() {
		r.bound()
		return
	}
	g := newGuide(r)
	r.Region, r.survey, r.stale = r.Refold(g.forKernel()), g.survey, 0
}

func (r *region) owe(step *Step) {
	r.hints, r.method.sharp = slices.Clip(r.hints), r.method.sharp || step.Sharp
	for i := range step.Refutations {
		c := &step.Refutations[i]
		r.hints, r.pending = append(r.hints, c), append(r.pending, c)
	}
}

// tieMargin is the shortfall, relative to a combination's range, that rounding might explain.
const tieMargin = 0x1p-16

func (r *region) refute(c *Combination) bool {
	refuted, values := r.Refute(c)
	if !refuted && r.maySharpen(values) {
		refuted, values = r.Refute(r.sharpen(c))
	}
	r.tied = r.tied || (!refuted && -values.Lo <= tieMargin*max(values.Hi, tieMargin))
	return refuted
}

// tryPending tries the refutations that are still owed, and keeps those that fail.
func (r *region) tryPending() {
	moot := func(a AtomWeight) bool {
		return r.Truth(a.Atom) == query.False && (a.Value != 0 || (a.Exact != nil && a.Exact.Sign() != 0))
	}
	r.pending = slices.DeleteFunc(r.pending, func(c *Combination) bool { return slices.ContainsFunc(c.Atoms, moot) || r.refute(c) })
}

// close applies the leaf rule: the pending refutations, then each open atom alone.
func (r *region) close() (theorem kernel.Theorem, closed bool) {
	r.tryPending()
	if theorem, closed = r.Theorem(); closed {
		return theorem, true
	}
	for id, live := range r.live() {
		if id := query.PartID(id); live && r.isOpenAtom(id) {
			r.refute(&Combination{Atoms: []AtomWeight{{Atom: id, Weight: Weight{Value: 1}}}})
		}
	}
	return r.Theorem()
}

func (r *region) isOpenAtom(id query.PartID) bool {
	return r.walk.query.Violation[id].Kind == query.Atom && r.Truth(id) == query.Open
}

// live marks the parts of the condition that may still justify a violation.
func (r *region) live() []bool {
	parts := r.walk.query.Violation
	live := make([]bool, len(parts))
	for id := parts.Root(); id >= 0; id-- {
		live[id] = (live[id] || r.Held(id)) && r.Truth(id) != query.False
		if live[id] && (parts[id].Kind != query.Or || !slices.ContainsFunc(parts[id].Args, r.Held)) {
			for _, arg := range parts[id].Args {
				live[arg] = true
			}
		}
	}
	return live
}
