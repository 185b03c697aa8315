package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"proofmap/query"
	"proofmap/results"
)

// TestTutorial runs the commands that docs/tutorial.md shows.
func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	for line := range strings.Lines(string(page)) {
		if args, ok := strings.CutPrefix(line, "$ proofmap "); ok {
			command := exec.Command("proofmap", strings.Fields(args)...)
			output, err := command.CombinedOutput()
			if brokeCells := strings.HasPrefix(args, "diff") && command.ProcessState.ExitCode() == exitCheckFailed; err != nil && !brokeCells {
				t.Fatalf("%s%v\n%s", line, err, output)
			}
		}
	}
	violated := func(dir string) (count int) {
		run, err := results.Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer run.Close()
		for range run.Cells(func(cell results.Summary) bool { return cell.Verdict != query.Proved }) {
			count++
		}
		return count
	}
	if before, after := violated("before"), violated("after"); before == 0 || after > before/2 {
		t.Errorf("%d cells fail before retraining, and %d after", before, after)
	}
}
