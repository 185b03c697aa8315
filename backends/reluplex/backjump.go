package reluplex

import (
	"slices"

	"proofmap/certificate"
	"proofmap/query"
)

// Conflict analysis. The multipliers of a closed part name the atoms and phases
// that its conflicts rest on. If the split that made the part is not among them,
// its proof may hold in the whole of the parent, and the other parts need none.

// Replays that fail may take one region in replayShare. One that succeeds earns
// replayReward times its size for more.
const (
	replayShare  = 32
	replayReward = 8
)

// backjump returns a proof of a closed part's parent, or nil.
func (w *worker) backjump(part *region) *proof {
	switch p := part.proof; part.parent.proof.Rule {
	case certificate.SplitCase:
		// A case changes no range, so the proof holds as it is.
		gained := func(id query.PartID) bool { return part.goal.asserts(id) && !part.parent.goal.asserts(id) }
		if !slices.ContainsFunc(p.conflict, gained) {
			return p
		}
	case certificate.SplitNeuron:
		// A phase also narrows ranges, which no multiplier records. So the
		// splits are made again without it, and each leaf is refuted again.
		if p.below == 0 || p.below >= maxLoose || p.exact || w.wasted > w.examined/replayShare || p.cuts(*part.split) {
			return nil
		}
		before := w.wasted
		if p = w.replay(part.parent, p); p != nil {
			w.wasted = before - replayReward*(w.wasted-before)
		}
		return p
	}
	return nil
}

// cuts reports whether a loose proof has a multiplier on a phase.
func (p *proof) cuts(split phase) bool {
	names := func(cut certificate.Cut) bool { return cut.Neuron == split.neuron }
	return slices.ContainsFunc(p.Refutations, func(c certificate.Combination) bool { return slices.ContainsFunc(c.Cuts, names) }) ||
		slices.ContainsFunc(p.parts, func(part *proof) bool { return part.cuts(split) })
}

// replay proves a region with the splits of another proof, or returns nil.
func (w *worker) replay(n *region, script *proof) *proof {
	if w.wasted++; script.Rule == certificate.Leaf {
		r := &w.relaxation
		if leading := w.pose(n); leading >= 0 && !r.farkas.refutes() {
			r.solve(leading, w.stopped)
		}
		if !r.farkas.refutes() {
			return nil
		}
		return leaf(r.farkas.combination())
	}
	var parts []*proof
	for i, part := range w.divide(n, &script.Step) {
		if part.held = n.held; n.system != nil && n.held <= maxHeld {
			w.build(part)
			part.held += part.system.bytes()
		}
		closed := w.replay(part, script.parts[i])
		if w.release(part); closed == nil || w.stopped() {
			return nil
		}
		parts = append(parts, closed)
	}
	p := &proof{Step: script.Step}
	p.finish(parts)
	return p
}
