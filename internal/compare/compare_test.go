package compare

import (
	"bytes"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"proofmap/cells"
	"proofmap/query"
)

func readList(t *testing.T, text string) (*Instances, error) {
	path := filepath.Join(t.TempDir(), "instances.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadInstances(path, time.Minute)
}

func TestListsAsPeopleSaveThem(t *testing.T) {
	want := []Instance{{"onnx/a b.onnx", "p.vnnlib", 1500 * time.Millisecond}, {"b.onnx", "q.vnnlib", time.Minute}}
	for _, text := range []string{
		"onnx/a b.onnx,p.vnnlib,1.5\nb.onnx,q.vnnlib\n",
		"\ufeffMy list v1.2\r\nonnx;vnnlib;timeout\r\n\r\nonnx\\a b.onnx;p.vnnlib;1,5\r\nb.onnx;q.vnnlib;60\r\n",
	} {
		if list, err := readList(t, text); err != nil || !slices.Equal(list.List, want) {
			t.Errorf("%q: got %v, %v", text, list, err)
		}
	}
	for text, want := range map[string]string{
		"":                                   "instances.csv",
		"a.onnx,p.vnnlib,1\nb.onnx\n":        "instances.csv:2: expected a network, a query",
		"a.onnx,p.vnnlib,soon\n":             "instances.csv:1",
		"a.onnx,p.vnnlib,-1\n":               "time limit",
		"a.onnx,p.vnnlib,1\n,q.vnnlib,1\n":   "instances.csv:2",
		"onnx,vnnlib,timeout\nsome,more,x\n": "lists no instance",
	} {
		if _, err := readList(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", text, err, want)
		}
	}
}

func testRace() *Race {
	r := &Race{Format: Format, Course: Course{Hash: "h", Count: 6, Limit: 10 * time.Second}, Entrants: []Entrant{{Label: "a"}, {Label: "b_1", Version: "50% | $x"}}}
	add := func(id cells.ID, label string, v query.Verdict, reason string, seconds float64) {
		r.add(Result{Key: Key{id, label, 1}, Verdict: v, Reason: reason, Wall: seconds})
	}
	add(0, "a", query.Proved, "", 1)
	add(0, "b_1", query.Proved, "", 4)
	add(1, "a", query.Unknown, "=crashed", 0.5)
	add(1, "b_1", query.Violated, "", 4)
	add(2, "a", query.Excluded, "", 3)
	add(2, "b_1", query.Excluded, "", 10.5) // too late
	add(3, "a", query.Proved, "", 2)        // wrong
	add(3, "b_1", query.Violated, "", 8)
	add(4, "a", query.Proved, "", 1) // which b hasn't run
	return r
}

func TestSummary(t *testing.T) {
	got := testRace().Summary()
	counts := func(s Standing) [9]float64 {
		return [...]float64{float64(s.Proved), float64(s.Violated), float64(s.Excluded), float64(s.Unknown), float64(s.Timeouts),
			float64(s.Wrong), float64(s.Unique), float64(s.Fastest), s.PAR2}
	}
	for i, want := range [][9]float64{{1, 0, 1, 1, 0, 1, 1, 2, 11}, {1, 2, 0, 0, 1, 0, 2, 2, 9}, {1, 2, 1, 0, 0, 0, 0, 0, 4}} {
		if s := append(got.Standings, got.VirtualBest)[i]; counts(s) != want {
			t.Errorf("%s has %v, want %v", s.Backend, counts(s), want)
		}
	}
	if p := got.Pairs[0]; p.Both != 1 || p.OnlyFirst != 1 || p.OnlySecond != 2 || math.Abs(p.Ratio-4) > 1e-9 {
		t.Errorf("the pair is %+v", p)
	}
	if got.Cases != 4 || got.Incomplete != 1 || got.NotRun != 1 || len(got.Disputes) != 1 || !strings.HasPrefix(got.Disputes[0], "cell 3: a says proved, b_1 says violated") {
		t.Errorf("got %+v", got)
	}
}

func TestACaseCountsByItsMedianRun(t *testing.T) {
	r := &Race{Course: Course{Count: 1, Limit: 10 * time.Second}, Entrants: []Entrant{{Label: "a"}}}
	for i, seconds := range []float64{3, 11, 1} {
		r.add(Result{Key: Key{0, "a", i + 1}, Verdict: query.Proved, Wall: seconds})
	}
	if s := r.Summary().Standings[0]; math.Abs(s.PAR2-8) > 1e-9 || s.Seconds != 3 || s.Proved != 1 || spread(&s) != "1 s to 20 s" {
		t.Errorf("got %+v", s)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(testRace().Save(dir), new(Race).Save(t.TempDir())); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{CSVFile: "'=crashed", LaTeXFile: `50\% \textbar{} \$x`, MarkdownFile: `| b\_1 |`, "scatter-a-vs-b_1.svg": "b_1"} {
		if text, err := os.ReadFile(filepath.Join(dir, name)); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %s (%v):\n%s", name, want, err, text)
		}
	}
}

// A solver that --solver adds has its command for a version.
const awkward = "/home/José/版本/z3 --in \x1b[1m ≥ 100% & $x^2~{y}\\z #1 <a|b> \"q\" ``t'' !` ,, δ"

func TestLaTeXIsASCIIWithNoLigatures(t *testing.T) {
	text := latex(awkward)
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '`' || r == '"' }) || !strings.Contains(text, `-\kern0pt-in`) || !strings.Contains(text, "U+7248") {
		t.Errorf("got %s", text)
	}
}

func TestTheTableAndAPlotCompile(t *testing.T) {
	if _, err := exec.LookPath("pdflatex"); err != nil {
		t.Skip("pdflatex is not installed")
	}
	r, dir := testRace(), t.TempDir()
	r.Entrants[0].Version = awkward
	paper := `\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\input{table.tex}\includegraphics[width=\linewidth]{cactus.pdf}\end{document}`
	if err := errors.Join(r.Save(dir), os.WriteFile(filepath.Join(dir, "paper.tex"), []byte(paper), 0o600)); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper.tex")
	cmd.Dir = dir
	if log, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, log)
	}
}

// A kill may cut the journal anywhere.
func TestEveryCutOfAJournalResumes(t *testing.T) {
	want, dir := testRace(), t.TempDir()
	fill := func() {
		f, err := Create(dir, want.Course, want.Entrants)
		if err == nil {
			err = errors.Join(f.take(want, f.append), f.journal.Close())
			f.unlock()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	fill()
	path := filepath.Join(dir, JournalFile)
	whole, _ := os.ReadFile(path)
	for _, size := range []int{0, 1, bytes.IndexByte(whole, '\n'), len(whole) / 2, len(whole) - 1} {
		if err := os.Truncate(path, int64(size)); err != nil {
			t.Fatal(err)
		}
		fill()
		if got, _ := os.ReadFile(path); !bytes.Equal(got, whole) {
			t.Errorf("after a cut at %d:\n%s", size, got)
		}
	}
	if _, err := Create(dir, want.Course, []Entrant{{Label: "a", Version: "2"}}); err == nil {
		t.Error("two versions share a label")
	}
}
