// Package smt decides tasks with SMT solvers that run as child processes.
//
// A [Format] turns a task into a [Question], which is one script, and a solver's
// [Reply] turns into an answer. A [Backend] does both around a [Solver]. The
// solver gives every verdict: its unsat is recorded as its word, with no proof,
// and its model counts once it is confirmed.
package smt

import (
	"context"
	"io"
	"time"

	"proofmap/backends"
	"proofmap/encoder"
	"proofmap/query"
	"proofmap/smtlib"
)

// DefaultDeltas returns the precisions that dReal tries unless it is told others.
func DefaultDeltas() []float64 { return []float64{1e-3, 1e-5} }

// A Backend decides tasks with a solver.
type Backend struct {
	Solver   Solver
	Encoding Encoding
	Deltas   []float64 // for dReal's dialect; empty for the default
}

// Name implements [backends.Backend].
func (b *Backend) Name() string { return b.Solver.Name }

// Version returns the solver's version.
func (b *Backend) Version() string { return b.Solver.Version }

// Decide implements [backends.Backend].
func (b *Backend) Decide(ctx context.Context, task query.Task) query.Answer {
	format := b.Format(task.Query)
	s := &search{backend: b, format: format, task: task, splits: format.splits(task), open: []piece{{box: task.Box}}}
	return b.eachDelta(ctx, format.Encoding, func(delta float64) query.Answer {
		if err := format.Check(task.Query); err != nil {
			return query.Undecided(err.Error())
		}
		return s.run(ctx, delta)
	})
}

// maxPlainNeurons is the largest network that dReal gets in the plain encoding
// by default. It takes seconds at this size, and never ends on the lane example.
const maxPlainNeurons = 32

// Format returns the way in which the back end writes a query.
func (b *Backend) Format(q *query.Query) Format {
	if b.Solver.Dialect == encoder.DReal && b.Encoding == Auto && encoder.Neurons(q) > maxPlainNeurons {
		return Format{encoder.DReal, Assisted}
	}
	return Format{b.Solver.Dialect, b.Encoding}.For(q)
}

// Ask puts one question to the solver, without splitting its box.
func (b *Backend) Ask(ctx context.Context, question Question) query.Answer {
	return b.eachDelta(ctx, question.encoding(), func(delta float64) query.Answer {
		answer, _ := b.ask(ctx, question, delta)
		return answer
	})
}

// eachDelta makes an attempt, and for dReal another at each next precision while
// the answer is an unconfirmed delta-sat.
func (b *Backend) eachDelta(ctx context.Context, encoding Encoding, attempt func(delta float64) query.Answer) query.Answer {
	deltas := b.Deltas
	if b.Solver.Dialect != encoder.DReal {
		deltas = []float64{0}
	} else if len(deltas) == 0 {
		deltas = DefaultDeltas()
	}
	var answer query.Answer
	var attempts []query.Attempt
	for _, delta := range deltas {
		a, start := query.Attempt{Backend: b.Name(), Encoding: encoding.String(), Delta: delta}, time.Now()
		noteAttempt(ctx, a)
		answer = attempt(delta)
		a.Seconds, a.Reason = time.Since(start).Seconds(), answer.Reason
		attempts = append(attempts, a)
		if answer.Reason != ReasonDeltaSat {
			break
		}
	}
	answer.Attempts = attempts
	return answer
}

func (b *Backend) ask(ctx context.Context, question Question, delta float64) (query.Answer, Reply) {
	reply, err := b.Solver.run(ctx, delta, func(w io.Writer) error {
		return encoder.Encode(ctx, smtlib.NewPrinter(w), question.Task, question.Dialect, question.Facts)
	})
	switch {
	case ctx.Err() != nil:
		return backends.Stopped(ctx), reply
	case err != nil:
		return query.Undecided(err.Error()), reply
	}
	return reply.Answer(question.Task), reply
}

// Spurious reports whether an answer is unknown only because the solver's model
// is no real counterexample, so that a smaller box may succeed.
func Spurious(answer query.Answer) bool {
	return answer.Reason == ReasonSpurious || answer.Reason == ReasonDeltaSat
}
