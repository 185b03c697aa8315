package reluplex

import (
	"slices"

	"proofmap/certificate"
	"proofmap/query"
)

// backjump returns a closed case's proof if it holds in the whole of the parent,
// whose other cases then need none, and otherwise nil.
//
// The multipliers of a proof name the atoms that its conflicts rest on. A case
// changes no range, so a proof that uses nothing the case asserts holds without it.
// A phase, by contrast, narrows every later range, which no multiplier records.
func backjump(part *region) *proof {
	gained := func(id query.PartID) bool { return part.goal.asserts(id) && !part.parent.goal.asserts(id) }
	if part.parent.proof.Rule != certificate.SplitCase || slices.ContainsFunc(part.proof.conflict, gained) {
		return nil
	}
	return part.proof
}
