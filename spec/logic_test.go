package spec

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"proofmap/certificate"
	"proofmap/nn"
	"proofmap/query"
)

// violates asks the exact checker whether the property fails at a point.
func violates(t *testing.T, s *Spec, at string) bool {
	t.Helper()
	return certificate.CheckWitness(query.Task{Box: s.Grid.Domain(), Query: s.Query}, pointOf(t, s, at)) == nil
}

func TestConditionsAreExact(t *testing.T) {
	for condition, holds := range map[string]bool{
		"0.1 + 0.2 == 0.3":                   true,
		"3*x == 0.3":                         true,
		"x/3 < 1/30":                         false,
		"x < 0.10000000000000000000000001":   true,
		"sqrt(0.01) == x":                    true,
		"v != 1":                             false,
		"not v == 1":                         true,
		"norm(v) <= 3 and not norm(v) < 3":   true,
		"norm(v) > -1":                       true,
		"argmax(v) == 1":                     false,
		"argmax(v) != 1":                     false,
		"argmax(v) != 0":                     true,
		"argmin(softmax(v)) == 0":            true,
		"argmax(v) == argmax(v)":             false,
		"argmin(v) == argmax(-v)":            true,
		"argmax(x) == 0":                     true,
		"argmax(v*[1, 1, 2]) == k":           true,
		"1 == argmax(onehot(k, 3))":          false,
		"implies(k == 2, x > 1)":             false,
		"implies(False, x > 1) and True":     true,
		"\n  - x > 0\n  - k < 2":             false,
		"sum(v*onehot(k - 0*k, 3)) == v[-1]": true,
	} {
		if s := mustLoad(t, header+"prove: "+condition); violates(t, s, "x=0.1,v=1,2,2,k=2") == holds {
			t.Errorf("%s should be %t", condition, holds)
		}
	}
}

func TestSaturatingFunctionsAreLeftOutOfOrders(t *testing.T) {
	for _, condition := range []string{
		"argmax(softmax(v)) == 1", "argmin(sigmoid(softmax(seed*x + seed))) == 1", "argmax(softmax(decoder(x, x)[:40] * 0 + x)) == 0", "norm(v) < 2",
	} {
		q := mustLoad(t, header+"prove: "+condition).Query
		for id, needed := range q.Graph.Needed(q.Violation.Nodes()...) {
			if op := q.Graph.Nodes[id].Op; needed && (op == nn.Exp || op == nn.Div || op == nn.Sqrt) {
				t.Errorf("%s still needs %v", condition, op)
			}
		}
	}
	if s := mustLoad(t, header+"prove: argmax(1/(1 + exp(v))) == 0"); violates(t, s, "v=0,1,2") {
		t.Error("a falling function was taken for a softmax")
	}
}

// A sample is a random expression, with its value at the point x=1, v=(1, −2, 0), k=2.
type sample struct {
	text   string
	values []float64
}

func (s sample) at(i int) float64 { return s.values[i%len(s.values)] }

func zip(format string, a, b sample, f func(x, y float64) float64) sample {
	result := sample{text: fmt.Sprintf(format, a.text, b.text)}
	for i := range max(len(a.values), len(b.values)) {
		result.values = append(result.values, f(a.at(i), b.at(i)))
	}
	return result
}

// randomNumber keeps to small whole numbers, so float64 is exact and ties are common.
func randomNumber(rng *rand.Rand, depth int) sample {
	if depth == 0 {
		return []sample{{"x", []float64{1}}, {"v", []float64{1, -2, 0}}, {"k", []float64{2}}, {"2", []float64{2}}, {"(-1)", []float64{-1}}, {"[0, 1, 2]", []float64{0, 1, 2}}}[rng.IntN(6)]
	}
	a, b := randomNumber(rng, rng.IntN(depth)), randomNumber(rng, rng.IntN(depth))
	return []sample{
		zip("(%s + %s)", a, b, func(x, y float64) float64 { return x + y }),
		zip("(%s - %s)", a, b, func(x, y float64) float64 { return x - y }),
		zip("(%s * %s)", a, b, func(x, y float64) float64 { return x * y }),
		zip("max(%s, %s)", a, b, func(x, y float64) float64 { return max(x, y) }),
		zip("min(%s, %s)", a, b, func(x, y float64) float64 { return min(x, y) }),
		zip("abs(%s%.0s)", a, a, func(x, _ float64) float64 { return max(x, -x) }),
		zip("relu(-%s%.0s)", a, a, func(x, _ float64) float64 { return max(-x, 0) }),
		{"max(" + a.text + ")", []float64{slices.Max(a.values)}},
		{"min(" + a.text + ")", []float64{slices.Min(a.values)}},
		{a.text + "[-1]", a.values[len(a.values)-1:]},
	}[rng.IntN(10)]
}

func randomCondition(rng *rand.Rand, depth int) (text string, holds bool) {
	if depth == 0 {
		a, b, op := randomNumber(rng, rng.IntN(3)), randomNumber(rng, rng.IntN(3)), rng.IntN(6)
		holds = true
		for i := range 3 {
			x, y := a.at(i), b.at(i)
			holds = holds && []bool{x < y, x <= y, x == y, x != y, x >= y, x > y}[op]
		}
		return a.text + strings.Fields("< <= == != >= >")[op] + b.text, holds
	}
	a, p := randomCondition(rng, rng.IntN(depth))
	b, q := randomCondition(rng, rng.IntN(depth))
	op := rng.IntN(4)
	return fmt.Sprintf([]string{"(%s and %s)", "(%s or %s)", "implies(%s, %s)", "(not %s%.0s)"}[op], a, b), []bool{p && q, p || q, !p || q, !p}[op]
}

func TestRandomConditionsKeepTheirMeaning(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	_, variables, _ := strings.Cut(header, "seed.npy}")
	for range 1000 {
		text, holds := randomCondition(rng, rng.IntN(3))
		s, err := loadText(nil, variables+"prove: '"+text+"'")
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if violates(t, s, "x=1,v=1,-2,0,k=2") == holds {
			t.Fatalf("%s should be %t", text, holds)
		}
	}
}

func TestDoublingLetsStayWithinLimits(t *testing.T) {
	for _, c := range []struct{ first, step, last, want string }{
		{"1.1", "a%d * a%[1]d", "a60 > x", ""},
		{"x < 1", "not a%d and not (a%[1]d or x > 0)", "a60", ""},
		{"v", "[a%d, a%[1]d]", "a60 < 1", "past the limit"},
	} {
		lines := []string{header, "  a0: " + c.first}
		for i := range 60 {
			lines = append(lines, fmt.Sprintf("  a%d: %s", i+1, fmt.Sprintf(c.step, i)))
		}
		if _, err := loadText(testFiles(t), strings.Join(lines, "\n")+"\nprove: "+c.last); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %q", c.step, err, c.want)
		}
	}
}
