package audit

import (
	"math"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"proofmap/backends"
	"proofmap/backends/interval"
	"proofmap/backends/smt"
	"proofmap/cells"
	"proofmap/inputs"
	"proofmap/query"
	"proofmap/results"
	"proofmap/runner"
	"proofmap/spec"
)

// The cells are excluded, proved, proved and violated, in that order.
const testSpec = `
variables:
  x: {range: [-2, 2], cells: 4}
  y: {range: [0, 1]}
let:
  limit: 1.35
  z: sigmoid(x) + tanh(x*y) * relu(y - x/4)
assume: x > -0.9
prove: z < limit + 0.01
`

const (
	excluded cells.ID = iota
	proved
	_
	violated
)

type fixture struct {
	*results.Writer
	spec *spec.Spec
	pool runner.Pool
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func need(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newFixture makes a refined map, or a Bound run.
func newFixture(t *testing.T, kind results.Kind) *fixture {
	files := []inputs.File{{Name: "spec.yaml", Data: []byte(testSpec)}}
	f := &fixture{spec: must(spec.Load(inputs.Stored(files), "spec.yaml", nil)), pool: runner.Pool{Cores: backends.NewCores(2)}}
	problem := results.Problem{Kind: kind, Entries: []string{"spec.yaml"}, Tasks: f.spec.Len()}
	if kind == results.Bound {
		problem.Options = map[string]string{results.NamesOption: "z", results.ToleranceOption: "0.01"}
	}
	f.Writer = must(results.Create(t.TempDir(), problem, files, nil))
	t.Cleanup(func() { f.Close() })
	all, chain := cells.All(f.Tasks), backends.Chain{Backends: []backends.Backend{interval.New(nil)}}
	if kind == results.Bound {
		need(t, f.pool.Bound(t.Context(), f.Writer, must(results.NewSurvey(f.spec, problem.Options)), f.spec.Grid, time.Minute, all))
	} else {
		need(t, f.pool.Decide(t.Context(), f.Writer, f.spec, chain, all))
		need(t, f.pool.Refine(t.Context(), f.Writer, must(runner.NewRefinement(f.spec.Grid, 3)), f.spec.Query, chain, all))
	}
	return f
}

// forge replaces a record.
func (f *fixture) forge(t *testing.T, id cells.ID, change func(*results.Record)) {
	record := must(f.Record(id))
	change(&record)
	need(t, f.Append(record))
}

// open brings the tables into line with the journal, as a careful forger would.
func (f *fixture) open(t *testing.T) *Subject {
	need(t, f.Flush())
	layout := results.GridLayout(f.spec.Grid)
	_ = f.SaveCells(layout) // some forgeries have no table
	var table strings.Builder
	need(t, f.WriteBounds(&table, layout))
	need(t, os.WriteFile(f.Path(results.BoundsFile), []byte(table.String()), 0o666))
	s := must(Open(f.Dir))
	t.Cleanup(func() { s.Close() })
	return s
}

func (f *fixture) check(t *testing.T, solver *Solver) *Report {
	return must(f.open(t).Check(t.Context(), Options{Pool: f.pool, Cells: cells.All(f.Tasks), Solver: solver}))
}

func TestHonestRunsPass(t *testing.T) {
	r := newFixture(t, results.Verify).check(t, nil)
	if want := (results.Counts{Proved: 2, Violated: 1, Excluded: 1}); r.Failure() != "" || r.Verdicts != want || r.NotProved() == "" {
		t.Errorf("the map gives\n%v", r)
	}
	r = newFixture(t, results.Bound).check(t, nil)
	if r.Failure() != "" || r.NotProved() != "" || r.Certificates != 7 || r.Points != 6 {
		t.Errorf("the bounds give\n%v", r)
	}
}

type forgery struct {
	cell   cells.ID
	change func(*results.Record)
	cause  string
}

func testForgeries(t *testing.T, f *fixture, forgeries map[string]forgery) {
	for name, forgery := range forgeries {
		t.Run(name, func(t *testing.T) {
			honest := must(f.Record(forgery.cell))
			defer func() { need(t, f.Append(honest)) }()
			f.forge(t, forgery.cell, forgery.change)
			r := f.check(t, nil)
			if r.Failure() == "" || r.Invalid != 1 || r.Valid != 3 || !strings.Contains(r.Findings[0].Reason, forgery.cause) {
				t.Errorf("want %q in\n%v", forgery.cause, r)
			}
		})
	}
}

func TestForgedMaps(t *testing.T) {
	f := newFixture(t, results.Verify)
	good, bad := must(f.Record(proved)), must(f.Record(violated))
	last := func(r *results.Record) *results.Part { return &r.Parts[len(r.Parts)-1] }
	testForgeries(t, f, map[string]forgery{
		"another cell's proof":      {violated, func(r *results.Record) { r.Verdict, r.Proof, r.Parts = query.Proved, good.Proof, nil }, "the claim is false at"},
		"proved with no proof":      {violated, func(r *results.Record) { r.Verdict, r.Parts = query.Proved, nil }, "no certificate"},
		"proved despite its parts":  {violated, func(r *results.Record) { r.Verdict = query.Proved }, "don't make it proved"},
		"violated with no point":    {proved, func(r *results.Record) { r.Verdict, r.Witness = query.Violated, nil }, "no counterexample"},
		"violated at a good point":  {proved, func(r *results.Record) { r.Verdict = query.Violated }, "doesn't meet"},
		"a witness from elsewhere":  {proved, func(r *results.Record) { r.Verdict, r.Witness = query.Violated, bad.Witness }, "outside"},
		"a short witness":           {violated, func(r *results.Record) { r.Witness = r.Witness[:1] }, "outside"},
		"excluded, yet reachable":   {proved, func(r *results.Record) { r.Verdict = query.Excluded }, "the claim is false at"},
		"proved for want of points": {excluded, func(r *results.Record) { r.Verdict = query.Proved }, "no point that meets"},
		"a point outside the assumption": {excluded, func(r *results.Record) {
			r.Verdict, r.Witness = query.Proved, results.Point{big.NewRat(-1, 1), new(big.Rat)}
		}, "assumption: the point"},
		"a truncated proof":  {proved, func(r *results.Record) { r.Proof = results.NewProof(must(f.ReadProof(r.Proof))[:2]) }, "ends too soon"},
		"a missing sub-cell": {violated, func(r *results.Record) { r.Parts = r.Parts[1:] }, "gap"},
		"a flipped sub-cell": {violated, func(r *results.Record) { last(r).Verdict, last(r).Proof = query.Proved, good.Proof }, "sub-cell 111"},
		"parts of an unknown cell": {violated, func(r *results.Record) {
			r.Verdict, last(r).Witness = query.Unknown, good.Witness
		}, "sub-cell 111, counterexample"},
	})
}

func TestForgedBounds(t *testing.T) {
	change := func(edit func(*results.Range)) func(*results.Record) {
		return func(r *results.Record) { edit(&r.Bounds[0]) }
	}
	testForgeries(t, newFixture(t, results.Bound), map[string]forgery{
		"a higher lower limit": {proved, change(func(r *results.Range) { r.Lower.Limit = r.Lower.Reached + 0.005 }), "lower bound of z"},
		"a lower upper limit":  {proved, change(func(r *results.Range) { r.Upper.Limit = r.Upper.Reached - 0.005 }), "upper bound of z"},
		"a value not reached":  {proved, change(func(r *results.Range) { r.Upper.Reached = r.Upper.Limit }), "value reached"},
		"a wide range":         {proved, change(func(r *results.Range) { r.Upper.Limit++ }), "tolerance"},
		"no proof":             {proved, change(func(r *results.Range) { r.Lower.Proof = nil }), "no certificate"},
		"another name":         {proved, change(func(r *results.Range) { r.Name = "limit" }), "in the place of z"},
		"no ranges":            {proved, func(r *results.Record) { r.Bounds = nil }, "0 ranges"},
		"an infinite lower limit": {proved, func(r *results.Record) {
			r.Verdict, r.Bounds[0].Converged, r.Bounds[0].Lower.Limit = query.Unknown, false, results.Number(math.Inf(1))
		}, "no certificate"},
	})
}

func TestAgainstComparesTheMathematics(t *testing.T) {
	for _, kind := range []results.Kind{results.Verify, results.Bound} {
		s, path := newFixture(t, kind).open(t), filepath.Join(t.TempDir(), "mine.yaml")
		for _, c := range []struct {
			from, to  string
			overrides []string
			same      bool
		}{
			{"let:", "let:\n  spare: exp(y) # never used", nil, true},
			{"limit: 1.35", "limit: 7", []string{"limit=1.350"}, true},
			{"limit: 1.35", "limit: 1.35000000000000000001", nil, kind == results.Bound},
			{"z <", "z <=", nil, kind == results.Bound},
			{"x/4", "x/5", nil, false},
			{"-0.9", "-0.8", nil, false},
			{"[0, 1]", "[0, 2]", nil, false},
		} {
			need(t, os.WriteFile(path, []byte(strings.Replace(testSpec, c.from, c.to, 1)), 0o666))
			if difference := must(s.Against(path, c.overrides)); (difference == "") != c.same {
				t.Errorf("%s run, with %q: %q", kind, c.to, difference)
			}
		}
	}
}

func findSolver(t *testing.T, name string) *Solver {
	solver, err := smt.Find(name, nil)
	if err != nil {
		t.Skip(name + " is not installed")
	}
	solver.Memory = 1 << 30
	return &Solver{&smt.Backend{Solver: solver}, time.Minute}
}

func TestSecondSolvers(t *testing.T) {
	word := func(r *results.Record) {
		r.Verdict, r.Proof, r.Parts, r.Attempts = query.Proved, nil, nil, []query.Attempt{{Backend: "dreal"}}
	}
	for _, name := range []string{"z3", "cvc5"} {
		t.Run(name, func(t *testing.T) {
			solver, f := findSolver(t, name), newFixture(t, results.Verify)
			f.forge(t, proved, word)
			if r := f.check(t, nil); r.SolversWord != 1 || r.Failure() == "" {
				t.Errorf("alone, the checker gives\n%v", r)
			}
			if r := f.check(t, solver); r.Failure() != "" || r.Decided != 1 || r.Leaves < r.Certificates {
				t.Errorf("with a solver it gives\n%v", r)
			}
			f.forge(t, violated, word)
			if r := f.check(t, solver); r.Invalid != 1 || r.Findings[0].Cell != violated {
				t.Errorf("a false word gives\n%v", r)
			}
			solver.Timeout = time.Nanosecond
			if r := f.check(t, solver); r.Valid != 0 || r.Unconfirmed != 2 || r.SolversWord != 2 {
				t.Errorf("a solver with no time gives\n%v", r)
			}
		})
	}
}

func TestExportedLeavesAreUnsatisfiable(t *testing.T) {
	findSolver(t, "z3")
	f, dir := newFixture(t, results.Verify), t.TempDir()
	s := f.open(t)
	written := must(s.Export(t.Context(), f.pool, cells.All(f.Tasks), smt.Format{}, dir))
	scripts := must(filepath.Glob(filepath.Join(dir, "*.smt2")))
	if len(scripts) != written || !slices.Contains(scripts, filepath.Join(dir, "cell-3-leaf-000000.smt2")) {
		t.Errorf("%d leaves are in %v", written, scripts)
	}
	for _, script := range scripts {
		reply, _ := exec.CommandContext(t.Context(), "z3", "-T:60", "-memory:1024", script).Output()
		if !strings.HasPrefix(string(reply), "unsat") {
			t.Errorf("%s: %s", script, reply)
		}
	}
	if _, err := s.Export(t.Context(), f.pool, cells.All(f.Tasks), smt.Format{}, dir); err == nil {
		t.Error("an export is overwritten")
	}
}
