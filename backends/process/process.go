// Package process runs other people's programs so that none outlives its job.
//
// Each program leads a process group of its own, which is killed as a whole,
// along with the descendants that left it. A watchdog does the killing if this
// process dies first.
package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"proofmap/internal/memory"
)

// maxOutput limits what is kept of each stream. A model with a million
// variables fits.
const maxOutput = 64 << 20

// maxReason limits how much of a program's stderr goes into a reason.
const maxReason = 300

// drainTime is how long a stream may stay open once its program has ended,
// before whatever holds it is taken for a stray.
const drainTime = 200 * time.Millisecond

// shortCall is the time within which most calls of a solver end.
const shortCall = 50 * time.Millisecond

// A Command is a program to run.
type Command struct {
	Args   []string
	Input  func(io.Writer) error // writes its stdin, and stops when a write fails; may be nil
	Memory int64                 // bytes of data for each of its processes, on Linux; 0 for no limit

	// Alone promises that the program starts no other. On Linux it then needs no shell to
	// set its limit and no watchdog, which would cost a tenth of a short call.
	Alone bool
}

// A Result is what a program that ended by itself left.
type Result struct {
	Stdout, Stderr []byte
	State          *os.ProcessState
}

// Failure returns "" if the program succeeded, and otherwise how it ended, with
// its stderr.
func (r Result) Failure() string {
	if r.State.Success() {
		return ""
	}
	return strings.TrimSuffix(r.State.String()+": "+Excerpt(r.Stderr), ": ")
}

// Excerpt returns a program's output as one short line.
func Excerpt(output []byte) string {
	text := []rune(strings.Join(strings.Fields(string(output)), " "))
	if len(text) > maxReason {
		// The cause is usually at one end.
		return string(text[:maxReason/2]) + " … " + string(text[len(text)-maxReason/2:])
	}
	return string(text)
}

// launch starts a command, and sees that it ends with this process until forget is called.
func launch(cmd *exec.Cmd, c Command) (forget func(), err error) {
	if c.Alone && canStartAlone {
		return startAlone(cmd, c.Memory)
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return watch(cmd.Process.Pid), nil
}

// Run runs a command until it ends or ctx does, when the error is ctx's.
func Run(ctx context.Context, c Command) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	stdout, err := newStream()
	if err != nil {
		return Result{}, err
	}
	defer stdout.close()
	stderr, err := newStream()
	if err != nil {
		return Result{}, err
	}
	defer stderr.close()

	cmd := command(c)
	cmd.Stdout, cmd.Stderr = stdout.writer, stderr.writer
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return Result{}, err
	}
	forget, err := launch(cmd, c)
	if err != nil {
		return Result{}, err
	}
	defer forget()
	leader := cmd.Process.Pid
	defer memory.Count(ctx, leader)()
	stdout.start()
	stderr.start()

	var inputErr error
	var helpers sync.WaitGroup
	helpers.Go(func() { inputErr = feed(stdin, c.Input) })
	exited := make(chan struct{})
	gauge := newGauge(ctx, leader, c.Alone)
	helpers.Go(func() {
		for {
			select {
			case <-gauge.due():
				gauge.glance()
			case <-ctx.Done():
				gauge.sample()
				killTree(leader)
				return
			case <-exited:
				return
			}
		}
	})
	// Go's monitor thread keeps waking in the first milliseconds of a blocking wait, but
	// not of one for a pipe.
	select {
	case <-stdout.drained:
	case <-time.After(shortCall):
	}
	_ = cmd.Wait() // the state says how it ended
	close(exited)
	helpers.Wait()
	killGroup(leader)
	gauge.finish(cmd.ProcessState)
	outputErr := errors.Join(stdout.finish(), stderr.finish())

	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	return Result{stdout.text.Bytes(), stderr.text.Bytes(), cmd.ProcessState}, errors.Join(inputErr, outputErr)
}

// feed writes a program's input. A program may end without reading it all, so a
// failed write is no error.
func feed(stdin io.WriteCloser, input func(io.Writer) error) error {
	defer stdin.Close()
	if input == nil {
		return nil
	}
	err := input(stdin)
	if _, unread := errors.AsType[*os.PathError](err); unread {
		return nil
	}
	return err
}

// A stream collects one output of a program.
type stream struct {
	reader, writer *os.File
	text           bytes.Buffer
	drained        chan struct{}
}

func newStream() (*stream, error) {
	reader, writer, err := os.Pipe()
	return &stream{reader: reader, writer: writer, drained: make(chan struct{})}, err
}

// start begins to read, once the program has its own copy of the writer.
func (s *stream) start() {
	s.writer.Close()
	go func() {
		defer close(s.drained)
		if _, err := io.CopyN(&s.text, s.reader, maxOutput); err == nil {
			s.reader.Close() // so that the program's next write fails
		}
	}()
}

// finish waits for the end of the stream, and kills the strays that delay it.
func (s *stream) finish() error {
	for waits := 0; ; waits++ {
		select {
		case <-s.drained:
			if s.text.Len() == maxOutput {
				return fmt.Errorf("its output is past the limit of %d MB", maxOutput>>20)
			}
			return nil
		case <-time.After(drainTime):
		}
		if waits > 0 {
			s.reader.Close()
		}
		for _, stray := range writersOf(s.reader) {
			killTree(stray)
		}
	}
}

func (s *stream) close() {
	s.reader.Close()
	s.writer.Close()
}
