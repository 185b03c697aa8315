package smt

import (
	"testing"

	"proofmap/backends/backendtest"
)

func find(t testing.TB, name string, encoding Encoding) *Backend {
	t.Helper()
	solver, err := Find(name, nil)
	if err != nil {
		t.Skipf("needs %s", name)
	}
	solver.Memory = 2 << 30
	return &Backend{Solver: solver, Encoding: encoding}
}

func TestConformance(t *testing.T) {
	for _, c := range []struct {
		solver   string
		encoding Encoding
		backendtest.Options
	}{
		{"z3", Auto, backendtest.Options{Smooth: true, Nonlinear: true, Ties: true}},
		{"z3", Plain, backendtest.Options{Ties: true}},
		{"cvc5", Auto, backendtest.Options{Smooth: true, Nonlinear: true, Ties: true}},
		{"cvc5", Plain, backendtest.Options{Ties: true}},
		{"dreal", Plain, backendtest.Options{Smooth: true, Nonlinear: true}},
		{"dreal", Assisted, backendtest.Options{Smooth: true, Nonlinear: true}},
	} {
		t.Run(c.solver+" "+c.encoding.String(), func(t *testing.T) {
			t.Parallel()
			backendtest.Run(t, find(t, c.solver, c.encoding), c.Options)
		})
	}
}
