// Package interval is the default back end: branch and bound on the inputs,
// with the symbolic bounds of package bounds.
//
// A box is closed once bounds refute the violation condition in it (examine.go,
// clause.go, close.go). Otherwise its worst corner is tried as a counterexample, and it is
// split across the input most to blame. The tree of splits is the certificate
// (job.go).
package interval

import (
	"context"

	"proofmap/backends"
	"proofmap/cells"
	"proofmap/query"
)

type backend struct{ cores backends.Cores }

// New returns the back end. On a hard task it borrows any spare cores.
func New(cores backends.Cores) backends.Backend { return backend{cores} }

func (backend) Name() string { return "interval" }

func (b backend) Decide(ctx context.Context, task query.Task) query.Answer {
	s := newSearch(ctx, task, b.cores)
	s.run()
	switch {
	case s.witness != nil:
		return query.Answer{Verdict: query.Violated, Witness: s.witness}
	case len(s.queue) > 0 && ctx.Err() != nil:
		return backends.Stopped(ctx)
	case s.reason != "":
		return query.Undecided(s.reason)
	}
	return query.Answer{Verdict: query.Proved, Proof: s.root.certificate()}
}

// found ends the search with a counterexample.
func (s *search) found(witness cells.Point) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.ended.Swap(true) {
		s.witness = witness
	}
}
