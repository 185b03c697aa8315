package vnnlib

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/inputs"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/query"
)

// testModel has n inputs, and the outputs X_0 + X_1 and relu(X_0 − X_1).
func testModel(n int) *nn.Model {
	g := new(nn.Graph)
	x := g.Input(n)
	a, b := g.Slice(x, 0, 1), g.Slice(x, 1, 2)
	y := g.Concat(g.Binary(nn.Add, a, b), g.Apply(curve.ReLU, g.Sub(a, b)))
	return &nn.Model{Graph: g, Outputs: []nn.Port{{Shape: nn.Shape{2}, Node: y}}}
}

// declarations fills the first line of a query about testModel(n).
func declarations(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "(declare-const X_%d Real)", i)
	}
	return text.String() + "(declare-const Y_0 Real)(declare-fun Y_1 () Real)\n"
}

const square = "(assert (<= -2 X_0 2))(assert (<= (- 2.0) X_1 2e0))\n"

func loadText(model *nn.Model, text string) (*Problem, error) {
	return Load(inputs.Stored([]inputs.File{{Name: "q", Data: []byte(text)}}), model, "q")
}

func mustLoad(t *testing.T, model *nn.Model, text string) *Problem {
	t.Helper()
	p, err := loadText(model, text)
	if err != nil {
		t.Fatalf("%v, in\n%.2000s", err, text)
	}
	return p
}

// unsafe asks the exact checker whether any task is violated at an input.
func unsafe(p *Problem, x ...int) bool {
	var point cells.Point
	for i, value := range x {
		if exact := big.NewRat(int64(value), 1); slices.Contains(p.free, i) {
			point = append(point, exact)
		} else if p.Len() > 0 && p.fixed[i].Cmp(exact) != 0 {
			return false
		}
	}
	for id := range cells.ID(p.Len()) {
		if task := p.Task(id); task.Box.Contains(point) && certificate.CheckWitness(task, point) == nil {
			return true
		}
	}
	return false
}

// randomTerm returns a linear term, and ten times its value.
func randomTerm(rng *rand.Rand) (string, func(a, b int) int) {
	constant, choice := rng.IntN(5)-2, rng.IntN(11)
	text := []string{"X_0", "X_1", "X_0", "Y_0", "Y_1", "(- X_1)", "(* 0.1 (+ Y_0 X_0 X_0))", "(- (/ Y_1 2) X_0 1)"}
	return append(text, slices.Repeat([]string{fmt.Sprint(constant)}, 3)...)[choice], func(a, b int) int {
		y0, y1 := a+b, max(a-b, 0)
		return []int{10 * a, 10 * b, 10 * a, 10 * y0, 10 * y1, -10 * b, y0 + 2*a, 5*y1 - 10*a - 10, 10 * constant}[min(choice, 8)]
	}
}

func randomFormula(rng *rand.Rand, depth int) (string, func(a, b int) bool) {
	if depth == 0 {
		left, f := randomTerm(rng)
		right, g := randomTerm(rng)
		op := rng.IntN(6)
		return fmt.Sprintf("(%s %s %s)", strings.Fields("< <= = distinct >= >")[op], left, right), func(a, b int) bool {
			x, y := f(a, b), g(a, b)
			return []bool{x < y, x <= y, x == y, x != y, x >= y, x > y}[op]
		}
	}
	left, f := randomFormula(rng, depth-1)
	right, g := randomFormula(rng, rng.IntN(depth))
	op := rng.IntN(4)
	return fmt.Sprintf([]string{"(and %s true %s)", "(or %s %s false)", "(=> %s %s)", "(not %s%.0s)"}[op], left, right), func(a, b int) bool {
		p, q := f(a, b), g(a, b)
		return []bool{p && q, p || q, !p || q, !p}[op]
	}
}

func TestTasksCoverExactlyTheUnsafeSet(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		text, holds := randomFormula(rng, rng.IntN(5))
		p := mustLoad(t, testModel(2), declarations(2)+"(assert "+text+")"+square)
		for i := range 25 {
			if a, b := i/5-2, i%5-2; unsafe(p, a, b) != holds(a, b) {
				t.Fatalf("%s should be %t at (%d, %d)", text, holds(a, b), a, b)
			}
		}
	}
}

func TestDisjunctsWithOneBoxAreOneTask(t *testing.T) {
	for text, tasks := range map[string]int{
		square + "(assert (or (>= Y_0 1) (>= Y_1 1) (<= Y_0 Y_1)))":                                   1,
		square + "(assert (or (and (>= X_0 1) (>= Y_0 1)) (and (>= Y_1 1) (<= 1.0 X_0))))":            1,
		square + "(assert (or (and (>= X_0 -5) (>= Y_0 1)) (>= Y_1 1) (>= X_0 3)))":                   1,
		square + "(assert (or (>= X_0 1) (<= X_0 -1)))(assert (or (>= Y_0 1) (>= Y_1 1)))":            2,
		"(assert (or (and (= X_0 1) (= X_1 1)) (and (= X_0 2) (= X_1 1)) (and (= X_0 3) (= X_1 1))))": 3,
		square + "(assert (>= X_0 3))": 0,
	} {
		if got := mustLoad(t, testModel(2), declarations(2)+text).Len(); got != tasks {
			t.Errorf("%s: %d tasks, want %d", text, got, tasks)
		}
	}
}

func TestHardFormulaStaysSmall(t *testing.T) {
	const n = 60
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "(assert (or (<= -1 X_%d -0.5) (<= 0.5 X_%[1]d 1)))(assert (or (<= Y_0 -%[1]d) (>= Y_1 -%[1]d)))\n", i)
	}
	p, ones := mustLoad(t, testModel(n), declarations(n)+text.String()), slices.Repeat([]int{1}, n)
	if p.Len() > maxProduct || !unsafe(p, ones...) {
		t.Errorf("%d tasks, or a corner is lost", p.Len())
	}
	if ones[n-1] = 0; unsafe(p, ones...) {
		t.Error("a point between two disjuncts counts as unsafe")
	}
}

func TestFixedInputsBecomeConstants(t *testing.T) {
	p := mustLoad(t, testModel(3), declarations(3)+"(assert (= X_0 0.1))(assert (<= 0 X_1 1e-9))(assert (= X_2 (/ 1 4)))(assert (>= Y_0 X_0))")
	if !slices.Equal(p.Names, []string{"X_1"}) || p.Task(0).Query.Graph.Inputs != 1 {
		t.Fatalf("the inputs are %v", p.Names)
	}
	var witness strings.Builder
	x, y := p.Assignment(cells.Point{new(big.Rat)}, nn.Evaluate)
	if err := WriteWitness(&witness, x, y); err != nil || witness.String() != "((X_0 0.1)\n (X_1 0.0)\n (X_2 0.25)\n (Y_0 0.1)\n (Y_1 0.1))\n" {
		t.Errorf("%v: the witness is %s", err, &witness)
	}
}

func TestOrderOfProbabilitiesIsThatOfLogits(t *testing.T) {
	model := testModel(2)
	model.Outputs[0].Node = model.Graph.Softmax(model.Outputs[0].Node, nn.Whole(2))
	for text, smooth := range map[string]bool{"(>= Y_0 Y_1)": false, "(>= Y_0 (* 2 Y_1))": true, "(>= Y_0 (+ Y_1 0.1))": true} {
		q := mustLoad(t, model, declarations(2)+square+"(assert "+text+")").Task(0).Query
		exp := slices.IndexFunc(q.Graph.Nodes, func(n nn.Node) bool { return n.Curve == curve.Exp })
		if q.Graph.Needed(q.Violation.Nodes()...)[exp] != smooth {
			t.Errorf("%s: should the softmax be needed? %t", text, smooth)
		}
	}
}

func TestFileForms(t *testing.T) {
	clean := "; a title\n(set-logic QF_LRA)\n" + declarations(2) + square + "(assert (> Y_0 3)) ; why\n(check-sat)"
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := w.Write([]byte(clean)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), zipped.String()} {
		if p := mustLoad(t, testModel(2), text); !unsafe(p, 2, 2) || unsafe(p, 2, 1) {
			t.Errorf("%q is misread", text)
		}
	}
}

func TestErrors(t *testing.T) {
	head := declarations(2)
	for text, want := range map[string]string{
		"":                                     "q: the query declares 0 inputs, but the model has 2",
		declarations(3):                        "declares 3 inputs, but the model has 2 (X_0 to X_1)",
		head + "(declare-const Y_2 Real)":      "declares 3 outputs, but the model has 2",
		strings.Replace(head, "X_0", "X_2", 1): "X_0 isn't declared",
		head + "(declare-const X_0 Real)":      "q:2:1: X_0 is already declared on line 1",
		head + "(declare-const x Real)":        "neither an input nor an output",
		head + "(declare-const X_2 Int)":       "(declare-const X_0 Real)",
		head + "(assert (<= 0 X_0 1))":         "q:1:25: X_1 is unbounded: it has no lower bound",
		head + "(assert (<= 0 X_0 1))(assert (or (<= 0 X_1 1) (<= 2 X_1)))": "no upper bound in one of the disjuncts",
		head + "(assert (<= Y_2 1))":                                        "q:2:13: Y_2 isn't declared",
		head + "(assert (<= (* X_0 Y_0) 1))":                                "q:2:13: the term isn't linear",
		head + "(assert (<= (/ X_0 0) 1))":                                  "division by zero",
		head + "(assert (<= X_0 inf))":                                      "a finite number",
		head + "(assert (<= X_0 1e400))":                                    "past the range of float64",
		head + "(assert (<= X_0 0,5))":                                      `"0,5" is not a number`,
		head + "(assert (xor a b c))":                                       "isn't a condition",
		head + "(assert (<= X_0 1) (<= X_1 1))":                             "assert takes one condition",
		head + "(assert (<= X_0 1)":                                         "q:2:1: this ( is never closed",
		head + "(check-sat)(assert true)":                                   "follows check-sat",
		head + "(push 1)":                                                   "expected (declare-const",
		"(vnnlib-version <2.0>)":                                            "q:1:1: the query declares no network",
	} {
		if _, err := loadText(testModel(2), text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestWrittenQueryHoldsTheUnsafeSet(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 100 {
		text, _ := randomFormula(rng, rng.IntN(4))
		p := mustLoad(t, testModel(2), declarations(2)+"(assert "+text+")"+square)
		if p.Len() == 0 || len(p.free) < 2 {
			continue
		}
		task := p.Task(0)
		var written strings.Builder
		if err := Write(&written, Version1, task, "a\n(assert false)"); err != nil {
			t.Fatal(err)
		}
		again := mustLoad(t, Model(task.Query), written.String())
		weak := &query.Query{Graph: task.Query.Graph, Violation: slices.Clone(task.Query.Violation)}
		for i := range weak.Violation {
			weak.Violation[i].Relation = []query.Relation{query.LessEqual, query.GreaterEqual}[weak.Violation[i].Relation/2]
		}
		for i := range 25 {
			a, b := i/5-2, i%5-2
			want := certificate.CheckWitness(query.Task{Box: task.Box, Query: weak}, cells.Point{big.NewRat(int64(a), 1), big.NewRat(int64(b), 1)}) == nil
			if unsafe(again, a, b) != want {
				t.Fatalf("%s should be %t at (%d, %d) as\n%s", text, want, a, b, &written)
			}
		}
	}
}

func TestWrittenBoundsMoveOutward(t *testing.T) {
	task := mustLoad(t, testModel(2), declarations(2)+"(assert (<= (/ 1 3) X_0 (/ 2 3)))(assert (<= 0.1 X_1 1))").Task(0)
	var written strings.Builder
	if err := Write(&written, Version1, task, ""); err != nil {
		t.Fatal(err)
	}
	box := mustLoad(t, Model(task.Query), written.String()).Box(0)
	if box[0].Lo.Cmp(task.Box[0].Lo) >= 0 || box[0].Hi.Cmp(task.Box[0].Hi) <= 0 || box[1].Lo.Cmp(task.Box[1].Lo) != 0 {
		t.Errorf("the box is written as\n%s", &written)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(square + "(assert (or (and (> X_0 1e-3) (= Y_0 (- Y_1 (* 2 X_1)))) (not (=> (< (/ X_1 3) 1) false))))")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := loadText(testModel(2), declarations(2)+text)
		for id := cells.ID(0); err == nil && int(id) < p.Len(); id++ {
			if task := p.Task(id); !task.Box.Contains(task.Box.Centre()) || len(task.Box) != task.Query.Graph.Inputs {
				t.Errorf("task %d has the box %v", id, task.Box)
			}
		}
	})
}

func TestComparisonsAreCountedBeforeParsing(t *testing.T) {
	if got := countAtoms([]byte("(assert (or (<= 1 (- X_0) 2) ; (< 1 2)\n(= |a)| \"(< 1 2)\") (distinct 1 2)))")); got != 6 {
		t.Errorf("counted %d", got)
	}
	_, err := loadText(testModel(2), "(assert (< "+strings.Repeat("x ", maxAtoms+2)+"))")
	if !strings.Contains(fmt.Sprint(err), "2097153 comparisons") {
		t.Errorf("got %v", err)
	}
}

func TestLongArithmeticIsRefused(t *testing.T) {
	_, err := loadText(testModel(2), declarations(2)+square+"(assert (< Y_0 (* "+strings.Repeat("1.01 ", 4000)+")))")
	if !strings.Contains(fmt.Sprint(err), errTooSlow.Error()) {
		t.Errorf("got %v", err)
	}
}

func TestAnUndefinedLogitLeavesNoOrder(t *testing.T) {
	g := new(nn.Graph)
	x := g.Input(2)
	y := g.Softmax(g.Concat(x, g.Apply(curve.Sqrt, g.Slice(x, 0, 1))), nn.Whole(3))
	model := &nn.Model{Graph: g, Outputs: []nn.Port{{Shape: nn.Shape{3}, Node: y}}}
	p := mustLoad(t, model, declarations(2)+"(declare-const Y_2 Real)"+square+"(assert (< Y_0 Y_1))")
	if unsafe(p, -1, 2) || !unsafe(p, 1, 2) {
		t.Error("the outputs must be ordered exactly where they are defined")
	}
}

func TestAModelThatSquaresAConstantIsRefused(t *testing.T) {
	model := testModel(2)
	g, constant := model.Graph, model.Graph.Const(1.1)
	for range 40 {
		constant = g.Binary(nn.Mul, constant, constant)
	}
	model.Outputs[0].Node = g.Binary(nn.Add, model.Outputs[0].Node, constant)
	if _, err := loadText(model, declarations(2)+square); !strings.Contains(fmt.Sprint(err), "past the limit") {
		t.Errorf("got %v", err)
	}
}
