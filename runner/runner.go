// Package runner spreads a problem's tasks over workers, into a run folder.
package runner

import (
	"context"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"proofmap/backends"
	"proofmap/cells"
	"proofmap/query"
	"proofmap/results"
)

// A Pool runs work on every core that it has.
type Pool struct {
	// Cores are shared with the back ends. Each worker holds one until the tasks
	// run out, and then leaves it for a back end to borrow.
	Cores backends.Cores

	// Progress, if set, is called after each task, by one worker at a time.
	Progress func(done, total int)
}

// Each calls work for each of ids, until one call fails or ctx ends.
func (p Pool) Each(ctx context.Context, ids iter.Seq[cells.ID], work func(context.Context, cells.ID) error) error {
	queue := slices.Collect(ids)
	var next atomic.Int64
	var progress sync.Mutex
	done := 0
	worker := func(ctx context.Context) error {
		defer p.Cores.Release()
		for ctx.Err() == nil {
			i := int(next.Add(1)) - 1
			if i >= len(queue) {
				return nil
			}
			if err := work(ctx, queue[i]); err != nil {
				return err
			}
			if p.Progress != nil {
				progress.Lock()
				done++
				p.Progress(done, len(queue))
				progress.Unlock()
			}
		}
		return ctx.Err()
	}
	// All cores are taken first, or an early back end would borrow a worker's.
	workers := min(cap(p.Cores), len(queue))
	for range workers {
		p.Cores.Acquire()
	}
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error { return worker(ctx) })
	}
	return group.Wait()
}

// A Decider answers tasks, as a [backends.Chain] does.
type Decider interface {
	Decide(ctx context.Context, task query.Task) query.Answer
}

// Undecided returns those of ids that a run has not reached, or left unknown.
func Undecided(run *results.Run, ids iter.Seq[cells.ID]) iter.Seq[cells.ID] {
	return cells.Filter(ids, func(id cells.ID) bool { return !run.Summary(id).Decided() })
}

// Decide records an answer for each of ids that the run has yet to decide.
func (p Pool) Decide(ctx context.Context, run *results.Writer, problem query.Problem, decider Decider, ids iter.Seq[cells.ID]) error {
	return p.record(ctx, run, Undecided(run.Run, ids), func(ctx context.Context, id cells.ID) (results.Record, error) {
		answer := decider.Decide(ctx, problem.Task(id))
		if answer.Verdict == query.Unknown && ctx.Err() != nil {
			return results.Record{}, ctx.Err()
		}
		record := results.Record{Cell: id}
		var err error
		if answer.Verdict == query.Unknown && run.Summary(id).Refined {
			record, err = run.Record(id) // its sub-cells still say more than the answer does
		}
		record.Outcome = results.OutcomeOf(answer)
		return record, err
	})
}

// record stores what work returns for each of ids. Progress counts a task only
// once its record is written.
func (p Pool) record(ctx context.Context, run *results.Writer, ids iter.Seq[cells.ID], work func(context.Context, cells.ID) (results.Record, error)) error {
	if progress := p.Progress; progress != nil {
		written := 0
		p.Progress = func(done, total int) {
			if done == total {
				_ = run.Flush() // a failure is reported below
			}
			written = max(written, done-run.Waiting())
			progress(written, total)
		}
	}
	err := p.Each(ctx, ids, func(ctx context.Context, id cells.ID) error {
		record, err := work(ctx, id)
		if err != nil {
			return err
		}
		return run.Append(record)
	})
	if errFlush := run.Flush(); errFlush != nil {
		return errFlush
	}
	return err
}
