package process

import (
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// Own returns this process's CPU time so far.
func Own() Usage {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user)
	span := func(t windows.Filetime) time.Duration {
		return time.Duration(int64(t.HighDateTime)<<32|int64(t.LowDateTime)) * 100
	}
	return Usage{CPU: span(kernel) + span(user)}
}

// ForgetPeak does nothing, since no peak is measured on Windows.
func ForgetPeak() {}

func peakOf(*os.ProcessState) int64 { return 0 }

func eachInTree(int, func(int, Usage)) {}

func peakSoFar(int) int64 { return 0 }
