package crosscheck

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"proofmap/audit"
	"proofmap/backends"
	"proofmap/backends/interval"
	"proofmap/backends/smt"
	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/internal/crosscheck/lemma"
	"proofmap/internal/crosscheck/plan"
	"proofmap/internal/runner"
	"proofmap/internal/workers"
	"proofmap/problem"
	"proofmap/query"
	"proofmap/results"
)

// The cells are excluded, proved, proved and violated, in that order.
const testSpec = `
variables:
  x: {range: [-2, 2], cells: 4}
  y: {range: [0, 1]}
assume: x > -0.9
prove: sigmoid(x) + tanh(x*y) * relu(y - x/4) < 1.36
`

const proved, violated = 1, 3

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// audited makes a refined map in which some cells are proved on a solver's word.
func audited(t *testing.T, onWord ...cells.ID) (*audit.Subject, workers.Pool) {
	path, pool := filepath.Join(t.TempDir(), "spec.yaml"), runner.Pool{Cores: workers.NewCores(2)}
	need := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	need(os.WriteFile(path, []byte(testSpec), 0o600))
	p := must(problem.LoadMap(path, nil))
	run := must(results.Create(t.TempDir(), p.Description, p.Files, nil))
	all, chain := cells.All(p.Len()), backends.Chain{Backends: []backends.Backend{interval.New(nil)}}
	need(pool.Decide(t.Context(), run, p, chain, all))
	need(pool.Refine(t.Context(), run, must(runner.NewRefinement(p.Spec.Grid, 3)), p, chain, all))
	for _, id := range onWord {
		r := must(run.Record(id))
		r.Verdict, r.Proof, r.Parts, r.Attempts = query.Proved, nil, nil, []query.Attempt{{Backend: "dreal"}}
		need(run.Append(r))
	}
	need(run.SaveCells(results.LayoutOf(p)))
	need(run.Close())
	s := must(audit.Open(run.Dir))
	t.Cleanup(func() { s.Close() })
	return s, workers.Pool(pool)
}

func (p *Panel) checked(t *testing.T, onWord ...cells.ID) *audit.Report {
	subject, pool := audited(t, onWord...)
	report := must(subject.Check(t.Context(), pool, cells.All(subject.Tasks)))
	if report.SolversWord != len(onWord) {
		t.Errorf("alone, the checker gives\n%v", report)
	}
	if err := p.Check(t.Context(), pool, subject, cells.All(subject.Tasks), report); err != nil {
		t.Fatal(err)
	}
	return report
}

func findSolvers(t *testing.T, names ...string) *Panel {
	panel := &Panel{Timeout: time.Minute}
	for _, name := range names {
		solver, err := smt.Find(name, nil)
		if err != nil {
			t.Skip(name + " is not installed")
		}
		solver.Memory = 1 << 30
		panel.Solvers = append(panel.Solvers, &smt.Backend{Solver: solver})
	}
	return panel
}

func TestSecondSolvers(t *testing.T) {
	for _, names := range [][]string{{"z3"}, {"cvc5"}, {"dreal"}, {"z3", "cvc5"}, {"z3", "dreal"}} {
		t.Run(strings.Join(names, ","), func(t *testing.T) {
			r, together := findSolvers(t, names...).checked(t, proved), len(names) == 2
			if want := (results.Counts{Proved: 2, Violated: 1, Excluded: 1}); r.Failure() != "" || r.Decided != 1 || r.Leaves < r.Certificates || r.Verdicts != want {
				t.Errorf("a true word gives\n%v", r)
			}
			if (r.OnTrust == nil) != together || (r.SolverConfirmed == 4) != together {
				t.Errorf("only both together take nothing on trust, but\n%v", r)
			}
		})
	}
}

func TestAFalseWordIsInvalid(t *testing.T) {
	if r := findSolvers(t, "z3").checked(t, violated); r.Invalid != 1 || r.Findings[0].Cell != violated {
		t.Errorf("it gives\n%v", r)
	}
}

func TestASolverWithNoTimeConfirmsNothing(t *testing.T) {
	absent := &smt.Backend{Solver: smt.Solver{Name: "absent", Command: []string{filepath.Join(t.TempDir(), "absent")}}}
	panel := &Panel{Solvers: []*smt.Backend{absent}, Timeout: time.Nanosecond}
	if r := panel.checked(t, proved); r.Valid != 0 || r.Unconfirmed != 4 || r.SolverConfirmed != 0 {
		t.Errorf("it gives\n%v", r)
	}
}

// The last question of a sum names its claim last, whose constant is one end of a range.
func TestASolverCatchesANarrowedRange(t *testing.T) {
	z3 := findSolvers(t, "z3").Solvers[0].Solver
	p := must(problem.LoadMap("../../examples/relu/spec.yaml", nil))
	session := &smt.Session{Solver: z3, Logic: string(lemma.Arithmetic)}
	defer session.Close()
	end, narrowed := regexp.MustCompile(`\(define-fun (f\d+) \(\) Real (\(\+ \(\* [^v]+ v\d+\) [^v\n]+)\)\n\(assert`), 0
	err := new(plan.Planner).Prove(t.Context(), p.Task(9), nil, func(questions []*lemma.Question) error {
		for _, q := range questions {
			script := lemma.Script(batch{q})
			if q.Topic != lemma.Sum || !end.Match(script) {
				continue
			}
			// The form is 2^k·(value − end), so this moves the end in by about 2^−k·10⁹.
			altered := end.ReplaceAll(script, []byte("(define-fun $1 () Real (- $2 1000000000.0))\n(assert"))
			if before, after := must(session.Check(t.Context(), script)), must(session.Check(t.Context(), altered)); before.Status != smt.Unsat || after.Status != smt.Sat {
				t.Errorf("%s: the replies are %v and %v to\n%s", q.About, before, after, altered)
			}
			narrowed++
		}
		return nil
	})
	if err != nil || narrowed == 0 {
		t.Errorf("%d ranges: %v", narrowed, err)
	}
}

func TestASolverFollowsAShear(t *testing.T) {
	session := &smt.Session{Solver: findSolvers(t, "z3").Solvers[0].Solver, Logic: string(lemma.Arithmetic)}
	defer session.Close()
	task, shear := must(problem.LoadMap("../../examples/relu/spec.yaml", nil)).Task(9), query.Shear{Weights: []float64{0, -0.25}}
	covers := 0
	err := new(plan.Planner).Prove(t.Context(), task, certificate.Proof{{Shear: &shear}}, func(questions []*lemma.Question) error {
		for _, b := range batches(questions) {
			if reply := must(session.Check(t.Context(), lemma.Script(b))); reply.Status != smt.Unsat {
				t.Errorf("%s: the reply is %v", b[0].About, reply)
			} else if b[0].Topic == lemma.Cover {
				covers++
			}
		}
		return nil
	})
	if err != nil || covers != 2 {
		t.Errorf("%d covers: %v", covers, err)
	}
	if reply := must(session.Check(t.Context(), lemma.Script(batch{lemma.ShearCover(shear, task.Box, task.Box)}))); reply.Status != smt.Sat {
		t.Errorf("the box itself covers its image: %v", reply)
	}
}

// Each claim holds, and has a kind of value or a tie of its own.
func TestLemmasOfEachKind(t *testing.T) {
	claims := []string{
		"relu(x) - x >= 0", "max(x, y) >= min(x, y)", "x*y <= 1", "sqrt(x*x + y*y) < 1.5", "x / (y + 2) < 1.1", "log(x + 2) < 1.2",
		"exp(x) > 0.3", "floor(3*x) <= 3*x", "sign(x) * x > -0.1", "softplus(x) > x", "x ** 3 - x < 0.4",
		"erf(8*x) * x > -0.1", "gelu(4*x) > -0.18",
	}
	t.Run("cvc5", func(t *testing.T) { findSolvers(t, "z3", "cvc5").proveAll(t, claims) })
	t.Run("dreal", func(t *testing.T) {
		waves := []string{"sin(3*x) * x > -0.1", "cos(4*x) + x*x > -0.6", "tan(x) * x > -0.1", "atan(5*x) * x > -0.1", "tanh(9*x) * x > -0.1", "sigmoid(40*x) * x > -0.1"}
		findSolvers(t, "z3", "dreal").proveAll(t, append(waves, claims...))
	})
}

func (p *Panel) proveAll(t *testing.T, claims []string) {
	defer p.close()
	for _, claim := range claims {
		path := filepath.Join(t.TempDir(), "spec.yaml")
		if err := os.WriteFile(path, []byte("variables: {x: {range: [-1, 1]}, y: {range: [-1, 1]}}\nprove: "+claim), 0o600); err != nil {
			t.Fatal(err)
		}
		s := &sitting{Panel: p}
		err := eachBatch(t.Context(), &p.planner, nil, &audit.Claim{Task: must(problem.LoadMap(path, nil)).Task(0)}, func(b batch) error { return s.put(t.Context(), b) })
		if err != nil || s.trusts != nil {
			t.Errorf("%s: %v, with %q on trust", claim, err, s.trusts)
		}
	}
}

// A question whose premises clash would be unsat whatever it claimed.
func TestTheQuestionsOnErfRestOnTheirClaims(t *testing.T) {
	session := &smt.Session{Solver: findSolvers(t, "z3").Solvers[0].Solver, Logic: string(lemma.Polynomials)}
	defer session.Close()
	path := filepath.Join(t.TempDir(), "spec.yaml")
	if err := os.WriteFile(path, []byte("variables: {x: {range: [-6, 6]}}\nprove: gelu(x) > -0.2"), 0o600); err != nil {
		t.Fatal(err)
	}
	asked := map[lemma.Topic]int{}
	err := new(plan.Planner).Prove(t.Context(), must(problem.LoadMap(path, nil)).Task(0), nil, func(questions []*lemma.Question) error {
		for _, q := range questions {
			if q.Topic != lemma.ErfValue && q.Topic != lemma.Envelope {
				continue
			}
			script := string(lemma.Script(batch{q}))
			last := strings.LastIndex(script, "(not ") // of the claim
			if reply := must(session.Check(t.Context(), []byte(script[:last]+"(or false "+script[last+len("(not "):]))); reply.Status != smt.Sat {
				t.Errorf("%s: its claim can't hold, since the reply is %v", q.About, reply)
			}
			asked[q.Topic]++
		}
		return nil
	})
	if err != nil || len(asked) != 2 {
		t.Errorf("the questions are %v: %v", asked, err)
	}
}

// An engine's ranges would let a fault in its rounding pass as a second opinion.
func TestRangesComeFromTheExactChecker(t *testing.T) {
	s, _ := audited(t, proved)
	_, claims, err := s.Claims(proved)
	if err != nil {
		t.Fatal(err)
	}
	asked := 0
	err = questions(t.Context(), s, &claims[0], smt.Format{}, func(q smt.Question) error {
		exact := must(certificate.Whole(q.Task).Ranges(context.Background()))
		if asked++; len(exact.Arguments) == 0 {
			t.Error("the checker has no ranges")
		}
		for neuron, v := range exact.Arguments {
			if q.Facts.Neurons[neuron.Node][neuron.Index] != v.Range() {
				t.Errorf("neuron %v has the range %v, and the checker gives %v", neuron, q.Facts.Neurons[neuron.Node][neuron.Index], v.Range())
			}
		}
		return nil
	})
	if err != nil || asked == 0 {
		t.Errorf("%d questions: %v", asked, err)
	}
}

func TestAnExportListsItsQuestions(t *testing.T) {
	s, pool := audited(t, proved)
	e := &Export{Subject: s, Dir: t.TempDir()}
	written, trusts, err := e.Write(t.Context(), pool, cells.All(s.Tasks))
	if scripts := must(filepath.Glob(filepath.Join(e.Dir, "*.smt2"))); err != nil || len(scripts) != written || trusts != nil {
		t.Errorf("%d questions are in %d files, with %q on trust: %v", written, len(scripts), trusts, err)
	}
	for _, kind := range []string{"lemmas", "leaf", "cover", "envelope", "exp"} {
		if len(must(filepath.Glob(filepath.Join(e.Dir, "cell-?-"+kind+"-*.smt2")))) == 0 {
			t.Errorf("no file is of the kind %s", kind)
		}
	}
}
