package reluplex

import (
	"slices"

	"proofmap/certificate"
)

// manyPairs is where the simplex method starts to cost more than a split of an
// input, unless it is likely to close the region.
const manyPairs = 50

// examine closes a region, or chooses how to split it, or stops the search.
func (w *worker) examine(n *region) {
	w.examined++
	r := &w.relaxation
	w.build(n)
	r.load(n.system, n.goal.atoms)
	leading, solved := r.leadingAtom(), false
	if leading >= 0 && !r.farkas.refutes() {
		if r.corner(); w.tryPoint(n) {
			return
		}
		if n.proof = w.shortcut(n); n.proof != nil {
			return
		}
		solved = r.solve(leading, w.stopped) == optimal
	}
	if r.farkas.refutes() {
		n.proof = leaf(r.farkas.combination())
		return
	}
	if w.tryPoint(n) || w.stopped() {
		return
	}
	if solved && w.uses(warmStarts) {
		r.remember()
	}
	switch choice := worst(n.goal.choices, w.excess); {
	case choice >= 0:
		n.proof = w.splitCase(choice)
	case leading < 0 || len(r.pairs) == 0 || (solved && (r.mostViolated() < 0 || w.touches())):
		w.decideExactly(n)
	default:
		if n.proof = w.chooseSplit(n, solved); solved {
			w.tryRepair(n)
		}
	}
}

// shortcut returns a split of an input, if the region's program is large, and its
// bound falls short by more than the margin at its corner.
func (w *worker) shortcut(n *region) *proof {
	r := &w.relaxation
	if len(r.pairs) < manyPairs || r.farkas.bound > n.promise || !w.uses(shortcuts) {
		return nil
	}
	if split := w.chooseSplit(n, false); split.Rule == certificate.SplitInput {
		return split
	}
	return nil
}

// tryRepair repairs the pairs before the search splits one. Repairs that keep
// failing grow rarer, since they all fail when the property holds.
func (w *worker) tryRepair(n *region) {
	r := &w.relaxation
	if !w.uses(repairs) || r.tableau.at(0, 0) >= 0 || w.repairs*w.repairs > w.examined {
		return
	}
	w.repairs++
	r.repair(w.uses(sumOfInfeasibilities), func() bool { return w.tryPoint(n) || w.stopped() })
}

// touches reports whether the bound is too near 0 for floats to tell, and no split
// would move it. Several weak atoms are let pass: an equation's two halves always
// touch, and the rationals would only find that it can hold.
func (w *worker) touches() bool {
	f := &w.relaxation.farkas
	slack := 0.0
	for j := range f.pairs {
		slack += max(-f.sum[f.column(j)], 0) * f.pairs[j].gap
	}
	if !f.tied() || slack > safety*f.err {
		return false
	}
	atoms := f.combination().Atoms
	return len(atoms) == 1 || slices.ContainsFunc(atoms, func(a certificate.AtomWeight) bool {
		return w.condition[a.Atom].Relation.Strict()
	})
}
