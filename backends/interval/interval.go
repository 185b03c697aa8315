// Package interval is branch and bound on the inputs,
// with the symbolic bounds of package bounds.
//
// A box is closed once bounds refute the violation condition in it (examine.go,
// clause.go, minimax.go, close.go). Otherwise its worst corner is tried as a
// counterexample (probe.go), and it is split across the input most to blame
// (split.go). A long search may start again in better coordinates (shear.go). On a large
// convolutional network it foresees how small its leaves are (forecast.go, scale.go), and
// bounds them in batches (batch.go). The same search finds a value's range (range.go).
package interval

import (
	"context"

	"proofmap/backends"
	"proofmap/backends/internal/shear"
	"proofmap/query"
)

type backend struct{ cores backends.Cores }

// New returns the back end. On a hard task it borrows any spare cores.
func New(cores backends.Cores) backends.Backend { return backend{cores} }

func (backend) Name() string { return "interval" }

func (b backend) Decide(ctx context.Context, task query.Task) query.Answer {
	if ctx.Err() != nil {
		return backends.Stopped(ctx)
	}
	s := newSearch(task, b.cores)
	s.mayShear = shear.Suits(task)
	answer := s.run(ctx)
	if s.better == nil || answer.Verdict != query.Unknown {
		return answer
	}
	sheared := newSearch(s.better.Task, b.cores)
	sheared.sheared, sheared.leafRadii = s.better, s.leafRadii
	// A tie on a face of the box is beyond the new coordinates, but not always the old.
	if answer = sheared.run(ctx); answer.Verdict == query.Unknown && ctx.Err() == nil {
		return newSearch(task, b.cores).run(ctx)
	}
	return s.better.Answer(answer)
}
