package vnntool

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/big"
	"os"
	"strings"
	"testing"
	"time"

	"proofmap/backends"
	"proofmap/backends/backendtest"
	"proofmap/backends/interval"
	"proofmap/cells"
	"proofmap/inputs"
	"proofmap/nn"
	"proofmap/nn/modelfile"
	"proofmap/nn/nntest"
	"proofmap/query"
	"proofmap/smtlib/vnnlib"
	"proofmap/spec"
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
			x, y := problem.Assignment(answer.Witness, nn.Evaluate)
			return vnnlib.WriteWitness(os.Stdout, x, y)
		case query.Unknown:
			word = "unknown"
		}
	}
	fmt.Println(word)
	return nil
}

func peer(t *testing.T) *Tool {
	tool, err := New("peer", []string{os.Args[0], verifierArgument}, 0)
	if err != nil {
		t.Fatal(err)
	}
	return tool
}

// credulous takes unsat of a rounded network for a proof. The suite's margins
// allow that, and so it tests the files of those networks too.
type credulous struct{ *Tool }

func (c credulous) Decide(ctx context.Context, task query.Task) query.Answer {
	if answer := c.Tool.Decide(ctx, task); answer.Reason != ReasonRounded {
		return answer
	}
	return query.Answer{Verdict: query.Proved}
}

func TestConformance(t *testing.T) {
	backendtest.Run(t, credulous{peer(t)}, backendtest.Options{Smooth: true, Nonlinear: true})
}

func TestOnlyAnExactNetworkGivesAProof(t *testing.T) {
	for property, exact := range map[string]bool{
		"relu(x*0.5 - y) < 2.1":                       true,
		"relu(x*1.000244140625)*1.000244140625 < 2.1": true, // the product of the factors is no float32
		"tanh(x)*y/4 < 2.1":                           true,
		"relu(x*1.00000001) < 2.1":                    false,
		"relu(x/3) < 2.1":                             false,
		"tanh(x + 0.1) < 2.1":                         false,
		"tanh(x*sqrt(2)) < 2.1":                       false,
	} {
		text := "variables: {x: {range: [0, 1]}, y: {range: [0, 1]}}\nprove: " + property
		s, err := spec.Load(inputs.Stored([]inputs.File{{Name: "spec", Data: []byte(text)}}), "spec", nil)
		if err != nil {
			t.Fatal(err)
		}
		if answer := peer(t).Decide(t.Context(), s.Task(0)); (answer.Verdict == query.Proved) != exact || (answer.Reason == ReasonRounded) == exact {
			t.Errorf("%s is %v (%s)", property, answer.Verdict, answer.Reason)
		}
	}
}

func TestAnExactNetworkReadsBackTheSame(t *testing.T) {
	found := 0
	for seed := range uint64(60) {
		task, _ := backendtest.RandomTask(seed, seed%4 == 3)
		for _, n := range task.Query.Graph.Nodes {
			numbers := [][]float64{n.Value, n.Bias}
			if n.Matrix != nil {
				numbers = append(numbers, n.Matrix.Weights())
			}
			for _, values := range numbers {
				for i := range values {
					values[i] = float64(float32(values[i]))
				}
			}
		}
		network, err := NewNetwork(task.Query)
		if err != nil {
			t.Fatal(err)
		} else if !network.Exact {
			continue
		}
		found++
		read, err := modelfile.Load(inputs.Stored([]inputs.File{{Name: "n", Data: network.Content}}), "n", nil)
		if err != nil {
			t.Fatal(err)
		}
		output := func(m *nn.Model) *big.Float { return nntest.Exact(m.Graph, []float64{0.3, -0.2})[m.Outputs[0].Node][0] }
		got := output(read)
		if miss, _ := got.Sub(got, output(vnnlib.Model(task.Query))).Float64(); math.Abs(miss) > 0x1p-200 {
			t.Errorf("seed %d: the file is off by %g", seed, miss)
		}
	}
	if found < 15 {
		t.Errorf("only %d networks are exact", found)
	}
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
