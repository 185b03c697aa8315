package certificate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"sync/atomic"

	"proofmap/certificate/kernel"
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

// Check is like the function [Check].
func (c Checker) Check(ctx context.Context, task query.Task, encoded []byte) error {
	return kernel.Prove(task, func(whole *kernel.Region) (kernel.Theorem, error) {
		proof, err := Decode(encoded)
		if err != nil {
			return kernel.Theorem{}, err
		}
		if len(proof) == 0 || proof[0].Shear == nil {
			return c.follow(ctx, proof, whole)
		}
		split, sheared, ok := whole.Shear(*proof[0].Shear)
		if !ok {
			return kernel.Theorem{}, errors.New("the proof's shear doesn't fit the claim's inputs")
		}
		theorem, err := c.follow(ctx, proof, sheared)
		if err != nil {
			return theorem, err
		}
		return split.Join(theorem)
	})
}

// follow proves a region that hasn't been split.
func (c Checker) follow(ctx context.Context, proof Proof, whole *kernel.Region) (kernel.Theorem, error) {
	w, err := c.newWalk(ctx, whole.Query(), proof)
	if err != nil {
		return kernel.Theorem{}, err
	}
	w.hasty = c.Leaf == nil && w.comparer == nil && len(w.pinned) == 0
	theorem, err := w.step(0, &region{Region: whole, walk: w})
	if errors.Is(err, errShort) && w.skipped.Load() {
		w, _ = c.newWalk(ctx, whole.Query(), proof)
		return w.step(0, &region{Region: whole, walk: w})
	}
	return theorem, err
}

// A walk follows a proof's tree.
type walk struct {
	Checker
	*outline
	ctx    context.Context
	query  *query.Query
	splits atomic.Int64 // how many more the driver may make of its own

	hasty   bool // it may skip work that the engine did; see shortcut.go
	skipped atomic.Bool

	comparer *Comparer // nil unless the proof has a relation
}

func (c Checker) newWalk(ctx context.Context, q *query.Query, proof Proof) (*walk, error) {
	outline, err := newOutline(q, proof)
	w := &walk{Checker: c, outline: outline, ctx: ctx, query: q}
	w.splits.Store(proofSplits + stepSplits*int64(len(proof)))
	if err == nil && proof[0].Relation != nil {
		w.comparer, err = NewComparer(ctx, q, *proof[0].Relation)
	}
	return w, err
}

// step proves a region by the subtree of step i.
func (w *walk) step(i int, r *region) (theorem kernel.Theorem, err error) {
	step := &w.Proof[i]
	r.owe(step)
	if theorem, closed := r.closeHastily(step); closed {
		return theorem, nil
	}
	if !r.skips(step, w.ends[i]-i) {
		if r.follow(step); step.Rule != Leaf {
			r.tryPending()
		}
	}
	if err := w.ctx.Err(); err != nil {
		return theorem, err
	}
	if _, closed := r.Theorem(); closed || step.Rule == Leaf {
		if theorem, err = w.leaf(r); err != nil {
			err = fmt.Errorf("step %d: %w", i, err)
		}
		return theorem, err
	}

	var split kernel.Split
	var parts []*region
	switch step.Rule {
	case SplitInput:
		at, side := new(big.Rat).SetFloat64(step.At), r.Box()[step.Input]
		if at.Cmp(side.Hi) >= 0 { // one part is the whole box
			return w.step(i+1, r)
		} else if at.Cmp(side.Lo) <= 0 {
			return w.step(w.ends[i+1], r)
		}
		split, parts = r.splitInput(step.Input, at)
	case SplitNeuron:
		if split, parts = r.splitNeuron(step.Neuron, step.At); parts == nil {
			return theorem, fmt.Errorf("step %d splits element %d of node %d, which is no neuron of the claim", i, step.Neuron.Index, step.Neuron.Node)
		}
	case SplitCase:
		if !r.Held(step.Case) {
			return theorem, fmt.Errorf("step %d splits a disjunction that needn't hold", i)
		}
		split, parts = r.splitCase(step.Case)
	default:
		panic("certificate: unknown rule")
	}
	theorems := make([]kernel.Theorem, len(parts))
	if err := w.parts(i+1, w.ends[i], parts, theorems); err != nil {
		return theorem, err
	}
	return split.Join(theorems...)
}

// minShared is the fewest steps that are worth handing to another processor.
const minShared = 16

// parts proves regions by the subtrees from step i to end. The later ones go to
// another processor, if one is spare.
func (w *walk) parts(i, end int, parts []*region, theorems []kernel.Theorem) (err error) {
	for k := range parts {
		next := w.ends[i]
		if w.Spare != nil && min(next-i, end-next) >= minShared && w.Spare.TryAcquire() {
			other := make(chan error, 1)
			go func() {
				defer w.Spare.Release()
				other <- w.parts(next, end, parts[k+1:], theorems[k+1:])
			}()
			theorems[k], err = w.step(i, parts[k])
			return cmp.Or(err, <-other)
		}
		if theorems[k], err = w.step(i, parts[k]); err != nil {
			return err
		}
		i, parts[k] = next, nil // which frees its system
	}
	return nil
}

func (w *walk) leaf(r *region) (kernel.Theorem, error) {
	theorem, pieces, err := closeLeaf(r)
	for _, piece := range pieces {
		if err == nil && w.Leaf != nil {
			err = w.Leaf(piece.obligation())
		}
	}
	return theorem, err
}
