package interval

import (
	"cmp"
	"math"
	"slices"

	"proofmap/bounds"
	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/query"
)

// An examiner holds the current box, and what its bounds showed.
type examiner struct {
	box         []cells.Range
	form        *bounds.Form
	truths      []query.Truth
	refutations []certificate.Combination
	// Of the clause that is farthest from being refuted:
	worst          bounds.Bound
	worstSum       []bounds.Term
	obstacle       query.Obstacle
	blames, swings []float64 // by input
	corner         []float64 // the likeliest counterexample, with each input's range as [0, 1]
	lowest         []float64 // likewise, where a minimised value is least under the assumption

	guess, plane, halfWidths []float64 // by input
	values                   []float64 // by part
	matters                  []bool    // by part
	open                     []query.PartID
	sum                      []bounds.Term
	minimax                  minimax
}

func newExaminer(q *query.Query) examiner {
	inputs, parts := q.Graph.Inputs, len(q.Violation)
	e := examiner{
		blames: make([]float64, inputs), swings: make([]float64, inputs), corner: make([]float64, inputs), guess: make([]float64, inputs),
		plane: make([]float64, inputs), lowest: make([]float64, inputs), values: make([]float64, parts), matters: make([]bool, parts),
	}
	for _, v := range q.Domain.Ranges() {
		e.halfWidths = append(e.halfWidths, max(v.Hi/2-v.Lo/2, math.SmallestNonzeroFloat64))
	}
	return e
}

// examine reports whether the current box's form refutes the violation.
func (w *worker) examine() bool {
	c := w.task.Query.Violation
	for id := range c {
		if w.truths[id] == query.False {
			continue
		}
		if w.truths[id] = query.Open; c[id].Kind == query.Atom {
			w.truths[id] = w.bounder.Truth(w.form, query.PartID(id))
		}
	}
	if c.Evaluate(w.truths) == query.False {
		return true
	}
	w.findWhatMatters(w.truths)
	w.worst = bounds.Bound{Lower: math.Inf(1)}
	w.obstacle = query.NoObstacle()
	for _, cl := range w.plan.clauses {
		if !w.matters[cl.part] {
			continue
		}
		bound := w.bound(cl)
		if bound.Lower > 0 {
			w.record(cl)
			if c.Evaluate(w.truths) == query.False {
				return true
			}
			w.findWhatMatters(w.truths)
		} else if cl.final(c, w.truths) && !(bound.Lower >= w.worst.Lower) && !math.IsNaN(w.worst.Lower) {
			w.worst, w.obstacle = bound, w.bounder.Obstacle(w.form, w.sum, bound)
			w.worstSum = append(w.worstSum[:0], w.sum...)
			w.bounder.Plane(w.form, w.swings)
			w.minimax.point(w.corner)
			if w.minimum != nil && w.task.Query.Premise != nil {
				w.minimax.solve(w.job.Context, slices.Index(w.open, w.minimum.atom))
				w.minimax.point(w.lowest)
			}
			w.bounder.Blame(w.form, bound, w.blames)
		}
	}
	return false
}

// findWhatMatters marks the parts that aren't false, nor inside a false one.
func (w *worker) findWhatMatters(truths []query.Truth) {
	c := w.task.Query.Violation
	clear(w.matters)
	w.matters[c.Root()] = true
	for id := c.Root(); id >= 0; id-- {
		if w.matters[id] = w.matters[id] && truths[id] != query.False; w.matters[id] {
			for _, arg := range c[id].Args {
				w.matters[arg] = true
			}
		}
	}
}

// maxPlanes is how many of a clause's atoms get a backward pass each.
const maxPlanes = 24

// bound returns the best bound that it finds for a sum of a clause's atoms. The
// sum is left in w.sum, and its pass in the bounder.
func (w *worker) bound(cl clause) bounds.Bound {
	b, form := w.bounder, w.form
	w.open = w.open[:0]
	for _, atom := range cl.atoms {
		if w.truths[atom] != query.True && !math.IsNaN(b.Range(form, atom).Lo) {
			w.open = append(w.open, atom)
		}
	}
	if len(w.open) == 0 {
		// An undefined atom is the only way forward, if there is one.
		i := slices.IndexFunc(cl.atoms, func(atom query.PartID) bool { return w.truths[atom] != query.True })
		w.open = append(w.open, cl.atoms[max(i, 0)])
	}
	slices.SortFunc(w.open, func(x, y query.PartID) int { return cmp.Compare(b.Range(form, y).Lo, b.Range(form, x).Lo) })
	w.open = w.open[:min(len(w.open), maxPlanes)]
	w.minimax.planes, w.minimax.units = w.minimax.planes[:0], w.minimax.units[:0]
	var bound bounds.Bound
	swing, relaxed, lead := 0.0, 0, -1
	for k, atom := range w.open {
		w.sum = append(w.sum[:0], bounds.Term{Atom: atom, Weight: 1})
		if bound = b.Lower(form, w.sum); bound.Lower > 0 {
			return bound
		}
		b.Plane(form, w.plane)
		w.minimax.add(bound.Lower, w.plane)
		if swing = max(swing, bound.Swing); bound.Slack > 0 {
			relaxed, lead = relaxed+1, k
		}
	}
	if w.minimax.solve(w.job.Context, -1); len(w.open) > 1 {
		// A shear's limit that the box straddles may come nearest, though no split would refute
		// it. So a lone other atom is bounded where that holds, and several without it.
		if bound = w.weigh(); bound.Lower <= 0 && relaxed == 1 && w.sheared != nil {
			w.minimax.solve(w.job.Context, lead)
			bound = w.weigh()
		} else if bound.Lower <= 0 && relaxed > 1 && w.leansOnLimits() {
			cl.atoms = slices.DeleteFunc(slices.Clone(cl.atoms), w.sheared.IsLimit)
			return w.bound(cl)
		}
	}
	// The atoms' planes may cancel in the sum, though the box is far from flat.
	bound = b.Improve(form, w.sum, bound)
	bound.Swing = max(bound.Swing, swing)
	return bound
}

func (w *worker) leansOnLimits() bool {
	return slices.ContainsFunc(w.sum, func(t bounds.Term) bool { return w.sheared.IsLimit(t.Atom) })
}

// weigh bounds the sum of the open atoms, with the minimax's weights.
func (w *worker) weigh() bounds.Bound {
	w.sum = w.sum[:0]
	for k, weight := range w.minimax.weights {
		// A float32 is shorter to store.
		if short := float64(float32(weight)); short > 0 {
			w.sum = append(w.sum, bounds.Term{Atom: w.open[k], Weight: short})
		}
	}
	return w.bounder.Lower(w.form, w.sum)
}

// record marks what the last bound refutes, and keeps its hints.
func (w *worker) record(cl clause) {
	if w.truths[cl.part] = query.False; len(w.sum) == 1 {
		w.truths[w.sum[0].Atom] = query.False
	}
	// The checker tries each atom alone, with the default slopes, by itself.
	if hint := w.bounder.Combination(w.form, w.sum); len(hint.Atoms) > 1 || len(hint.Slopes) > 0 {
		w.refutations = append(w.refutations, hint)
	}
}

// hintAll appends a combination for every clause, refuted or not.
func (w *worker) hintAll() {
	for _, cl := range w.plan.clauses {
		if bound := w.bound(cl); !math.IsNaN(bound.Lower) {
			w.refutations = append(w.refutations, w.bounder.Combination(w.form, w.sum))
		}
	}
}
