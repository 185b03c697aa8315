package reluplex

import (
	"maps"
	"slices"

	"proofmap/query"
)

// A goal is what must hold at a violation in one region. Disjunctions stay whole
// until the search splits them, so the condition is never expanded. Its slices
// are shared with other goals, and never change.
type goal struct {
	atoms   []query.PartID
	choices []query.PartID // disjunctions
	parts   []query.PartID // all that those read, sorted, so arguments come first
}

// assume returns the goal in which part holds, in the place of a choice.
func (g goal) assume(c query.Condition, choice, part query.PartID) goal {
	var next goal
	holds := map[query.PartID]bool{choice: true}
	var hold func(query.PartID)
	hold = func(id query.PartID) {
		if holds[id] {
			return
		}
		holds[id] = true
		switch c[id].Kind {
		case query.Atom:
			next.atoms = append(next.atoms, id)
		case query.Or:
			next.choices = append(next.choices, id)
		case query.And:
			for _, arg := range c[id].Args {
				hold(arg)
			}
		}
	}
	for _, id := range slices.Concat(g.atoms, g.choices, []query.PartID{part}) {
		hold(id)
	}

	read := map[query.PartID]bool{}
	for stack := slices.Concat(next.atoms, next.choices); len(stack) > 0; {
		id := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; !read[id] {
			read[id], stack = true, append(stack, c[id].Args...)
		}
	}
	next.parts = slices.Sorted(maps.Keys(read))
	return next
}

// wholeGoal returns the goal of a task's whole box.
func wholeGoal(c query.Condition) goal { return goal{}.assume(c, -1, c.Root()) }

// asserts reports whether an atom or a disjunction must hold.
func (g goal) asserts(id query.PartID) bool {
	return slices.Contains(g.atoms, id) || slices.Contains(g.choices, id)
}

// appendAtoms appends, in order, every atom that the goal reads.
func (g goal) appendAtoms(dst []query.PartID, c query.Condition) []query.PartID {
	for _, id := range g.parts {
		if c[id].Kind == query.Atom {
			dst = append(dst, id)
		}
	}
	return dst
}

// measure writes to excess how far each part is from holding, given that for an
// atom: at most 0 where it holds, or is on its edge.
func (g goal) measure(c query.Condition, excess []float64, atom func(query.PartID) float64) {
	for _, id := range g.parts {
		switch part := &c[id]; part.Kind {
		case query.Atom:
			excess[id] = atom(id)
		case query.And:
			excess[id] = -huge
			for _, arg := range part.Args {
				excess[id] = max(excess[id], excess[arg])
			}
		case query.Or:
			excess[id] = huge
			for _, arg := range part.Args {
				excess[id] = min(excess[id], excess[arg])
			}
		}
	}
}

// worst returns the part with the most excess, or −1 if all of them hold.
func worst(parts []query.PartID, excess []float64) query.PartID {
	best := query.PartID(-1)
	for _, id := range parts {
		if !(excess[id] <= 0) && (best < 0 || excess[id] > excess[best]) {
			best = id
		}
	}
	return best
}
