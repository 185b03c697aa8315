//go:build unix

package process

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Own returns this process's CPU time so far, and its peak since [ForgetPeak].
func Own() Usage {
	var own syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &own) // it can't fail for ourselves
	u := Usage{CPU: time.Duration(own.Utime.Nano() + own.Stime.Nano()), Peak: highWater("/proc/self")}
	if u.Peak == 0 {
		u.Peak = residentBytes(&own)
	}
	return u
}

// ForgetPeak starts this process's peak afresh, on Linux.
func ForgetPeak() { _ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) }

func residentBytes(u *syscall.Rusage) int64 {
	if runtime.GOOS == "darwin" {
		return int64(u.Maxrss) //nolint:unconvert // it is narrower on some systems
	}
	return int64(u.Maxrss) << 10 //nolint:unconvert // likewise
}

// peakOf returns 0 where the figure may be the one that a child inherits from us on Linux.
// The kernel's counts lag on each core, so that one may be a little above ours.
func peakOf(state *os.ProcessState) int64 {
	if u, ok := state.SysUsage().(*syscall.Rusage); ok && residentBytes(u) > highWater("/proc/self")/4*5 {
		return residentBytes(u)
	}
	return 0
}

func peakSoFar(pid int) int64 { return highWater("/proc/" + strconv.Itoa(pid)) }

func highWater(dir string) (bytesHeld int64) {
	status, _ := os.ReadFile(dir + "/status")
	_, line, _ := bytes.Cut(status, []byte("VmHWM:"))
	_, _ = fmt.Sscan(string(line), &bytesHeld)
	return bytesHeld << 10
}

// tick is the unit of the times in /proc, on every architecture that Go supports.
const tick = 10 * time.Millisecond

// eachInTree visits a process and its descendants, each with its own usage.
func eachInTree(pid int, visit func(pid int, u Usage)) {
	dir := "/proc/" + strconv.Itoa(pid)
	stat, _ := os.ReadFile(dir + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])) // the name may hold anything
	const userField, systemField = 11, 12
	if len(fields) <= systemField {
		return
	}
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[systemField])
	visit(pid, Usage{CPU: time.Duration(user+system) * tick, Peak: peakSoFar(pid)})
	lists, _ := filepath.Glob(dir + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if id, err := strconv.Atoi(child); err == nil {
				eachInTree(id, visit)
			}
		}
	}
}
