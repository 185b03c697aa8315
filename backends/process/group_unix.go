//go:build unix

package process

import (
	"fmt"
	"io"
	"maps"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

func command(c Command) *exec.Cmd {
	if c.Memory == 0 || c.Alone || runtime.GOOS != "linux" {
		return inOwnGroup(c.Args...)
	}
	// The shell sets the limit before the program can start another. It is on
	// data, not addresses, which Go, Java and CUDA reserve by the gigabyte.
	limit := []string{"/bin/sh", "-c", `ulimit -d "$0" 2>/dev/null; exec "$@"`, strconv.FormatInt(c.Memory>>10, 10)}
	return inOwnGroup(append(limit, c.Args...)...)
}

func inOwnGroup(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func freezeGroup(leader int) { _ = syscall.Kill(-leader, syscall.SIGSTOP) }

func killGroup(leader int) { _ = syscall.Kill(-leader, syscall.SIGKILL) }

// watchdogScript reads lines that each list all the running leaders. Its input
// ends when this process does, in whatever way, and it kills the last list.
const watchdogScript = `
end() {
	for child in $(pgrep -P "$1"); do end "$child"; done
	kill -s KILL -- "-$1" "$1"
}
running=
while read -r line; do running=$line; done
for leader in $running; do end "$leader"; done`

// The watchdog is a shell, started on first use. It has a group of its own, so
// that a signal to ours spares it.
var watchdog struct {
	sync.Mutex
	input   io.Writer
	leaders map[int]bool
}

// watch has the watchdog look after a group until forget is called.
func watch(leader int) (forget func()) {
	tellWatchdog(func(leaders map[int]bool) { leaders[leader] = true })
	return func() { tellWatchdog(func(leaders map[int]bool) { delete(leaders, leader) }) }
}

func tellWatchdog(change func(leaders map[int]bool)) {
	watchdog.Lock()
	defer watchdog.Unlock()
	if watchdog.leaders == nil {
		watchdog.leaders = map[int]bool{}
	}
	change(watchdog.leaders)
	if watchdog.input == nil {
		cmd := inOwnGroup("/bin/sh", "-c", watchdogScript)
		cmd.Dir = "/"
		input, err := cmd.StdinPipe()
		if err != nil || cmd.Start() != nil {
			return // the next change tries again
		}
		go func() { _ = cmd.Wait() }()
		watchdog.input = input
	}
	list := strings.Trim(fmt.Sprint(slices.Collect(maps.Keys(watchdog.leaders))), "[]")
	if _, err := fmt.Fprintln(watchdog.input, list); err != nil {
		watchdog.input = nil
	}
}
