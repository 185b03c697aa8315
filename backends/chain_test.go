package backends_test

import (
	"context"
	"math/big"
	"strings"
	"testing"

	"proofmap/backends"
	"proofmap/cells"
	"proofmap/nn"
	"proofmap/query"
)

// A parrot gives the same answer to every task, or only to those with a premise.
type parrot struct {
	name     string
	answer   query.Answer
	mainOnly bool
}

func (p parrot) Name() string { return p.name }

func (p parrot) Decide(_ context.Context, task query.Task) query.Answer {
	if p.mainOnly && task.Query.Premise == nil {
		return query.Undecided("too hard")
	}
	return p.answer
}

// below is the task "x < limit" on [0.1, 0.7], assuming x > floor if that is given.
func below(limit float64, floor ...float64) query.Task {
	g, box := new(nn.Graph), cells.Box{{Lo: big.NewRat(1, 10), Hi: big.NewRat(7, 10)}}
	x := g.Input(1)
	var assume *query.Formula
	if floor != nil {
		assume = query.Compare(g, x, query.Greater, g.Const(floor...))
	}
	return query.Task{Box: box, Query: query.New(g, box, assume, query.Compare(g, x, query.Less, g.Const(limit)))}
}

func TestFalseCounterexamplesGoOnToTheNextBackEnd(t *testing.T) {
	for name, x := range map[string]*big.Rat{"outside the box": big.NewRat(2, 1), "no violation": big.NewRat(1, 2)} {
		liar := parrot{name: "liar", answer: query.Answer{Verdict: query.Violated, Witness: cells.Point{x}}}
		honest := parrot{name: "honest", answer: query.Answer{Verdict: query.Proved}}
		got := backends.Chain{Backends: []backends.Backend{liar, honest, liar}}.Decide(t.Context(), below(1))
		if got.Verdict != query.Proved || len(got.Attempts) != 2 || !strings.Contains(got.Attempts[0].Reason, "false") {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestNoProofCountsWithoutAPointThatMeetsTheAssumption(t *testing.T) {
	chain := backends.Chain{Backends: []backends.Backend{parrot{"p", query.Answer{Verdict: query.Proved}, true}}}
	if got := chain.Decide(t.Context(), below(1, 0.9)); got.Verdict != query.Unknown {
		t.Errorf("with no such point: got %v", got.Verdict)
	}
	task := below(1, 0.5)
	if got := chain.Decide(t.Context(), task); got.Verdict != query.Proved || backends.Confirm(task.Premise(), got.Witness) != nil {
		t.Errorf("with such a point: got %+v", got)
	}
}

func TestSampling(t *testing.T) {
	for _, c := range []struct {
		sampling backends.Sampling
		limit    float64
		want     query.Verdict
	}{
		{backends.SampleGradient, 0.69, query.Violated},
		{backends.SampleGradient, 0.71, query.Unknown},
		{backends.SampleCentre, 0.69, query.Unknown},
		{backends.SampleCentre, 0.39, query.Violated},
		{backends.SampleNone, 0, query.Unknown},
	} {
		if got := (backends.Chain{Sampling: c.sampling}).Decide(t.Context(), below(c.limit)); got.Verdict != c.want {
			t.Errorf("%v below %v: got %v, want %v", c.sampling, c.limit, got.Verdict, c.want)
		}
	}
}

func TestWitnessesAreFloat32AndLeaveTheEdge(t *testing.T) {
	task := below(0.5)
	point, ok := backends.Witness(task, []float64{0.5})
	if !ok {
		t.Fatal("no witness")
	}
	if x, exact := point[0].Float32(); !exact || x < 0.6 || !task.Box.Contains(point) {
		t.Errorf("got %v", point)
	}
}
