//go:build unix

package smt

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"proofmap/encoder"
	"proofmap/query"
)

// scripted returns a back end whose solver is a shell script. Its $0 is δ, and
// its $1 the argument given.
func scripted(dialect encoder.Dialect, script, argument string) *Backend {
	return &Backend{Solver: Solver{Name: "scripted", Dialect: dialect, Command: []string{"sh", "-c", script, DeltaPlaceholder, argument}}}
}

func TestAFailedSolverGivesAReason(t *testing.T) {
	task := taskOf(t, "prove: x < 2")
	for script, reason := range map[string]string{
		"echo 'out of memory' >&2; kill -9 $$":             "signal: killed: out of memory",
		"echo unsat; kill -9 $$":                           "signal: killed",
		"echo unsat; exit 3":                               "exit status 3",
		"echo unsat; echo 'syntax error' >&2":              "syntax error",
		"echo '(stdin):4.13 : unexpected token' >&2":       "unexpected token",
		`echo '(error "bad sort")'; echo unsat; exit 1`:    "bad sort",
		`printf 'unsat\n(error "no model")\n'; kill -9 $$`: "signal: killed",
		"true": "no answer",
	} {
		answer := scripted(encoder.Z3, script, "").Decide(t.Context(), task)
		if answer.Verdict != query.Unknown || !strings.Contains(answer.Reason, reason) {
			t.Errorf("%s: %v (%s), want %q", script, answer.Verdict, answer.Reason, reason)
		}
	}
}

func TestAWrapperIsNotTheSolverItself(t *testing.T) {
	dir := t.TempDir()
	for name, start := range map[string]string{"z3": "\x7fELF", "cvc5": "#!/bin/sh", "launcher": "\x7fELF"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(start), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("launcher", filepath.Join(dir, "dreal")); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"z3": true, "cvc5": false, "dreal": false, "absent": false} {
		if isItself(name, filepath.Join(dir, name)) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestASlowSolverTimesOut(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if answer := scripted(encoder.Z3, "echo unsat; sleep 600", "").Decide(ctx, taskOf(t, "prove: x < 2")); answer.Reason != query.ReasonTimeout {
		t.Errorf("got %v (%s)", answer.Verdict, answer.Reason)
	}
}

func TestATallyKnowsTheAttemptThatWasStopped(t *testing.T) {
	var tally Tally
	ctx, cancel := context.WithCancel(tally.Attach(t.Context()))
	cancel()
	scripted(encoder.DReal, "", "").Decide(ctx, taskOf(t, "prove: x < 2"))
	if encoding, delta := tally.Latest(); encoding != "plain" || delta != DefaultDeltas()[0] {
		t.Errorf("got %q and %v", encoding, delta)
	}
}

func TestAScriptFileIsRemoved(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	answer := scripted(encoder.Z3, `grep -q check-sat "$1" && echo unsat`, FilePlaceholder).Decide(t.Context(), taskOf(t, "prove: x < 2"))
	if left, _ := os.ReadDir(dir); answer.Verdict != query.Proved || len(left) > 0 {
		t.Errorf("got %v (%s), and %v is left", answer.Verdict, answer.Reason, left)
	}
}

// TestRecordedDReal replays what dReal 4.21.06.2 printed for these claims. The
// file for each δ is testdata/NAME-δ.txt.
func TestRecordedDReal(t *testing.T) {
	for _, c := range []struct {
		name, claim string
		want        query.Verdict
		reasons     []string
	}{
		{"proved", "tanh(x) + y < 2", query.Proved, []string{""}},
		{"violated", "tanh(x) + y < 1.5", query.Violated, []string{""}},
		{"narrow", "x*(1 - x) < 0.2500001", query.Proved, []string{ReasonDeltaSat, ""}},
		{"tie", "relu(x) >= 0", query.Unknown, []string{ReasonDeltaSat, ReasonDeltaSat}},
	} {
		var want []query.Attempt
		for i, reason := range c.reasons {
			want = append(want, query.Attempt{Backend: "scripted", Encoding: "plain", Delta: DefaultDeltas()[i], Reason: reason})
		}
		backend := scripted(encoder.DReal, `cat "$1-$0.txt"`, filepath.Join("testdata", c.name))
		answer := backend.Decide(t.Context(), taskOf(t, "prove: "+c.claim))
		if diff := cmp.Diff(want, answer.Attempts, cmpopts.IgnoreFields(query.Attempt{}, "Seconds")); answer.Verdict != c.want || diff != "" {
			t.Errorf("%s: %v (%s)\n%s", c.name, answer.Verdict, answer.Reason, diff)
		}
	}
}

func TestSplittingEndsWhenItCannotHelp(t *testing.T) {
	backend := scripted(encoder.Z3, "echo sat; echo '((x0 0.0) (x1 0.0))'", "")
	for _, claim := range []string{"prove: tanh(x) < 2", "prove: 0*(1/x) < 1"} {
		if answer := backend.Decide(t.Context(), taskOf(t, claim)); answer.Reason != ReasonSpurious {
			t.Errorf("%s: %v (%s)", claim, answer.Verdict, answer.Reason)
		}
	}
}
