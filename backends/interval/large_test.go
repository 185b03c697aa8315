package interval

import (
	"bytes"
	"math/big"
	"slices"
	"testing"

	"proofmap/backends"
	"proofmap/backends/backendtest"
	"proofmap/backends/internal/tree"
	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/query"
)

func checked(t *testing.T, task query.Task, answer query.Answer) certificate.Proof {
	t.Helper()
	if answer.Verdict != query.Proved {
		t.Fatalf("got %v: %s", answer.Verdict, answer.Reason)
	} else if err := certificate.Check(t.Context(), task, answer.Proof); err != nil {
		t.Fatal(err)
	}
	steps, _ := certificate.Decode(answer.Proof)
	return steps
}

func TestAShearMakesAShorterProof(t *testing.T) {
	task := backendtest.Slanted(0, false, 0.35)
	answer := New(nil).Decide(t.Context(), task)
	sheared, plain := checked(t, task, answer), checked(t, task, newSearch(task, nil).run(t.Context()))
	if sheared[0].Shear == nil || 2*len(sheared) > len(plain) {
		t.Errorf("the proof has %d steps with the shear %v, and %d without", len(sheared), sheared[0].Shear, len(plain))
	}
	// The sheared boxes reach past the task's, but prove nothing there.
	task.Box = slices.Clone(task.Box)
	task.Box[0] = cells.Interval{Lo: task.Box[0].Lo, Hi: big.NewRat(2, 1)}
	if certificate.Check(t.Context(), task, answer.Proof) == nil {
		t.Error("the proof holds for a box in which the claim is false")
	}
}

func TestBatchesProveAConvolutionalNetworkAlikeOnAnyCores(t *testing.T) {
	task := backendtest.Slanted(2, true, 0.01)
	alone, shared := New(nil).Decide(t.Context(), task), New(backends.NewCores(3)).Decide(t.Context(), task)
	if steps := checked(t, task, alone); !steps[0].Sharp || steps[0].Shear == nil || !bytes.Equal(alone.Proof, shared.Proof) {
		t.Errorf("the first step is %+v, and the proofs have %d and %d bytes", steps[0], len(alone.Proof), len(shared.Proof))
	}
}

func TestANarrowViolationIsFoundInTheOldCoordinates(t *testing.T) {
	for _, task := range []query.Task{backendtest.Slanted(0, false, -0.001), backendtest.Slanted(2, true, -0.001)} {
		if answer := New(nil).Decide(t.Context(), task); answer.Verdict != query.Violated || certificate.CheckWitness(task, answer.Witness) != nil {
			t.Errorf("got %v at %v", answer.Verdict, answer.Witness)
		}
	}
}

func TestAScaleSparesTheWideBoxesTheirBounds(t *testing.T) {
	task := backendtest.Slanted(1, true, 0.2)
	s := newSearch(task, nil)
	tree.New(t.Context(), nil, s.whole, 1).Run(func(job *tree.Job[region]) {
		w := s.plan.workers.Get().(*worker)
		w.search, w.job, w.bounder, w.power = s, job, s.program.Borrow(), firstPower
		s.whole.scale = w.calibrate(job.Next())
	})
	if _, levels := s.whole.scale.above(s.whole.box); levels < 3 {
		t.Fatalf("the leaves are only %g levels down", levels)
	}
	// With a limit that no form meets, each box is tried, halved and at last bounded anyway.
	for _, entries := range []int{s.whole.scale.entries, 1} {
		s.whole.scale = &scale{s.whole.scale.radii, entries, 2}
		if steps := checked(t, task, s.run(t.Context())); steps[0].Sharp {
			t.Errorf("with %d entries, the whole box was bounded", entries)
		}
	}
}
