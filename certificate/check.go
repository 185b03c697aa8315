package certificate

import (
	"cmp"
	"context"
	"fmt"
	"math/big"

	"proofmap/cells"
	"proofmap/query"
)

// Check confirms that an encoded proof shows that no point of the task's box
// meets its violation condition.
func Check(ctx context.Context, task query.Task, encoded []byte) error {
	return Checker{}.Check(ctx, task, encoded)
}

// A Checker checks proofs, with options.
type Checker struct {
	// Spare lends processors for the parts of a large proof. It may be nil.
	Spare interface {
		TryAcquire() bool
		Release()
	}
	// Leaf, if set, is given each leaf that the checker has closed, and its error
	// ends the check. The calls come in order unless Spare is set.
	Leaf func(*Obligation) error
}

// minShared is the fewest steps that are worth handing to another processor.
const minShared = 16

// Check is like the function [Check].
func (c Checker) Check(ctx context.Context, task query.Task, encoded []byte) error {
	return (&walk{Checker: c, ctx: ctx}).run(task, encoded)
}

// A walk follows a proof's tree.
type walk struct {
	Checker
	*outline
	ctx context.Context
}

func (w *walk) run(task query.Task, encoded []byte) error {
	proof, err := Decode(encoded)
	if err != nil {
		return err
	}
	if w.outline, err = newOutline(task.Query, proof); err != nil {
		return err
	}
	return attempt(func() error {
		r := start(newWords(w.ctx), task.Query, task.Box)
		r.pinned, r.backward, r.mirror = w.pinned, proof[0].Backward, true
		return w.step(0, r.visitGraph(wordConstants(task.Query), nil))
	})
}

// step checks the subtree of step i, whose region is r.
func (w *walk) step(i int, r *region[word]) error {
	step := &w.Proof[i]
	r.owe(step)
	if step.Rule != Leaf {
		r.tryPending()
	}
	switch {
	case r.closed || step.Rule == Leaf:
		pieces, err := closeLeaf(w.ctx, r)
		for ; err == nil && w.Leaf != nil && len(pieces) > 0; pieces = pieces[1:] {
			err = w.Leaf(pieces[0].obligation())
		}
		if err != nil {
			return fmt.Errorf("step %d: %w", i, err)
		}
		return nil

	case step.Rule == SplitCase:
		if !r.held[step.Case] {
			return fmt.Errorf("step %d splits a disjunction that needn't hold", i)
		}
		for part, args := i+1, r.parts[step.Case].Args; len(args) > 0; part, args = w.ends[part], args[1:] {
			if err := w.step(part, r.assume(args[0])); err != nil {
				return err
			}
		}
		return nil

	case step.Rule == SplitNeuron:
		// A neuron that is found is defined throughout, so its signs cover the region.
		if r.find(step.Neuron) == nil {
			return fmt.Errorf("step %d splits element %d of node %d, which is no ReLU of the claim", i, step.Neuron.Index, step.Neuron.Node)
		}
		return w.both(i, r, half{r.box, Phase{step.Neuron, -1}}, half{r.box, Phase{step.Neuron, 1}})
	}

	at, side := new(big.Rat).SetFloat64(step.At), r.box[step.Input]
	if at.Cmp(side.Hi) >= 0 { // one part is the whole box
		return w.step(i+1, r)
	} else if at.Cmp(side.Lo) <= 0 {
		return w.step(w.ends[i+1], r)
	}
	below, above := r.box.Split(step.Input, at)
	return w.both(i, r, half{box: below}, half{box: above})
}

// A half is one side of a split.
type half struct {
	box   cells.Box
	phase Phase
}

func (w *walk) part(i int, r *region[word], a *algebra[word], h half) error {
	return w.step(i, r.narrow(a, h.box, h.phase, w.Proof[i].Backward))
}

// both checks the two parts of step i, at once if a processor is spare.
func (w *walk) both(i int, r *region[word], first, second half) error {
	middle := w.ends[i+1]
	if w.Spare == nil || min(middle-i, w.ends[i]-middle) < minShared || !w.Spare.TryAcquire() {
		if err := w.part(i+1, r, r.algebra, first); err != nil {
			return err
		}
		return w.part(middle, r, r.algebra, second)
	}
	other := make(chan error, 1)
	go func() {
		defer w.Spare.Release()
		other <- attempt(func() error { return w.part(middle, r, newWords(w.ctx), second) })
	}()
	err := attempt(func() error { return w.part(i+1, r, r.algebra, first) })
	return cmp.Or(err, <-other)
}
