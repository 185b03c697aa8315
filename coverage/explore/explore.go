// Package explore searches for inputs on which models disagree, by the joint
// gradient method of DeepXplore (Pei, Cao, Yang and Jana, 2017).
//
// From a seed on which all models give class c, it chooses a model j and ascends
//
//	Σ_{k≠j} F_k(x)[c] − λ1·F_j(x)[c] + λ2·Σ_k n_k(x)
//
// where F is the output before softmax, and n_k a neuron of model k that is not
// covered yet. For regressors, c is the output on which they differ most. A
// constraint turns the gradient into a step that leaves the seed recognisable.
// When an ascent is stuck it starts again, with the next j and other neurons.
//
// Models only ever see images of 8 bits a value, so a finding holds as saved.
package explore

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"proofmap/coverage"
	"proofmap/coverage/feed"
	"proofmap/nn"
)

// Options are the settings of a search.
type Options struct {
	Judge      coverage.Judge
	Constraint Constraint // on images; scenes move within their spec
	Limit      int        // how many seeds to take; 0 for all
	Steps      int        // the most images to try for each seed
	Step       float64    // a step's size, as a share of a pixel's or variable's range; 0 for the default
	Random     bool       // try random changes, and ignore the gradient

	Lambda1, Lambda2 float64 // Lambda1 is 0 for the default
	Threshold        float64 // above which a neuron is covered

	MaxLight float64     // how far Light may move, as a share of the pixel range
	MaxDark  float64     // the share of an image's light that Blackout may take
	Patch    image.Point // the size of a rectangle; zero for the default

	Seed uint64
}

func (o *Options) check() error {
	share := func(x float64) bool { return 0 <= x && x <= 1 }
	switch {
	case o.Limit < 0 || o.Steps < 1:
		return errors.New("there must be at least one seed and one step")
	case !share(o.Step) || !share(o.MaxLight) || !share(o.MaxDark):
		return errors.New("a step, and the limits on light and darkness, are shares from 0 to 1")
	case !(min(o.Lambda1, o.Lambda2) >= 0 && o.Lambda1+o.Lambda2 < math.Inf(1)):
		return errors.New("lambda1 and lambda2 must be numbers, at least 0")
	}
	return nil
}

// A Finding is an input on which the models disagree, and the seed that it was
// made from, on which they agree.
type Finding struct {
	Seed, Found          feed.Item
	Change               string
	Steps                int
	SeedAnswers, Answers [][]float64 // by model, as [coverage.Judge.Answer] gives them
}

// A Summary counts what a search did.
type Summary struct {
	Seeds    int
	Already  []int // the seeds on which the models disagreed from the start
	Found    int
	Steps    int              // changed images that were tried
	Coverage []coverage.Share // each model's neuron coverage by the seeds and findings
}

// defaultLambda1 balances one regressor against the others. A classifier must
// outweigh them: their scores share most of its gradient, and would pull its
// score up with theirs.
func defaultLambda1(j coverage.Judge, models int) float64 {
	if j.Regress {
		return float64(models - 1)
	}
	return float64(4 * (models - 1))
}

// Match refuses two models that can't be compared.
func Match(first, second *coverage.Network) error {
	a, b := first.Input.Squeezed(), second.Input.Squeezed()
	flatGrey := a.Size() == b.Size() && min(len(a), len(b)) <= 1 && max(len(a), len(b)) <= 2
	if !flatGrey && !slices.Equal(a, b) {
		return fmt.Errorf("their inputs have shapes %v and %v", first.Input, second.Input)
	}
	if first.Output.Size() != second.Output.Size() {
		return fmt.Errorf("their outputs have shapes %v and %v", first.Output, second.Output)
	}
	return nil
}

// Input returns the input shape, of models that match, that says most.
func Input(networks []*coverage.Network) nn.Shape {
	return slices.MaxFunc(networks, func(a, b *coverage.Network) int { return len(a.Input.Squeezed()) - len(b.Input.Squeezed()) }).Input
}
