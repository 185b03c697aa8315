// Package encoder writes a task as an SMT-LIB script in a solver's dialect.
//
// Every real point of the box that violates the query, or at which its truth
// rests on an undefined value, extends to a model of the script. So unsat proves
// the task. A model is only a candidate, unless the encoding is exact.
//
// The plain encoding relies on nothing but the graph. Given [Facts], the
// assisted one fixes the stable ReLUs and puts a linear band around each curve.
// Both know a curve only from its entry in package curve.
package encoder

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"proofmap/query"
	"proofmap/smtlib"
)

// Dialect is the part of SMT-LIB that a solver reads, and reads correctly.
type Dialect uint8

// The dialects. That of Z3 is standard SMT-LIB, which suits most other solvers.
const (
	Z3 Dialect = iota
	CVC5
	DReal
)

var dialectNames = []string{"z3", "cvc5", "dreal"}

func (d Dialect) String() string { return dialectNames[d] }

// Set reads a dialect's name.
func (d *Dialect) Set(name string) error {
	i := slices.Index(dialectNames, strings.ToLower(name))
	if i < 0 {
		return fmt.Errorf("there is no dialect %q; choose from %s", name, strings.Join(dialectNames, ", "))
	}
	*d = Dialect(i)
	return nil
}

// Type names a dialect in a flag's help.
func (*Dialect) Type() string { return "dialect" }

// InputName returns the variable that stands for an input of the graph.
func InputName(input int) string { return "x" + strconv.Itoa(input) }

// Check returns why a query can't be written, plain or assisted, in a dialect.
func Check(q *query.Query, dialect Dialect, assisted bool) error {
	switch s := surveyOf(q); {
	case s.err != nil:
		return s.err
	case !assisted:
		return s.plain[dialect]().refusal
	case dialect == DReal && s.weights > maxFusedWeights:
		return fmt.Errorf("%d weights are past the limit of %d that can be fused for dReal", s.weights, maxFusedWeights)
	}
	return nil
}

// Logic names the logic of a query's scripts.
func Logic(q *query.Query, dialect Dialect, assisted bool) string {
	switch s := surveyOf(q); {
	case dialect == DReal:
		return "QF_NRA"
	case assisted || s.err != nil:
	case s.plain[dialect]().transcendental:
		return "QF_NRAT"
	case s.plain[dialect]().nonlinear:
		return "QF_NRA"
	}
	return "QF_LRA"
}

// Encode writes the commands that decide a task and print the inputs of a
// model. Facts is nil for the plain encoding.
func Encode(ctx context.Context, out *smtlib.Printer, task query.Task, dialect Dialect, facts *Facts) error {
	out.Print(smtlib.Call("set-option", smtlib.Symbol(":produce-models"), smtlib.Symbol("true")))
	out.Print(smtlib.Call("set-logic", smtlib.Symbol(Logic(task.Query, dialect, facts != nil))))
	if err := Ask(ctx, out, task, dialect, facts); err != nil {
		return err
	}
	AskModel(out, task, dialect)
	return out.Flush()
}

// Ask writes the part of [Encode] that follows the logic, up to the check-sat.
func Ask(ctx context.Context, out *smtlib.Printer, task query.Task, dialect Dialect, facts *Facts) error {
	if err := Check(task.Query, dialect, facts != nil); err != nil {
		return err
	}
	passes := []pass{flat}
	if dialect != DReal && facts != nil {
		passes = []pass{variablesOnly, nestedBody}
	}
	for _, p := range passes {
		e := surveyOf(task.Query).newEncoding(ctx, layout{out: out, pass: p}, dialect, facts)
		e.begin()
		e.lowerGraph(task.Box, facts != nil)
		e.assertViolation(e.violation)
		if e.release(); e.failure() != nil {
			return e.failure()
		}
	}
	out.Print(smtlib.Call("check-sat"))
	return out.Flush()
}

// AskModel writes the rest.
func AskModel(out *smtlib.Printer, task query.Task, dialect Dialect) {
	// dReal prints its box unasked, and crashes on get-value after unsat.
	if dialect != DReal && len(task.Box) > 0 {
		inputs := make([]smtlib.Term, len(task.Box))
		for i := range inputs {
			inputs[i] = smtlib.Symbol(InputName(i))
		}
		out.Print(smtlib.Call("get-value", smtlib.Group(inputs...)))
	}
}
