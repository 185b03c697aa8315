package smt

import (
	"context"
	"slices"

	"proofmap/backends"
	"proofmap/cells"
	"proofmap/encoder"
	"proofmap/query"
)

const (
	// maxDepth limits the halvings that lead to one piece. Past it a band is
	// no longer what stands between the solver and its verdict.
	maxDepth = 64
	// askEvery is how often, in halvings, the solver sees a piece that isn't
	// forecast to be unsat. It may find a counterexample there, or a proof that
	// the forecast can't, but most such calls are wasted.
	askEvery = 4
	// maxSurprises limits the halvings of a piece that should have been decided.
	// They help where fusing has cost dReal too much, but not where δ is to blame.
	maxSurprises = 4
)

// A piece is a part of a task's box.
type piece struct {
	box       cells.Box
	facts     *encoder.Facts // nil until they are found
	depth     int
	surprises int

	// Only folded facts come with these.
	blames   []float64 // each input's share of what the bands cost
	foreseen *query.Truth
}

// A search asks about the pieces of one task, depth first.
type search struct {
	backend *Backend
	format  Format
	task    query.Task
	splits  bool
	open    []piece // they hold every point that isn't proved; the next is last
}

// splits reports whether a smaller box makes a task's script tighter.
func (f Format) splits(task query.Task) bool {
	return f.For(task.Query).Encoding == Assisted && !encoder.PiecewiseLinearOver(task)
}

// run goes on until the task is decided, or a piece can't be. That piece stays
// open, for a run at another precision.
func (s *search) run(ctx context.Context, delta float64) query.Answer {
	for len(s.open) > 0 {
		if ctx.Err() != nil {
			return backends.Stopped(ctx)
		}
		last := len(s.open) - 1
		p := s.open[last]
		if s.format.Encoding == Assisted {
			s.format.survey(ctx, s.task, &p)
		}
		question := Question{within(s.task, p.box), s.format.Dialect, p.facts}
		splits := s.splits && p.depth < maxDepth
		var foreseen *query.Truth
		if splits {
			foreseen = new(p.forecast(ctx, s.task))
		}
		expected := !splits || *foreseen != query.Open
		var halves []piece
		if !expected && p.depth%askEvery != askEvery-1 {
			halves = halve(ctx, s.task, p)
		}
		if halves == nil {
			answer, reply := s.backend.ask(ctx, question, delta)
			if answer.Verdict == query.Proved {
				tally(ctx, question, foreseen)
			}
			if expected {
				p.surprises++
			}
			if splits && Spurious(answer) && p.surprises <= maxSurprises {
				halves = halve(ctx, s.task, p)
			}
			if halves == nil && answer.Verdict != query.Proved {
				return answer
			}
			if halves != nil && halves[0].box.Contains(reply.point(p.box)) {
				slices.Reverse(halves) // the half that holds the model comes next
			}
		}
		s.open = s.open[:last]
		for _, half := range halves {
			s.open = append(s.open, piece{box: half.box, facts: half.facts, depth: p.depth + 1, surprises: p.surprises})
		}
	}
	return query.Answer{Verdict: query.Proved}
}

func within(task query.Task, box cells.Box) query.Task {
	task.Box = box
	return task
}
