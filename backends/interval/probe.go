package interval

import (
	"proofmap/backends"
	"proofmap/bounds"
)

// probe tries an open box's worst corner as a counterexample. It returns the
// priority of the boxes inside it.
func (w *worker) probe(f *frame, depth int) float64 {
	w.locate()
	w.bounder.Estimate(&f.form, w.guess, w.values)
	if w.descent != nil {
		return w.descent.visit(w, f)
	}
	if distance, _ := w.task.Query.Violation.Nearest(w.values); distance <= 2*w.worst.Error {
		// Confirming is slow, so after each miss it happens half as often.
		if w.misses++; w.misses&(w.misses-1) == 0 {
			w.tryGuess()
		}
	}
	return float64(depth)
}

// locate sets the guess to the worst corner's place in the current box.
func (w *worker) locate() {
	for i, v := range w.job.box {
		share := (1 + w.corner[i]) / 2
		w.guess[i] = min(max((1-share)*v.Lo+share*v.Hi, v.Lo), v.Hi)
	}
}

func (w *worker) tryGuess() bool {
	witness, ok := backends.Witness(w.task, w.guess)
	if ok {
		w.found(witness)
	}
	return ok
}

// hunt samples after a job that ran out of budget, since a box is often hard
// because it hides a rare counterexample. It takes about a fifth of the job's
// time, half on the job's box and half on the task's.
func (w *worker) hunt() {
	rounds := 1 + w.effort/(4*w.program.Weights()+1<<12)
	for i, region := range [][]bounds.Interval{w.job.box, bounds.Enclose(w.task.Box)} {
		if w.stopped() {
			return
		}
		if witness, ok := backends.Hunt(w.ctx, w.task, region, 2*w.job.seed+uint64(i+1), rounds); ok {
			w.found(witness)
		}
	}
}
