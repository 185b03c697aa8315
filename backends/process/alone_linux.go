package process

import (
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

const canStartAlone = true

// startAlone has the kernel kill a program when the thread that started it ends. So the
// caller keeps that thread until it calls forget.
func startAlone(cmd *exec.Cmd, memory int64) (forget func(), err error) {
	runtime.LockOSThread()
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	if err := cmd.Start(); err != nil {
		runtime.UnlockOSThread()
		return nil, err
	}
	if memory > 0 { // it has no input yet, and so nothing to fill memory with
		_ = unix.Prlimit(cmd.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: uint64(memory), Max: uint64(memory)}, nil)
	}
	return runtime.UnlockOSThread, nil
}
