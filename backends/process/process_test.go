//go:build linux

package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// scriptVariable makes the test binary a parent that runs one script.
const scriptVariable = "PROCESS_TEST_SCRIPT"

// alonePrefix starts a script that starts no other program.
const alonePrefix = ": alone; "

func TestMain(m *testing.M) {
	if script := os.Getenv(scriptVariable); script != "" {
		_, _ = Run(context.Background(), Command{Args: []string{"sh", "-c", script}, Alone: strings.HasPrefix(script, alonePrefix), Input: func(io.Writer) error {
			fmt.Println("started")
			return nil
		}})
		return
	}
	m.Run()
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program + " is not installed")
		}
	}
}

func shell(script string) Command {
	return Command{Args: []string{"sh", "-c", script}, Memory: 1 << 30}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never true: " + what)
		}
	}
}

// A family is a script with one child in its group and one that has left it.
type family struct{ file string }

func newFamily(t *testing.T) family {
	t.Helper()
	need(t, "setsid", "wc")
	return family{filepath.Join(t.TempDir(), "pids")}
}

func (f family) script(ending string) string {
	child := fmt.Sprintf(`sh -c 'echo $$ >> %s; exec sleep 60'`, f.file)
	return fmt.Sprintf("echo $$ >> %s; %s & setsid %s & %s", f.file, child, child, ending)
}

func (f family) pids() []string {
	text, _ := os.ReadFile(f.file)
	return strings.Fields(string(text))
}

func (f family) started() bool { return len(f.pids()) == 3 }

func (f family) dead() bool {
	for _, pid := range f.pids() {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil && !strings.Contains(string(stat), ") Z") {
			return false
		}
	}
	return f.started()
}

func TestStreamsAndStatus(t *testing.T) {
	c := shell("cat; echo broken >&2; exit 3")
	c.Input = func(w io.Writer) error {
		_, err := io.WriteString(w, "script")
		return err
	}
	result, err := Run(t.Context(), c)
	if err != nil || string(result.Stdout) != "script" || result.Failure() != "exit status 3: broken" {
		t.Errorf("got %q, %q, %v", result.Stdout, result.Failure(), err)
	}
}

func TestInputErrors(t *testing.T) {
	c := shell("true")
	c.Input = func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<20))
		return err
	}
	if _, err := Run(t.Context(), c); err != nil {
		t.Errorf("unread input gives %v", err)
	}
	unwritable := errors.New("unwritable")
	c.Input = func(io.Writer) error { return unwritable }
	if _, err := Run(t.Context(), c); !errors.Is(err, unwritable) {
		t.Errorf("got %v", err)
	}
}

func TestLimits(t *testing.T) {
	need(t, "dd")
	if _, err := Run(t.Context(), shell("cat /dev/zero")); err == nil || !strings.Contains(err.Error(), "past the limit") {
		t.Errorf("endless output gives %v", err)
	}
	for limit, fits := range map[int64]bool{16 << 20: false, 256 << 20: true} {
		c := shell("dd if=/dev/zero of=/dev/null bs=32M count=1")
		c.Memory = limit
		if result, err := Run(t.Context(), c); err != nil || result.State.Success() != fits {
			t.Errorf("32 MB under a limit of %d: %q, %v", limit, result.Failure(), err)
		}
	}
}

func TestAProgramAloneHasItsLimitBeforeItsInput(t *testing.T) {
	c := shell("read -r line; ulimit -d")
	c.Alone = true
	if result, err := Run(t.Context(), c); err != nil || string(result.Stdout) != "1048576\n" {
		t.Errorf("got %q, %v", result.Stdout, err)
	}
}

func TestCancellingKillsAllDescendants(t *testing.T) {
	f := newFamily(t)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := Run(ctx, shell("trap '' TERM INT; exec >&- 2>&-; "+f.script("wait")))
		ended <- err
	}()
	eventually(t, "the family has started", f.started)
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	eventually(t, "the family is dead", f.dead)
}

func TestOrphansAreKilled(t *testing.T) {
	f := newFamily(t)
	result, err := Run(t.Context(), shell(f.script(fmt.Sprintf("until [ $(wc -l < %s) = 3 ]; do sleep 0.01; done; echo done", f.file))))
	if err != nil || string(result.Stdout) != "done\n" {
		t.Errorf("got %q, %v", result.Stdout, err)
	}
	eventually(t, "the family is dead", f.dead)
}

func TestOurCrashKillsAllDescendants(t *testing.T) {
	need(t, "pgrep")
	f := newFamily(t)
	crash(t, f.script("wait"), f)
}

func TestOurCrashKillsAProgramAlone(t *testing.T) {
	f := newFamily(t)
	crash(t, alonePrefix+"echo $$ $$ $$ > "+f.file+"; exec sleep 60", f)
}

// crash kills a parent that runs a script, and waits for the script's family to die.
func crash(t *testing.T, script string, f family) {
	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), scriptVariable+"="+script)
	output, err := parent.StdoutPipe()
	if err = errors.Join(err, parent.Start()); err != nil {
		t.Fatal(err)
	}
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the family has started", f.started)
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	eventually(t, "the family is dead", f.dead)
}
