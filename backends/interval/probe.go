package interval

import (
	"math"
	"slices"

	"proofmap/backends"
	"proofmap/backends/internal/exact"
	"proofmap/bounds"
	"proofmap/cells"
	"proofmap/query"
)

// probe tries an open box's worst corner as a counterexample. It returns the
// priority of the boxes inside it.
func (w *worker) probe(depth int) float64 {
	if w.minimum != nil {
		return w.minimum.visit(w)
	}
	w.locate(w.corner)
	if distance, _ := w.task.Query.Violation.Nearest(w.values); distance <= w.doubt() && w.attempt() {
		w.tryGuess()
	}
	return float64(depth)
}

// doubt is how far from a violation an estimate may be, and still be one. A counterexample
// must hold for all of the networks' own rounding errors, so those add nothing.
func (w *worker) doubt() float64 {
	if w.program.Noisy() {
		return -w.worst.Noise
	}
	return 2 * w.worst.Error
}

// attempt reports whether to try a candidate. That is slow, so after each miss it
// happens half as often.
func (w *worker) attempt() bool {
	w.misses++
	return w.misses&(w.misses-1) == 0
}

// locate sets the guess to a place in the current box, and estimates the atoms there.
func (w *worker) locate(shares []float64) {
	for i, v := range w.box {
		w.guess[i] = min(max((1-shares[i])*v.Lo+shares[i]*v.Hi, v.Lo), v.Hi)
	}
	w.bounder.Estimate(w.form, w.guess, w.values)
}

// maxProjectedWeights is the largest network on which a program in rationals takes
// milliseconds.
const maxProjectedWeights = 1 << 12

// project returns a violation of a small query in the current box, which it finds
// in rationals: within rounding of the guess if it can. A violation with no width,
// as under an equation, may hold no float.
func (w *worker) project(q *query.Query) (cells.Point, bool) {
	if q == nil || bounds.For(q).Weights() > maxProjectedWeights {
		return nil, false
	}
	near := slices.Clone(w.box)
	for i, v := range near {
		reach := (v.Hi-v.Lo)*0x1p-30 + math.Abs(w.guess[i])*0x1p-50
		near[i].Lo, near[i].Hi = w.guess[i]-reach, w.guess[i]+reach
	}
	for _, box := range [][]cells.Range{near, w.box} {
		point, ok := exact.Region{Query: q, Box: backends.Within(w.task.Box, box), Guess: w.guess}.Near(w.job.Context)
		if ok && backends.Confirm(query.Task{Box: w.task.Box, Query: q}, point) == nil {
			return point, true
		}
	}
	return nil, false
}

func (w *worker) tryGuess() bool {
	task, guess := w.task, w.guess
	if w.sheared != nil {
		task, guess = w.sheared.Origin, w.sheared.Guess(guess)
	}
	witness, ok := backends.Witness(task, guess)
	if ok {
		w.found(witness)
	}
	return ok
}

// tryProjection tries the guess again, moved onto the violation or the assumption.
func (w *worker) tryProjection(q *query.Query) bool {
	point, ok := w.project(q)
	if ok = ok && backends.Confirm(w.task, point) == nil; ok {
		if w.sheared != nil {
			point = w.sheared.Point(point)
		}
		w.found(point)
	}
	return ok
}

// sample runs after a job that ran out of budget, since a box is often hard
// because it hides a rare counterexample. It takes about a fifth of the job's
// time, half to sample the job's box and half to search the task's.
func (w *worker) sample(box []cells.Range) {
	task := w.task
	if w.sheared != nil {
		task, box = w.sheared.Origin, w.sheared.Cover(box)
	}
	rounds := 1 + w.effort/(4*w.program.Weights()+1<<12)
	if witness, ok := backends.Sample(w.job.Context, task, box, w.job.Seed+1, rounds); ok {
		w.found(witness)
	} else if w.searching.TryLock() {
		defer w.searching.Unlock()
		if w.thorough == nil {
			w.thorough = backends.NewSearch(task, backends.Seed(w.job.Context))
		}
		const stepsInRound = 2 // a round of sampling costs about so many
		if witness, ok := w.thorough.RunSteps(w.job.Context, stepsInRound*rounds); ok {
			w.found(witness)
		}
	}
}
