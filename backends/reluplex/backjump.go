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
	switch part.parent.proof.Rule {
	case certificate.SplitCase:
		// A case changes no range, so the proof holds as it is.
		if !part.proof.restsOn(part.gained()) {
			return part.proof
		}
	case certificate.SplitNeuron:
		// A phase also narrows ranges, which no multiplier records. So the
		// splits are made again without it, and each leaf is refuted again.
		if part.proof.Rule == certificate.Leaf || w.wasted > w.examined/replayShare || part.proof.cuts(*part.split) {
			return nil
		}
		before := w.wasted
		p := w.replay(part.parent, part.proof)
		if p != nil {
			w.wasted = before - replayReward*(w.wasted-before)
		}
		return p
	}
	return nil
}

// restsOn reports whether the proof weighs or splits any of the parts.
func (p *proof) restsOn(parts []query.PartID) bool {
	weighs := func(a certificate.AtomWeight) bool { return slices.Contains(parts, a.Atom) }
	return p.some(func(step *proof) bool {
		if len(step.Refutations) > 0 {
			return slices.ContainsFunc(step.Refutations[0].Atoms, weighs)
		}
		return step.Rule == certificate.SplitCase && slices.Contains(parts, step.Case)
	})
}

// cuts reports whether the proof has a multiplier on a phase.
func (p *proof) cuts(split phase) bool {
	names := func(cut certificate.Cut) bool { return cut.Neuron == split.neuron }
	return p.some(func(step *proof) bool {
		return step.exact || (len(step.Refutations) > 0 && slices.ContainsFunc(step.Refutations[0].Cuts, names))
	})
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
	p := &proof{Step: script.Step}
	for i, part := range w.divide(n, &script.Step) {
		if part.held = n.held; n.system != nil && n.held <= maxHeld {
			w.build(part)
			part.held += part.system.bytes()
		}
		closed := w.replay(part, script.parts[i])
		if w.release(part); closed == nil || w.stopped() {
			return nil
		}
		p.parts = append(p.parts, closed)
	}
	return p
}
