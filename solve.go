package proofmap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"proofmap/backends"
	"proofmap/cells"
	"proofmap/internal/runner"
	"proofmap/nn"
	"proofmap/nn/eval"
	"proofmap/problem"
	"proofmap/query"
	"proofmap/results"
	"proofmap/results/report"
	"proofmap/smtlib/vnnlib"
)

// SolveOptions are those of [Solve]. The timeout is for the whole query, with
// its loading.
type SolveOptions struct {
	Options
	Search

	Out       string // a folder to keep the run in, or to resume; "" to store nothing
	Normalize *bool  // for an NNet model whose header scales its values, and so needs a choice

	// Arithmetic is that in which the networks run, unless the query declares it.
	Arithmetic nn.Arithmetic

	// Replayable makes the result Sat only with a witness that replays in float32,
	// as VNN-COMP requires.
	Replayable bool
}

// A Result is the answer to a VNN-LIB query.
type Result string

// The results.
const (
	Sat     Result = "sat"   // some input meets all the assertions
	Unsat   Result = "unsat" // none does
	Unknown Result = "unknown"
	Timeout Result = "timeout"
)

// A Solution is a query's result, with what explains it.
type Solution struct {
	Result     Result
	Arithmetic nn.Arithmetic // "" if the time ran out in loading
	Boxes      int           // of inputs, which the query was split into
	Reason     string        // why it is Unknown or, after several back ends, a Timeout

	// Shortfall is nil, or says how near a proof came in one of the boxes left open.
	Shortfall *query.Shortfall

	// If it is Sat, the model's inputs, exactly, and its outputs there.
	Witness cells.Point
	Outputs []float64
	Tensors []vnnlib.Tensor // the same by variable, for a query of version 2
}

// Solve decides whether any input of a model meets all of a VNN-LIB query's assertions.
func Solve(ctx context.Context, modelPath, queryPath string, o SolveOptions) (*Solution, error) {
	return SolveFiles(ctx, problem.QueryFiles{Query: queryPath, Models: []problem.Model{{Path: modelPath}}}, o)
}

// SolveFiles is [Solve] for a query about any number of networks.
func SolveFiles(ctx context.Context, files problem.QueryFiles, o SolveOptions) (*Solution, error) {
	files.Normalize, files.Arithmetic = cmp.Or(o.Normalize, files.Normalize), cmp.Or(o.Arithmetic, files.Arithmetic)
	deadline := time.Now().Add(o.timeout())
	loading, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	p, err := loaded(loading, files.Load)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return &Solution{Result: Timeout}, nil
	} else if err != nil {
		return nil, err
	}
	if p.Len() == 0 {
		o.notice("no input meets the query's bounds, whatever the network computes; is a range reversed?")
	}
	pool, b := runner.Pool{Cores: o.Cores()}, &boxes{Problem: p, answers: make([]*query.Answer, p.Len())}
	chain := o.Chain(pool.Cores, o.timeout())
	if o.Out != "" {
		if b.run, err = o.start(o.Out, p, backends.Versions(chain.Backends)); err != nil {
			return nil, err
		}
		defer b.run.Close()
		if err := b.recall(results.Summary.Decided); err != nil {
			return nil, err
		}
	}
	for {
		if err := b.search(ctx, pool, chain, deadline); err != nil {
			return nil, err
		}
		solution := b.solution()
		if solution.Result != Sat {
			return solution, nil
		} else if !o.Replayable || b.replay(solution) {
			solution.Tensors = p.Query.Tensors(solution.Witness, solution.Outputs)
			return solution, nil
		}
	}
}

// boxes collects the answers for a query's input boxes.
type boxes struct {
	*problem.Problem
	answers []*query.Answer // nil for a box that wasn't reached
	run     *results.Writer // nil if nothing is stored
}

// recall takes over some of the answers that the run folder holds.
func (b *boxes) recall(keep func(results.Summary) bool) error {
	for id := range b.run.Cells(keep) {
		record, err := b.run.Record(id)
		if err != nil {
			return err
		}
		if b.answers[id] = new(record.Answer()); record.Verdict == query.Violated {
			if err := backends.Confirm(b.Task(id), b.answers[id].Witness); err != nil {
				return fmt.Errorf("%s: the counterexample of box %d is false: %w", b.run.Path(results.JournalFile), id, err)
			}
		}
	}
	return nil
}

func (b *boxes) search(ctx context.Context, pool runner.Pool, chain backends.Chain, deadline time.Time) error {
	var ids []cells.ID
	result, _ := b.result()
	for id, answer := range b.answers {
		if (answer == nil || answer.Reason == query.ReasonTimeout) && result != Sat {
			ids = append(ids, cells.ID(id))
		}
	}
	err := pool.Search(ctx, b, ids, chain, deadline, func(id cells.ID, answer query.Answer) (err error) {
		if b.run != nil {
			err = b.run.Append(results.Record{Cell: id, Outcome: results.OutcomeOf(answer)})
		}
		answer.Proof, b.answers[id] = nil, &answer
		return err
	})
	if b.run == nil {
		return err
	}
	return cmp.Or(b.run.Flush(), report.WriteTasks(b.run.Run, results.LayoutOf(b.Problem)), b.run.Sync(), err)
}

// result also returns the answer that explains it, if any.
func (b *boxes) result() (result Result, cause *query.Answer) {
	result = Unsat
	for _, answer := range b.answers {
		switch {
		case answer == nil || answer.Reason == query.ReasonTimeout:
			result, cause = Timeout, cmp.Or(answer, cause)
		case answer.Verdict == query.Violated:
			return Sat, answer
		case answer.Verdict == query.Unknown && result == Unsat:
			result, cause = Unknown, answer
		}
	}
	return result, cause
}

func (b *boxes) solution() *Solution {
	result, cause := b.result()
	s := &Solution{Result: result, Arithmetic: b.Arithmetic(), Boxes: b.Len()}
	if result == Sat {
		s.Witness, s.Outputs = b.Query.Assignment(cause.Witness, eval.At)
	} else if cause != nil {
		if s.Reason, s.Shortfall = cause.Reasons(), cause.Shortfall(); s.Reason == query.ReasonTimeout {
			s.Reason = ""
		}
	}
	return s
}

// replay gives a solution the first counterexample that replays in float32. It
// makes the boxes of those before it unknown, so that a search goes on past them.
func (b *boxes) replay(s *Solution) (found bool) {
	for id, answer := range b.answers {
		if answer == nil || answer.Verdict != query.Violated {
			continue
		}
		if s.Witness, s.Outputs, found = b.Query.Replay(cells.ID(id), answer.Witness); found {
			return true
		}
		b.answers[id] = new(query.Undecided(vnnlib.ReasonNoReplay))
	}
	return false
}
