// Package crown is the back end for large networks and many inputs, after
// α,β-CROWN (Xu and others, 2021; Wang and others, 2021).
//
// It bounds each neuron once, by backward passes through the network's own layers.
// Then it splits the cases of the violation, and neurons (search.go, examine.go),
// and inputs where they are few (boxes.go). Each region's bound is a dual of its linear program, raised by
// gradient steps from its parent's, and many regions share each sweep over the weights.
package crown

import (
	"context"

	"proofmap/backends"
	"proofmap/backends/internal/shear"
	"proofmap/bounds"
	"proofmap/query"
)

type backend struct {
	cores    backends.Cores
	within   bool        // it bounds each box within the query's constraints
	sheared  *shear.Task // nil unless the task is in new coordinates
	mayShear bool        // it has yet to look for such
}

// New returns the back end. It borrows any spare cores.
func New(cores backends.Cores) backends.Backend { return backend{cores: cores} }

func (backend) Name() string { return "crown" }

const (
	// rangeSteps optimise the slopes behind each range. More gain little.
	rangeSteps = 5
	// They cost about as much as a region for every so many unstable ReLUs.
	neuronsPerRegion = 8
)

// Decide searches first with the ranges of the default slopes. Optimised ones make a
// far smaller tree, so it starts again with those once it has spent what they cost.
func (b backend) Decide(ctx context.Context, task query.Task) query.Answer {
	if bounds.ConstraintsOf(task.Query) != nil {
		if answer := b.decideWithin(ctx, task); answer.Verdict != query.Unknown || ctx.Err() != nil {
			return answer
		}
	}
	if halvesInputs(task) {
		b.mayShear = shear.Suits(task)
		return b.splitInputs(ctx, task)
	}
	first := b.search(ctx, task, 0)
	if first.Reason != outOfRegions && first.Reason != nothingToSplit {
		return first
	}
	answer := b.search(ctx, task, rangeSteps)
	if answer.Verdict == query.Unknown && answer.Progress == nil {
		answer.Progress = first.Progress
	}
	return answer
}

func (b backend) search(ctx context.Context, task query.Task, steps int) query.Answer {
	network, err := bounds.NewNetwork(ctx, task.Query, task.Box.Ranges(), nil, steps, b.cores)
	if ctx.Err() != nil {
		return backends.Stopped(ctx)
	} else if err != nil {
		return query.Undecided(err.Error())
	}
	s := newSearch(task, network, b.cores)
	if steps == 0 && network.Unstable() > 0 {
		s.regions = 2*len(task.Query.Violation) + network.Unstable()/neuronsPerRegion
	}
	return s.run(ctx)
}
