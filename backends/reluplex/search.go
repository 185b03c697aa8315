package reluplex

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"proofmap/backends"
	"proofmap/bounds"
	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/query"
)

// maxHeld is the memory, in bytes, that one path of the search spends on systems.
// Deeper regions build theirs again when the search comes back to them.
const maxHeld = 128 << 20

// A search is what the workers on one task share.
type search struct {
	*backend
	ctx       context.Context
	stop      context.CancelCauseFunc
	task      query.Task
	condition query.Condition
	inputs    []bounds.Interval
	free      []int // the inputs that vary
}

// A violation ends a search, as its cause.
type violation struct{ witness cells.Point }

func (violation) Error() string { return "violated" }

// A worker searches depth first, on one core.
type worker struct {
	*search
	relaxation relaxation
	tightener  tightener
	scratch    arena
	spare      []*system
	atoms      []query.PartID
	excess     []float64 // of each part of the condition
	guess      []float64
	examined   int // regions
	wasted     int // regions of failed replays, less the rewards for the others
	repairs    int // regions in which a repair was tried
}

func (s *search) newWorker() *worker {
	return &worker{
		search: s, tightener: tightener{backward: s.uses(backwardBounds)},
		excess: make([]float64, len(s.condition)), guess: make([]float64, len(s.inputs)),
	}
}

func (s *search) stopped() bool { return s.ctx.Err() != nil }

// prove completes the proof of a region that has been examined. It means nothing
// if the search has stopped.
func (w *worker) prove(n *region) {
	defer w.release(n)
	if w.stopped() || n.proof.Rule == certificate.Leaf {
		return
	}
	parts := w.divide(n, &n.proof.Step)
	open := w.examineParts(n, parts)
	var helpers sync.WaitGroup
	var finished *proof
	for i := 0; i < len(open) && finished == nil && !w.stopped(); i++ {
		// A helper reads the ancestors' systems, so they must all be kept.
		if i+1 < len(open) && n.system != nil && w.cores.TryAcquire() {
			w.lend(&helpers, open[len(open)-1])
			open = open[:len(open)-1]
		}
		if w.prove(open[i]); i+1 < len(open) && w.uses(backjumping) && !w.stopped() {
			finished = w.backjump(open[i])
		}
	}
	helpers.Wait()
	for _, part := range parts {
		w.release(part)
		n.proof.parts = append(n.proof.parts, part.proof)
	}
	if finished != nil {
		n.proof = finished
	}
}

// lend proves a region on a spare core that has been acquired.
func (w *worker) lend(helpers *sync.WaitGroup, n *region) {
	helpers.Go(func() {
		defer w.cores.Release()
		w.newWorker().prove(n)
	})
}

// examineParts returns those parts of n that stay open, the likeliest to hold a
// violation first.
func (w *worker) examineParts(n *region, parts []*region) (open []*region) {
	w.build(n)
	held := n.held + (1+min(len(parts), 2))*n.system.bytes()
	for _, part := range parts {
		if part.held = held; w.stopped() {
			return nil
		}
		if w.examine(part); w.stopped() || part.proof.Rule == certificate.Leaf {
			w.release(part)
			continue
		}
		if open = append(open, part); len(open) > 2 {
			w.release(part)
		}
	}
	slices.SortStableFunc(open, func(a, b *region) int { return cmp.Compare(b.promise, a.promise) })
	if held > maxHeld {
		w.release(n)
		for _, part := range open[min(1, len(open)):] {
			w.release(part)
		}
	}
	return open
}

// tryPoint reports whether the relaxation's point is a violation, and if so ends
// the search. It leaves the excess of each part of the goal there.
func (w *worker) tryPoint(n *region) bool {
	r := &w.relaxation
	r.realise()
	n.goal.measure(w.condition, w.excess, func(atom query.PartID) float64 { return r.realised(r.atomRow(atom)) })
	if atom := worst(n.goal.atoms, w.excess); atom >= 0 {
		n.promise = -w.excess[atom]
		return false
	}
	if n.promise = 0; worst(n.goal.choices, w.excess) >= 0 {
		return false
	}
	witness, ok := backends.Witness(w.task, w.point())
	if ok {
		w.stop(violation{witness})
	}
	return ok
}

// point returns all the inputs at the relaxation's point, as finite numbers.
func (w *worker) point() []float64 {
	for i, side := range w.inputs {
		w.guess[i] = side.Lo
	}
	for i, input := range w.free {
		w.guess[input] = w.relaxation.symbols[1+i]
	}
	for i, x := range w.guess {
		if x-x != 0 {
			w.guess[i] = 0
		}
	}
	return w.guess
}
