//go:build !linux

package process

import (
	"errors"
	"os/exec"
)

const canStartAlone = false

func startAlone(*exec.Cmd, int64) (forget func(), err error) { return nil, errors.ErrUnsupported }
