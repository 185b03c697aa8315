package reluplex

import (
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"proofmap/backends/smt"
	"proofmap/nn/nntest"
)

func TestAgreesWithZ3(t *testing.T) {
	solver, err := smt.Find("z3", nil)
	if err != nil {
		t.Skip("needs z3")
	}
	solver.Memory = 2 << 30
	z3 := &smt.Backend{Solver: solver, Encoding: smt.Plain}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	for seed := range 30 {
		rng := rand.New(rand.NewPCG(4, uint64(seed)))
		g, y := nntest.Graph(rng, nntest.Options{Inputs: 3, Outputs: 1, Width: 3, Depth: 2})
		task := nearPeak(rng, g, y, 0.01)
		if got, want := decide(t, New(nil), task), z3.Decide(ctx, task); got.Verdict != want.Verdict {
			t.Errorf("task %d is %v, and Z3 says %v %s", seed, got.Verdict, want.Verdict, want.Reason)
		}
	}
}
