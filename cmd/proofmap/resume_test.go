//go:build unix

package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"proofmap/results"
)

// laneStrip is a part of the lane map with both verdicts.
var laneStrip = []string{"../../examples/lane/spec.yaml", "--set", "d.range=-0.8,-0.4", "--set", "d.cells=6"}

func mustRun(t *testing.T, command ...string) string {
	t.Helper()
	output, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
	return string(output)
}

func verifyLaneStrip(dir string) []string {
	return slices.Concat([]string{"proofmap", "verify", "--out", dir}, laneStrip)
}

// checkLikePlainRun compares a run with one of the lane strip that met no trouble.
func checkLikePlainRun(t *testing.T, dir string) {
	t.Helper()
	plain, changes := t.TempDir(), t.TempDir()
	mustRun(t, verifyLaneStrip(plain)...)
	mustRun(t, "proofmap", "diff", plain, dir, "--out", changes)
	if table, err := os.ReadFile(filepath.Join(changes, "diff.csv")); err != nil || bytes.Count(table, []byte("\n")) != 1 {
		t.Errorf("the verdicts differ from a plain run's: %v\n%s", err, table)
	}
	mustRun(t, "proofmap", "check", dir)
}

func finishedLines(dir string) []byte {
	journal, _ := os.ReadFile(filepath.Join(dir, results.JournalFile))
	return journal[:bytes.LastIndexByte(journal, '\n')+1]
}

func TestAKilledRunGoesOn(t *testing.T) {
	dir, random := filepath.Join(t.TempDir(), "run"), rand.New(rand.NewPCG(1, 2))
	command := verifyLaneStrip(dir)
	var finished []byte
	for round := range 12 {
		process := exec.Command(command[0], command[1:]...)
		if err := process.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(random.Int64N(int64(round+1) * int64(8*time.Millisecond))))
		_ = process.Process.Signal([]os.Signal{syscall.SIGKILL, syscall.SIGINT}[round%2])
		_ = process.Wait()
		if status := process.ProcessState.ExitCode(); status > 0 && status != exitInterrupted {
			t.Fatalf("round %d ended with status %d", round, status)
		}
		if !bytes.HasPrefix(finishedLines(dir), finished) {
			t.Fatalf("round %d lost finished cells", round)
		}
		finished = finishedLines(dir)
	}
	mustRun(t, command...)
	if lines := bytes.Count(finishedLines(dir), []byte("\n")); lines != 120 {
		t.Errorf("120 cells took %d lines", lines)
	}
	checkLikePlainRun(t, dir)
}

// A limit on file sizes makes writes fail part way, as a full disk does.
func TestARunGoesOnAfterAFullDisk(t *testing.T) {
	dir := t.TempDir()
	mustRun(t, append(verifyLaneStrip(dir), "--cells", "0")...)
	limited := exec.Command("sh", append([]string{"-c", `trap '' XFSZ; ulimit -f 8; exec "$@"`, "sh"}, verifyLaneStrip(dir)...)...)
	output, _ := limited.CombinedOutput()
	if limited.ProcessState.ExitCode() != exitError || !strings.Contains(string(output), "will go on from here") {
		t.Fatalf("got status %d: %s", limited.ProcessState.ExitCode(), output)
	}
	mustRun(t, verifyLaneStrip(dir)...)
	checkLikePlainRun(t, dir)
}

func TestMergedShardsMakeThePlainRun(t *testing.T) {
	dir := t.TempDir()
	merge := []string{"proofmap", "merge", "--out", dir}
	for _, shard := range []string{"1/2", "2/2"} {
		merge = append(merge, t.TempDir())
		mustRun(t, append(verifyLaneStrip(merge[len(merge)-1]), "--shard", shard)...)
	}
	mustRun(t, merge...)
	checkLikePlainRun(t, dir)
}
