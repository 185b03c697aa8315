package smt

import (
	"context"
	"sync/atomic"

	"proofmap/encoder"
	"proofmap/query"
)

// A Tally counts how much of a solver's proving our own bounds had already done.
type Tally struct {
	Unsat    atomic.Int64 // the questions that the solver found unsat
	Foreseen atomic.Int64 // those of them that a forecast shows to be, with no search

	attempt atomic.Pointer[query.Attempt]
}

type tallyKey struct{}

// Attach returns a context whose questions the tally counts.
func (t *Tally) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, tallyKey{}, t)
}

// Latest returns the encoding and δ of the attempt that began last. An answer has them too,
// but work that is stopped may leave none.
func (t *Tally) Latest() (encoding string, delta float64) {
	if a := t.attempt.Load(); a != nil {
		return a.Encoding, a.Delta
	}
	return "", 0
}

func noteAttempt(ctx context.Context, a query.Attempt) {
	if t, counting := ctx.Value(tallyKey{}).(*Tally); counting {
		t.attempt.Store(&a)
	}
}

// tally counts an unsat question. Its forecast is nil if none was made.
func tally(ctx context.Context, q Question, forecast *query.Truth) {
	t, counting := ctx.Value(tallyKey{}).(*Tally)
	if !counting {
		return
	}
	if forecast == nil && q.Facts != nil {
		forecast = new(encoder.Forecast(ctx, q.Task, q.Facts))
	}
	if t.Unsat.Add(1); forecast != nil && *forecast == query.False {
		t.Foreseen.Add(1)
	}
}
