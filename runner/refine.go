package runner

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"proofmap/cells"
	"proofmap/query"
	"proofmap/results"
)

// A Refinement splits violated and unknown cells, to find the edge of the
// region where the property fails.
//
// One level halves each of the grid's cut axes in turn, and decides both halves
// after each cut. A half that holds its parent's counterexample needs no work,
// so most cuts cost one task.
type Refinement struct {
	grid     *cells.Grid
	halvings int
}

// NewRefinement prepares to split cells up to levels times.
func NewRefinement(grid *cells.Grid, levels int) (Refinement, error) {
	switch axes := len(grid.CutAxes()); {
	case levels < 0:
		return Refinement{}, fmt.Errorf("--refine %d is negative", levels)
	case levels > 0 && axes == 0:
		return Refinement{}, fmt.Errorf("--refine %d needs a variable with a range to split", levels)
	case levels > 0 && levels > cells.MaxHalvings/axes:
		return Refinement{}, fmt.Errorf("--refine %d is past the limit of %d sub-cells in a cell: with %d variables to split, the most is %d",
			levels, 1<<cells.MaxHalvings, axes, cells.MaxHalvings/axes)
	default:
		return Refinement{grid, levels * axes}, nil
	}
}

func unsettled(verdict query.Verdict) bool {
	return verdict == query.Unknown || verdict == query.Violated
}

// Due reports whether a cell that has been run has sub-cells left to split or
// retry. A record that can't be read is due, so that its error comes to light.
func (r Refinement) Due(run *results.Run, id cells.ID) bool {
	s := run.Summary(id)
	if r.halvings == 0 || !s.Done || !unsettled(s.Verdict) {
		return false
	}
	if !s.Refined {
		return true
	}
	record, err := run.Record(id)
	return err != nil || slices.ContainsFunc(record.Parts, func(part results.Part) bool {
		return part.Verdict == query.Unknown || (part.Verdict == query.Violated && len(part.Path) < r.halvings)
	})
}

// Refine records the sub-cells of each of ids that is due.
func (p Pool) Refine(ctx context.Context, run *results.Writer, r Refinement, q *query.Query, decider Decider, ids iter.Seq[cells.ID]) error {
	due := cells.Filter(ids, func(id cells.ID) bool { return r.Due(run.Run, id) })
	return p.record(ctx, run, due, func(ctx context.Context, id cells.ID) (results.Record, error) {
		record, err := run.Record(id)
		if err != nil {
			return record, err
		}
		start, earlier := time.Now(), record.Parts
		if earlier == nil {
			earlier = []results.Part{{Outcome: record.Outcome}}
		} else if err := r.grid.Covers(record.Paths()); err != nil {
			return record, fmt.Errorf("%s: cell %d: %w", run.Path(results.JournalFile), id, err)
		}
		s := splitter{Refinement: r, query: q, decider: decider, cell: id}
		for _, part := range earlier {
			if part.Verdict == query.Unknown && len(part.Path) >= r.halvings {
				part = s.decide(ctx, part.Path, nil)
			}
			s.split(ctx, part)
		}
		if len(s.parts) == 1 {
			return record, ctx.Err() // it was interrupted before the first cut
		}
		record.Parts = s.parts
		record.RefineSeconds += time.Since(start).Seconds()
		conclude(&record)
		return record, nil
	})
}

// A splitter collects the sub-cells of one cell.
type splitter struct {
	Refinement
	query   *query.Query
	decider Decider
	cell    cells.ID
	parts   []results.Part
}

func (s *splitter) split(ctx context.Context, part results.Part) {
	if unsettled(part.Verdict) && len(part.Path) < s.halvings && ctx.Err() == nil {
		lower, upper := s.decide(ctx, part.Path+"0", part.Witness), s.decide(ctx, part.Path+"1", part.Witness)
		if ctx.Err() == nil {
			s.split(ctx, lower)
			s.split(ctx, upper)
			return
		}
	}
	s.parts = append(s.parts, part)
}

func (s *splitter) decide(ctx context.Context, path cells.Path, counterexample results.Point) results.Part {
	box := s.grid.SubBox(s.cell, path)
	if box.Contains(cells.Point(counterexample)) {
		return results.Part{Path: path, Outcome: results.Outcome{Verdict: query.Violated, Witness: counterexample}}
	}
	answer := s.decider.Decide(ctx, query.Task{ID: s.cell, Box: box, Query: s.query})
	return results.Part{Path: path, Outcome: results.OutcomeOf(answer)}
}

// conclude gives an unknown cell the verdict that its parts imply.
func conclude(record *results.Record) {
	if record.Verdict != query.Unknown {
		return
	}
	for _, verdict := range []query.Verdict{query.Violated, query.Unknown, query.Proved, query.Excluded} {
		i := slices.IndexFunc(record.Parts, func(part results.Part) bool { return part.Verdict == verdict })
		if i < 0 {
			continue
		}
		if verdict != query.Unknown {
			part := record.Parts[i].Answer()
			record.Verdict, record.Reason, record.Witness = verdict, "", record.Parts[i].Witness
			record.Attempts = append(record.Attempts, query.Attempt{Backend: part.Backend()})
		}
		return
	}
}
