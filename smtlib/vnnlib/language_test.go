package vnnlib

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"proofmap/cells"
	"proofmap/inputs"
	"proofmap/nn"
)

// randomChoice returns a term with ites and lets, and ten times its value.
func randomChoice(rng *rand.Rand, depth int) (string, func(a, b int) int) {
	if depth == 0 {
		return randomTerm(rng)
	}
	condition, holds := randomFormula(rng, rng.IntN(2))
	left, f := randomChoice(rng, depth-1)
	right, g := randomChoice(rng, rng.IntN(depth))
	op := rng.IntN(4)
	return fmt.Sprintf([]string{
			"(ite %s %s %s)",
			"(let ((c %s) (p %s) (q %s)) (- (ite (not c) p q) (* 2 p)))",
			"(let ((c %s) (p %s) (q %s)) (let ((p q) (q p)) (ite (ite c (< p q) (> p q)) p (- q))))",
			"(let ((c %s) (X_0 %s) (q %s)) (+ X_0 X_0 (ite c 1 q)))",
		}[op], condition, left, right), func(a, b int) int {
			c, p, q := holds(a, b), f(a, b), g(a, b)
			choose := func(first bool, x, y int) int { return map[bool]int{true: x, false: y}[first] }
			return []int{choose(c, p, q), choose(!c, p, q) - 2*p, choose((c && q < p) || (!c && q > p), q, -p), 2*p + choose(c, 10, q)}[op]
		}
}

func TestLetAndIteMeanWhatTheySay(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for range 100 {
		text, value := randomChoice(rng, 1+rng.IntN(2))
		p := mustLoad(t, testModel(2), declarations(2)+"(assert (not (= "+text+" 0)))"+square)
		for i := range 25 {
			if a, b := i/5-2, i%5-2; unsafe(p, a, b) != (value(a, b) != 0) {
				t.Fatalf("%s should be %d tenths at (%d, %d)", text, value(a, b), a, b)
			}
		}
	}
}

func TestSharedNamesAreReadOnce(t *testing.T) {
	const depth = 60
	for _, text := range []string{
		"(let ((c (< X_0 Y_0)))" + strings.Repeat("(let ((c (or (and c (< Y_1 1)) (not c))))", depth) + "c" + strings.Repeat(")", depth+1),
		strings.Repeat("(let ((c ", depth) + "(< X_0 1)" + strings.Repeat(")) (or c (not c)))", depth),
		strings.Repeat("(ite ", depth) + "(< X_0 1)" + strings.Repeat(" (< Y_0 1) (< Y_1 1))", depth),
		"(let ((m Y_0))" + strings.Repeat("(let ((m (+ m m)))", depth) + "(< m 1)" + strings.Repeat(")", depth+1),
	} {
		if mustLoad(t, testModel(2), declarations(2)+square+"(assert "+text+")").Len() == 0 {
			t.Errorf("%.80s has no task", text)
		}
	}
	sum := "(assert (< (+ " + strings.Repeat("(ite (< X_0 0) Y_0 1)", depth) + ") 0))"
	if _, err := loadText(testModel(2), declarations(2)+square+sum); err == nil || !strings.Contains(err.Error(), "too many cases") {
		t.Errorf("got %v", err)
	}
}

const (
	version  = "(vnnlib-version <2.0>)\n"
	networkF = "(declare-network f (declare-input X real [1, 2]) (declare-output Y Real[2]))\n"
	networkG = "(declare-network g (equal-to f) (declare-input A real [1,2]) (declare-output B real [2]))\n"
	squareX  = "(assert (and (>= X[0,0] -2) (<= X[0, 0] 2) (>= X [ 0 , 1 ] -2.0) (<= X[0,1] 2)))\n"
)

// load2 reads a query whose networks are all testModel(2).
func load2(text string) (*Problem, error) {
	f, err := Read(inputs.Stored([]inputs.File{{Name: "q", Data: []byte(text)}}), "q")
	if err != nil {
		return nil, err
	}
	model := testModel(2)
	model.Inputs = []nn.Port{{Name: "x", Shape: nn.Shape{1, 2}, Type: "float32"}}
	model.Outputs[0].Type = "float32"
	return f.About(slices.Repeat([]*nn.Model{model}, len(f.Networks()))...)
}

func TestVersion2(t *testing.T) {
	for text, holds := range map[string]func(a, b int) bool{
		networkF + squareX + "(assert (!= (* X[0,0] Y[0] 2 (- Y[1] 1)) 0))":        func(a, b int) bool { return a*(a+b)*(max(a-b, 0)-1) != 0 },
		networkF + squareX + "(assert (== (* Y[0] Y[0]) (+ 3 (* X[0,1] X[0,1]))))": func(a, b int) bool { return (a+b)*(a+b) == 3+b*b },
		networkF + networkG + squareX + "(assert (== A[0,0] X[0,1])) (assert (= (- X[0,0] 1) (* 0.5 A[0,1]))) (assert (> B[0] Y[1]))": func(a, b int) bool {
			return b+2*(a-1) > max(a-b, 0)
		},
		networkF + networkG + squareX + "(assert (and (== Y[0] A[0,0]) (== Y[1] A[0,1]) (<= A[0,0] 2) (>= B[1] 1)))": func(a, b int) bool {
			return a+b <= 2 && a+b-max(a-b, 0) >= 1
		},
	} {
		p, err := load2(version + text)
		if err != nil || !slices.Equal(p.Names, []string{"X[0,0]", "X[0,1]"}) {
			t.Fatalf("%s: %v, or other inputs than X", text, err)
		}
		for i := range 25 {
			if a, b := i/5-2, i%5-2; unsafe(p, a, b) != holds(a, b) {
				t.Errorf("%s should be %t at (%d, %d)", text, holds(a, b), a, b)
			}
		}
	}
}

func TestAnInequalityLendsItsBound(t *testing.T) {
	p, err := load2(version + networkF + networkG + squareX + "(assert (and (== A[0,1] X[0,1]) (>= A[0,0] -1) (<= (* 2 A[0,0]) (+ X[0,0] 1))))")
	if err != nil || p.Box(0)[2].Hi.Cmp(big.NewRat(3, 2)) != 0 {
		t.Fatalf("%v, or the box is wrong", err)
	}
	var text strings.Builder
	const want = "X real [1,2]\n1.0\n0.5\nY Real [2]\n1.5\n0.5\nA real [1,2]\n-1.0\n0.5\nB real [2]\n-0.5\n0.0\n"
	if err := WriteAssignment(&text, p.Tensors(p.Assignment(cells.Point{big.NewRat(1, 1), big.NewRat(1, 2), big.NewRat(-1, 1)}, nn.Evaluate))); err != nil || text.String() != want {
		t.Errorf("%v: the assignment is\n%s", err, &text)
	}
	if values := ReadAssignment(want); len(values) != 8 || values["A[0,0]"] != -1 {
		t.Errorf("it reads back as %v", values)
	}
}

func TestErrorsOfVersion2(t *testing.T) {
	head := version + networkF
	for text, want := range map[string]string{
		networkF:                                             "q:1:1: a query that declares networks starts with",
		"(vnnlib-version <3.0>)":                             "q:1:17: version <3.0> isn't supported",
		"(vnnlib-version 2.0)":                               "write the version as",
		head + networkF:                                      "q:3:18: f is already declared on line 2",
		head + squareX + networkG:                            "q:4:1: a network is declared after an assertion",
		head + "(assert (<= X[0] 1))":                        "q:3:13: X has the shape [1,2], so name an element as in X[0,0]",
		head + "(assert (<= X[0,2] 1))":                      "outside the shape",
		head + "(assert (<= X[0,-1] 1))":                     "whole numbers from 0 up",
		head + "(assert (<= X[0,1 1))":                       "q:3:13: this [ is never closed",
		head + "(assert (<= Z[0] 1))":                        `"Z" isn't declared`,
		head + "(assert (<= 0 Y[0] 1))":                      "q:3:9:",
		head + "(assert (not (<= Y[0] 1)))":                  "isn't a condition",
		head + "(assert (<= (/ Y[0] 2) 1))":                  "isn't a term",
		head + "(assert (<= Y[0] 1))":                        "q:2:20: X[0,0] is unbounded",
		head + strings.Replace(networkG, "[2]", "[3]", 1):    "of the same shapes as f",
		head + strings.Replace(networkG, "to f", "to h", 1):  "declared above",
		strings.Replace(head, "real", "float16", 1):          `the element type "float16" isn't supported`,
		strings.Replace(head, "[1, 2]", "[2,2]", 1):          `q:2:20: X has the shape [2,2], but the model's "x" has [1,2]`,
		strings.Replace(head, " [1, 2]", "", 1):              "write this as (declare-input NAME real [1,3])",
		strings.Replace(head, "declare-input", "declare", 1): "out of place",
	} {
		if _, err := load2(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAWrittenQueryOfVersion2ReadsBack(t *testing.T) {
	task := mustLoad(t, testModel(2), declarations(2)+square+"(assert (or (>= Y_0 3) (>= Y_1 4)))").Task(0)
	var written strings.Builder
	if err := Write(&written, Version2, task, "a comment"); err != nil {
		t.Fatal(err)
	}
	if again := mustLoad(t, Model(task.Query), written.String()); !unsafe(again, 2, 1) || !unsafe(again, 2, -2) || unsafe(again, 1, 1) {
		t.Errorf("it is written as\n%s", &written)
	}
}

func FuzzVersion2(f *testing.F) {
	f.Add(networkF + networkG + squareX + "(assert (and (== A[0,1] Y[0]) (>= A[0,0] -1) (<= A[0,0] X[0,0]) (!= (* B[0] Y[1]) 1)))")
	f.Add(strings.ReplaceAll(strings.ToLower(networkF), "real", "float32") + strings.ToLower(squareX) + "(assert (< (+ y[0] (* 0.1 x[0,0]) 1) (- y[1] 2)))")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := load2(version + text)
		for id := cells.ID(0); err == nil && int(id) < p.Len(); id++ {
			if task := p.Task(id); len(task.Box) != task.Query.Graph.Inputs || p.Tensors(p.Assignment(task.Box.Centre(), nn.Evaluate)) == nil {
				t.Errorf("task %d has the box %v", id, task.Box)
			}
		}
	})
}
