package tree

import (
	"encoding/binary"
	"slices"

	"proofmap/certificate"
)

// A Job is a subtree, which one worker explores until its budget runs out. The
// worker takes regions with Next, one at a time or in batches, and answers for each
// with Close, Split or Abandon.
type Job[R any] struct {
	*Search[R]
	Root *Node[R]
	Seed uint64 // depends only on the job's place in the tree

	budget, examined int
	stack, abandoned []*Node[R]
	reason           string
	bytes            int
	hasCore          *bool // nil unless it runs on a borrowed one
}

// Next returns the deepest open region, or nil if there is none for now. A job gets
// its root however short the time, so that a search always has a bound.
func (j *Job[R]) Next() *Node[R] {
	if j.turn.Paused() {
		j.wait()
	}
	if len(j.stack) == 0 || j.Exhausted() || (j.examined > 0 && j.Stopped()) {
		return nil
	}
	n := j.stack[len(j.stack)-1]
	j.stack, j.examined = j.stack[:len(j.stack)-1], j.examined+1
	return n
}

// wait sits out another engine's turn, which a borrowed core is free for.
func (j *Job[R]) wait() {
	if j.hasCore == nil || !*j.hasCore {
		j.turn.Wait(j.Context)
		return
	}
	j.cores.Release()
	j.turn.Wait(j.Context)
	// A paused engine may be holding the core, so waiting for it could last for ever.
	*j.hasCore = j.cores.TryAcquire()
}

// Examined returns how much of its budget the job has used.
func (j *Job[R]) Examined() int { return j.examined }

// Spend uses some of the budget, for work on regions that Next didn't give.
func (j *Job[R]) Spend(regions int) {
	if j.examined += regions; j.turn.Paused() {
		j.wait()
	}
}

// Exhausted reports whether the job has used its budget.
func (j *Job[R]) Exhausted() bool { return j.examined >= j.budget }

// Close makes a region a leaf.
func (j *Job[R]) Close(n *Node[R], leaf *certificate.Step) {
	j.write(n, leaf)
	j.finish(n, 1)
}

// Graft closes a region by the proof of another search.
func (j *Job[R]) Graft(n *Node[R], proof []byte) {
	steps, header := binary.Uvarint(proof[1:])
	n.proof, j.bytes = proof[1+header:], j.bytes+len(proof)
	j.finish(n, int(steps))
}

func (j *Job[R]) finish(n *Node[R], steps int) {
	n.steps = steps
	if top := n.propagate(j.Root); top != nil {
		j.stack = slices.DeleteFunc(j.stack, func(open *Node[R]) bool { return open.inside(top) })
	}
}

// Split divides a region into parts, which are in the order of the step's rule.
// The given one is taken first.
func (j *Job[R]) Split(n *Node[R], step *certificate.Step, parts []Node[R], first int) {
	j.Divide(n, step, parts)
	for i := range slices.Backward(parts) {
		if i != first {
			j.Push(&parts[i])
		}
	}
	j.Push(&parts[first])
}

// Divide is Split for a worker that answers for the parts itself, or pushes them.
func (j *Job[R]) Divide(n *Node[R], step *certificate.Step, parts []Node[R]) {
	j.write(n, step)
	n.parts, n.open = parts, len(parts)
	for i := range parts {
		parts[i].parent, parts[i].Depth = n, n.Depth+1
	}
}

// Push makes an open region the next.
func (j *Job[R]) Push(n *Node[R]) { j.stack = append(j.stack, n) }

// Abandon gives up a region, and the job's open ones that are deeper than a depth.
// The search goes on elsewhere, for a counterexample.
func (j *Job[R]) Abandon(n *Node[R], reason string, depth int) {
	kept := len(j.stack)
	for kept > 0 && j.stack[kept-1].Depth > depth {
		kept--
	}
	j.abandoned = append(append(j.abandoned, n), j.stack[kept:]...)
	j.stack, j.reason = j.stack[:kept], max(j.reason, reason)
}

func (j *Job[R]) write(n *Node[R], step *certificate.Step) {
	n.proof = certificate.AppendStep(nil, step)
	j.bytes += len(n.proof)
}
