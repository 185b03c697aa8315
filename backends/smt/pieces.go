package smt

import (
	"context"
	"math/big"
	"slices"

	"proofmap/backends"
	"proofmap/cells"
	"proofmap/encoder"
	"proofmap/query"
)

// Limits on the pieces of one task, each of which is a whole script: their
// number, and their neurons in all.
const (
	maxPieces       = 512
	maxPieceNeurons = 1 << 18
)

// Pieces cuts a task's box so that a solver can decide the task offline, from one
// script for each piece. If the property holds, each should be unsat. If it
// fails, the first should hold only counterexamples, and the second is the whole
// box. The result is repeatable.
func (f Format) Pieces(ctx context.Context, task query.Task) []cells.Box {
	if !f.splits(task) {
		return []cells.Box{task.Box}
	}
	limit := min(maxPieces, maxPieceNeurons/max(encoder.Neurons(task.Query), 1))
	var done []cells.Box
	open := []piece{{box: task.Box}}
	for ; len(open) > 0 && len(done)+len(open) < limit && ctx.Err() == nil; open = open[1:] {
		part := within(task, open[0].box)
		var halves []piece
		if f.survey(ctx, task, &open[0]); open[0].forecast(ctx, task) != query.False {
			if witness, found := backends.Witness(part, part.Box.Centre().Floats()); found {
				return []cells.Box{f.isolate(ctx, task, witness), task.Box}
			}
			halves = halve(ctx, task, open[0])
		}
		if open = append(open, halves...); halves == nil {
			done = append(done, part.Box)
		}
	}
	for _, p := range open {
		done = append(done, p.box)
	}
	return done
}

// isolate shrinks a task's box around a counterexample, until it holds nothing else.
func (f Format) isolate(ctx context.Context, task query.Task, witness cells.Point) cells.Box {
	const shrinkings = 12 // by 8 each time, which ends near the spacing of float32
	toward := func(end, x *big.Rat) *big.Rat {
		step := new(big.Rat).Sub(end, x)
		return step.Add(x, step.Mul(step, big.NewRat(1, 8)))
	}
	task.Box = slices.Clone(task.Box)
	for range shrinkings {
		for i, side := range task.Box {
			task.Box[i] = cells.Interval{Lo: toward(side.Lo, witness[i]), Hi: toward(side.Hi, witness[i])}
		}
		if ctx.Err() != nil || encoder.Forecast(ctx, task, f.factsOf(ctx, task)) == query.True {
			break
		}
	}
	return task.Box
}

// Covers reports whether pieces fill a box as those of [Format.Pieces] do. They
// lie within it, and either one is the box, or they meet only at their faces and
// have its volume.
func Covers(box cells.Box, pieces []cells.Box) bool {
	if len(pieces) > maxPieces {
		return false
	}
	filled, overlap, whole := new(big.Rat), false, big.NewRat(1, 1)
	found := false
	for n, p := range pieces {
		if !slices.EqualFunc(box, p, func(outer, inner cells.Interval) bool {
			return outer.Contains(inner.Lo) && outer.Contains(inner.Hi) && inner.Lo.Cmp(inner.Hi) <= 0
		}) {
			return false
		}
		share, others := big.NewRat(1, 1), slices.Clone(pieces[:n])
		for i, side := range box {
			if !side.IsPoint() {
				share.Quo(share.Mul(share, p[i].Width()), side.Width())
				others = slices.DeleteFunc(others, func(o cells.Box) bool { return o[i].Hi.Cmp(p[i].Lo) <= 0 || p[i].Hi.Cmp(o[i].Lo) <= 0 })
			}
		}
		filled.Add(filled, share)
		found, overlap = found || share.Cmp(whole) == 0, overlap || len(others) > 0
	}
	return found || (!overlap && filled.Cmp(whole) == 0)
}
