package vnntool

import (
	"context"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"proofmap/backends"
	"proofmap/backends/backendtest"
	"proofmap/backends/interval"
	"proofmap/cells"
	"proofmap/inputs"
	"proofmap/nn/modelfile"
	"proofmap/query"
	"proofmap/smtlib/vnnlib"
)

const verifierArgument = "act-as-verifier"

// TestMain lets the test binary stand in for another verifier.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != verifierArgument {
		os.Exit(m.Run())
	}
	if err := verify(os.Args[2], os.Args[3]); err != nil {
		fmt.Println("error:", err)
	}
}

func verify(network, property string) error {
	files := inputs.Open("")
	model, err := modelfile.Load(files, network, nil)
	if err != nil {
		return err
	}
	problem, err := vnnlib.Load(files, model, property)
	if err != nil {
		return err
	}
	word, chain := "unsat", backends.Chain{Backends: []backends.Backend{interval.New(nil)}, Timeout: time.Second}
	for id := range cells.All(problem.Len()) {
		switch answer := chain.Decide(context.Background(), problem.Task(id)); answer.Verdict {
		case query.Violated:
			fmt.Println("sat")
			x, y := problem.Assignment(answer.Witness)
			return vnnlib.WriteWitness(os.Stdout, x, y)
		case query.Unknown:
			word = "unknown"
		}
	}
	fmt.Println(word)
	return nil
}

func TestConformance(t *testing.T) {
	tool, err := New("peer", []string{os.Args[0], verifierArgument}, 0)
	if err != nil {
		t.Fatal(err)
	}
	backendtest.Run(t, tool, backendtest.Options{Smooth: true, Nonlinear: true})
}

func TestReadResult(t *testing.T) {
	point := map[string]float64{"X_0": -0.5, "X_1": 1e-3}
	for text, want := range map[string]Result{
		"unsat\n":                            {Claim: query.Proved},
		"\ufeffHolds\r\n":                    {Claim: query.Proved},
		"loading network\nunsat\ntook 3 s\n": {Claim: query.Proved},
		"violated":                           {Claim: query.Violated},
		"sat\n((X_0 -0.5)\n (X_1 1e-3)\n (Y_0 2))": {Claim: query.Violated, Inputs: point},
		"sat\n(X_0 (- 0.5))\n(X_1 0.001)\n(Y_0":    {Claim: query.Violated, Inputs: point},
		"timeout\n":                                {Reason: query.ReasonTimeout},
		"unknown\n":                                {Reason: "unknown"},
		"":                                         {Reason: "no verdict"},
		"it is not unsat\n":                        {Reason: "no verdict"},
		"unsat\nsat\n":                             {Reason: "two different answers"},
		"unsat\ntimeout\n":                         {Reason: "two different answers"},
		"Error: no such layer\nunsat\n":            {Reason: "no such layer"},
		"unsat\nerror_exit_code_1\n":               {Reason: "error_exit_code_1"},
	} {
		got := ReadResult([]byte(text))
		if got.Claim != want.Claim || !strings.Contains(got.Reason, want.Reason) || !maps.Equal(got.Inputs, want.Inputs) {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

func TestSatCountsOnlyOnceConfirmed(t *testing.T) {
	for seed := range uint64(10) {
		task, verdict := backendtest.RandomTask(seed, false)
		for _, text := range []string{"violated", "sat\n((X_0 0) (X_1 1e400))"} {
			answer := ReadResult([]byte(text)).Answer(t.Context(), task)
			if answer.Verdict != query.Unknown && (verdict != query.Violated || backends.Confirm(task, answer.Witness) != nil) {
				t.Errorf("seed %d: %q gave %v for a task that is %v", seed, text, answer.Verdict, verdict)
			}
		}
	}
}

func FuzzReadResult(f *testing.F) {
	f.Add([]byte("sat\n((X_0 -0.5)\n (X_1 (/ 1 3)))"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if r := ReadResult(text); r.Claim == query.Unknown && r.Reason == "" {
			t.Error("unknown, with no reason")
		}
	})
}
