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
// fails, one should hold only counterexamples. The order is repeatable.
func (f Format) Pieces(ctx context.Context, task query.Task) []cells.Box {
	if !f.splits(task.Query) {
		return []cells.Box{task.Box}
	}
	g := gaugeOf(task.Query)
	limit := min(maxPieces, maxPieceNeurons/max(encoder.Neurons(task.Query), 1))
	var done []cells.Box
	open := []cells.Box{task.Box}
	for ; len(open) > 0 && len(done)+len(open) < limit && ctx.Err() == nil; open = open[1:] {
		part := within(task, open[0])
		var halves []cells.Box
		if encoder.Forecast(part, g.facts(part.Box)) != query.False {
			if witness, found := backends.Witness(part, part.Box.Centre().Floats()); found {
				return g.isolate(ctx, task, witness, min(limit, maxDepth))
			}
			halves = g.halve(part.Box, task.Box)
		}
		if open = append(open, halves...); halves == nil {
			done = append(done, part.Box)
		}
	}
	return append(done, open...)
}

// isolate halves a task's box towards a counterexample, until the first piece
// holds nothing else.
func (g *gauge) isolate(ctx context.Context, task query.Task, witness cells.Point, limit int) []cells.Box {
	pieces := []cells.Box{task.Box}
	for len(pieces) < limit && ctx.Err() == nil && encoder.Forecast(within(task, pieces[0]), g.facts(pieces[0])) != query.True {
		halves := g.halve(pieces[0], task.Box)
		if halves == nil {
			break
		}
		if !halves[0].Contains(witness) {
			slices.Reverse(halves)
		}
		pieces = append(halves, pieces[1:]...)
	}
	return pieces
}

// Covers reports whether pieces fill a box as those of [Format.Pieces] do: they
// lie within it, meet only at their faces, and have its volume.
func Covers(box cells.Box, pieces []cells.Box) bool {
	if len(pieces) > maxPieces {
		return false
	}
	filled := new(big.Rat)
	for n, p := range pieces {
		if !slices.EqualFunc(box, p, func(outer, inner cells.Interval) bool {
			return outer.Contains(inner.Lo) && outer.Contains(inner.Hi) && inner.Lo.Cmp(inner.Hi) <= 0
		}) {
			return false
		}
		share, others := big.NewRat(1, 1), slices.Clone(pieces[:n])
		for i, side := range box {
			if !side.IsPoint() {
				share.Quo(share.Mul(share, width(p[i])), width(side))
				others = slices.DeleteFunc(others, func(o cells.Box) bool { return o[i].Hi.Cmp(p[i].Lo) <= 0 || p[i].Hi.Cmp(o[i].Lo) <= 0 })
			}
		}
		if filled.Add(filled, share); len(others) > 0 {
			return false
		}
	}
	return filled.Cmp(big.NewRat(1, 1)) == 0
}
