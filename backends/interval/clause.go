package interval

import (
	"slices"
	"sync"

	"proofmap/query"
)

// A clause is a set of atoms that must all hold for one part of the violation
// to matter: the part's own, and those of the conjunctions around it. Refuting
// them together makes the part false. So a formula is never expanded, and has at
// most a clause for each part.
type clause struct {
	part  query.PartID
	atoms []query.PartID
}

// maxContext limits the atoms that a clause takes from around it, which keeps
// the clauses' total size linear.
const maxContext = 16

// A plan is what the searches of one query share.
type plan struct {
	clauses []clause
	workers sync.Pool
}

func newPlan(q *query.Query) *plan {
	p := &plan{clauses: clauses(q.Violation)}
	p.workers.New = func() any { return &worker{examiner: newExaminer(q)} }
	return p
}

func clauses(c query.Condition) []clause {
	uses, contexts := make([]int, len(c)), make([][]query.PartID, len(c))
	for _, part := range c {
		for _, arg := range part.Args {
			uses[arg]++
		}
	}
	// An atom is a clause of its own only as an alternative, or as the root.
	alone := make([]bool, len(c))
	alone[c.Root()] = true
	var all []clause
	for id := c.Root(); id >= 0; id-- {
		part := &c[id]
		atoms := slices.Clip(contexts[id][max(0, len(contexts[id])-maxContext):])
		own := 0
		for _, arg := range part.Args {
			if part.Kind == query.And && c[arg].Kind == query.Atom {
				atoms, own = append(atoms, arg), own+1
			}
		}
		if own > 0 {
			all = append(all, clause{id, atoms})
		} else if part.Kind == query.Atom && alone[id] {
			all = append(all, clause{id, append(atoms, id)})
		}
		for _, arg := range part.Args {
			// A shared part must be false wherever it occurs, so it takes no context.
			if alone[arg] = alone[arg] || part.Kind == query.Or; uses[arg] == 1 {
				contexts[arg] = atoms
			}
		}
	}
	return all
}

// final reports whether the clause's atoms are all that its part still needs.
// Otherwise the clauses inside it say more.
func (cl clause) final(c query.Condition, truths []query.Truth) bool {
	return !slices.ContainsFunc(c[cl.part].Args, func(arg query.PartID) bool {
		return c[arg].Kind != query.Atom && truths[arg] != query.True
	})
}
