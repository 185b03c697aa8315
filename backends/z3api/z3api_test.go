//go:build z3 && cgo

package z3api

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"proofmap/backends/backendtest"
	"proofmap/backends/interval"
	"proofmap/backends/smt"
	"proofmap/cells"
	"proofmap/inputs"
	"proofmap/query"
	"proofmap/spec"
)

const serveArgument = "serve"

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] != serveArgument {
		m.Run()
	} else if err := Serve(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func open(t *testing.T) *smt.Backend {
	solver, err := Find(serveArgument)
	if err != nil {
		t.Fatal(err)
	}
	return &smt.Backend{Solver: solver}
}

func TestConformance(t *testing.T) {
	backendtest.Run(t, open(t), backendtest.Options{Smooth: true, Nonlinear: true, Ties: true})
}

func TestTheReLUExampleAgreesWithTheNativeBackEnd(t *testing.T) {
	s, err := spec.Load(inputs.Open("../../examples/relu"), "spec.yaml", nil)
	if err != nil {
		t.Fatal(err)
	}
	backend, native := open(t), interval.New(nil)
	for id := range cells.ID(s.Len()) {
		got, want := backend.Decide(t.Context(), s.Task(id)), native.Decide(t.Context(), s.Task(id))
		if got.Verdict != want.Verdict || got.Verdict == query.Unknown {
			t.Errorf("cell %d: %v (%s), want %v", id, got.Verdict, got.Reason, want.Verdict)
		}
	}
}

func TestAnIrrationalModelIsApproximated(t *testing.T) {
	var out strings.Builder
	err := Serve(strings.NewReader("(declare-fun x () Real)(assert (and (> x 0.0) (= (* x x) 2.0)))(check-sat)(get-value (x))"), &out)
	if err != nil || !strings.HasPrefix(out.String(), "sat\n((x 1.41421356237309504880") {
		t.Errorf("got %q, %v", &out, err)
	}
}

func TestABadScriptIsAnError(t *testing.T) {
	for _, script := range []string{"(assert missing)", "(assert 1.0)", "(assert (< (exp 1.0) 2.0))", "(pop 1)", "(assert)", "("} {
		if err := Serve(strings.NewReader(script+"(check-sat)"), io.Discard); err == nil {
			t.Errorf("%s was accepted", script)
		}
	}
}
