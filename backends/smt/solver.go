package smt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"proofmap/backends/process"
	"proofmap/encoder"
)

// Placeholders in a solver's command.
const (
	FilePlaceholder  = "{file}" // the script; without it, the script comes on stdin
	DeltaPlaceholder = "{delta}"
)

// A Solver is a program that answers SMT-LIB scripts.
type Solver struct {
	Name        string
	Dialect     encoder.Dialect
	Command     []string
	Memory      int64    // limit in bytes, or 0
	Alone       bool     // see [process.Command]
	Incremental []string // the command that answers script after script on stdin, or nil
	Version     string   // as the program reports it
}

// A known solver is one whose flags we know.
type known struct {
	name         string
	dialect      encoder.Dialect
	flags, stdin []string
	incremental  []string // nil if it is never used so
	install      string
}

var knownSolvers = []known{
	{"dreal", encoder.DReal, []string{"--precision", DeltaPlaceholder}, []string{"--in"}, nil,
		"install it from https://github.com/dreal/dreal4"},
	{"z3", encoder.Z3, nil, []string{"-in"}, []string{},
		`install it with "apt install z3" or "brew install z3"`},
	{"cvc5", encoder.CVC5, []string{"--lang", "smt2"}, nil, []string{"--incremental"},
		`install it with "apt install cvc5", or from https://github.com/cvc5/cvc5/releases`},
}

// KnownNames returns the solvers that [Find] knows.
func KnownNames() []string {
	names := make([]string, len(knownSolvers))
	for i, k := range knownSolvers {
		names[i] = k.name
	}
	return names
}

// versionTime limits how long a solver may take to say its version.
const versionTime = 2 * time.Second

// Find locates a known solver. The command is its path and extra flags, or empty
// to search PATH for its name.
func Find(name string, command []string) (Solver, error) {
	i := slices.IndexFunc(knownSolvers, func(k known) bool { return k.name == name })
	if i < 0 {
		return Solver{}, fmt.Errorf("%q is none of %s", name, strings.Join(KnownNames(), ", "))
	}
	k := knownSolvers[i]
	if len(command) == 0 {
		command = []string{name}
	}
	command, err := Locate(command)
	if err != nil {
		return Solver{}, fmt.Errorf("%w; %s, or give its path with --solver %s=PATH", err, k.install, name)
	}
	s := Solver{Name: name, Dialect: k.dialect, Command: slices.Concat(command, k.flags), Alone: isItself(name, command[0])}
	probe := slices.DeleteFunc(slices.Clone(command), holdsFile)
	if len(probe) == len(command) {
		s.Command = append(s.Command, k.stdin...)
		if k.incremental != nil {
			s.Incremental = slices.Concat(s.Command, k.incremental)
		}
	}

	ctx, cancel := context.WithTimeout(context.Background(), versionTime)
	defer cancel()
	result, err := process.Run(ctx, process.Command{Args: append(probe, "--version")})
	const cannotExecute, notFound = 126, 127 // as the shell and the loader exit
	switch {
	case errors.Is(err, context.DeadlineExceeded):
	case err != nil:
		return s, fmt.Errorf("%w; %s", err, k.install)
	case result.State.ExitCode() == cannotExecute || result.State.ExitCode() == notFound:
		return s, fmt.Errorf("%s doesn't start (%s); %s", command[0], result.Failure(), k.install)
	}
	line, _, _ := strings.Cut(string(result.Stdout), "\n")
	s.Version = cmp.Or(strings.TrimPrefix(process.Excerpt([]byte(line)), "This is "), "unknown version")
	return s, nil
}

// isItself reports whether a program is a known solver's own, and no wrapper or script around it.
func isItself(name, program string) bool {
	path, _ := filepath.EvalSymlinks(program)
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [4]byte
	_, _ = io.ReadFull(file, magic[:])
	return filepath.Base(path) == name && string(magic[:]) == "\x7fELF"
}

// Locate returns a command with the path of its program.
func Locate(command []string) ([]string, error) {
	path, err := exec.LookPath(command[0])
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%s is not on PATH", command[0])
	} else if err != nil {
		return nil, fmt.Errorf("%s can't be run: %w", command[0], errors.Unwrap(err))
	}
	return append([]string{path}, command[1:]...), nil
}

func holdsFile(word string) bool { return strings.Contains(word, FilePlaceholder) }

// run puts a script to the solver. The error is ctx's, or says why it couldn't run.
func (s Solver) run(ctx context.Context, delta float64, script func(io.Writer) error) (Reply, error) {
	c, path := process.Command{Input: script, Memory: s.Memory, Alone: s.Alone}, ""
	if slices.ContainsFunc(s.Command, holdsFile) {
		file, err := os.CreateTemp("", "proofmap-*.smt2")
		if err != nil {
			return Reply{}, err
		}
		c.Input, path = nil, file.Name()
		defer os.Remove(path)
		if err := errors.Join(script(file), file.Close()); err != nil {
			return Reply{}, err
		}
	}
	precision := strconv.FormatFloat(delta, 'g', -1, 64)
	for _, word := range s.Command {
		c.Args = append(c.Args, strings.ReplaceAll(strings.ReplaceAll(word, DeltaPlaceholder, precision), FilePlaceholder, path))
	}
	result, err := process.Run(ctx, c)
	if err != nil {
		return Reply{}, err
	}
	return replyOf(result), nil
}
