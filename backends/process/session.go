package process

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"

	"proofmap/internal/memory"
)

// A Session is a program that answers one request after another. It is not safe for
// concurrent use.
type Session struct {
	cmd    *exec.Cmd
	stdin  io.Writer
	stdout *bufio.Scanner
	stderr *stream
	end    func()
}

// Start starts a command, whose Input and Alone it ignores. The session must be closed.
func Start(c Command) (*Session, error) {
	c.Alone = false // no one thread lasts as long as a session
	stderr, err := newStream()
	if err != nil {
		return nil, err
	}
	cmd := command(c)
	cmd.Stderr = stderr.writer
	stdin, errIn := cmd.StdinPipe()
	stdout, errOut := cmd.StdoutPipe()
	if err = errors.Join(errIn, errOut); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stderr.close()
		return nil, err
	}
	forget := watch(cmd.Process.Pid)
	stderr.start()
	s := &Session{cmd: cmd, stdin: stdin, stdout: bufio.NewScanner(stdout), stderr: stderr}
	s.stdout.Buffer(nil, maxOutput)
	s.end = sync.OnceFunc(func() {
		killTree(cmd.Process.Pid)
		_ = cmd.Wait() // it also closes the pipes, which frees a blocked exchange
		_ = stderr.finish()
		stderr.close()
		forget()
	})
	return s, nil
}

// Exchange sends a request, and returns the lines that follow, up to one that last
// accepts. After an error, which is ctx's if that has ended, the session is closed.
func (s *Session) Exchange(ctx context.Context, request []byte, last func(line []byte) bool) ([]byte, error) {
	defer context.AfterFunc(ctx, s.end)()
	defer memory.Count(ctx, s.cmd.Process.Pid)()
	var sending sync.WaitGroup // a program may reply before it has read all
	defer sending.Wait()
	sending.Go(func() { _, _ = s.stdin.Write(request) })
	var reply bytes.Buffer
	for reply.Len() < maxOutput && s.stdout.Scan() {
		reply.Write(s.stdout.Bytes())
		if reply.WriteByte('\n'); last(s.stdout.Bytes()) {
			return reply.Bytes(), ctx.Err()
		}
	}
	s.end()
	return nil, cmp.Or(ctx.Err(), s.failure(s.cmd.ProcessState, reply.Bytes()))
}

func (s *Session) failure(state *os.ProcessState, reply []byte) error {
	result := Result{Stderr: append(reply, s.stderr.text.Bytes()...), State: state}
	return errors.New(cmp.Or(result.Failure(), "it ended without a reply: "+Excerpt(result.Stderr)))
}

// Close kills the program and its descendants.
func (s *Session) Close() { s.end() }
