package shell

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestAShellSeesTheSameWords(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("sh is not installed")
	}
	words := []string{"plain", "", "two words", "it's", "$HOME", "a`b`c", "z[0]=θ", "x;y", "line\nbreak", "~", "*"}
	output, err := exec.Command("sh", "-c", Join(append([]string{"printf", `%s\0`}, words...)...)).Output()
	if got := strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00"); err != nil || !slices.Equal(got, words) {
		t.Errorf("got %q, %v", got, err)
	}
}
