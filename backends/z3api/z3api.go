// Package z3api runs Z3 through its library, in builds with -tags z3.
//
// The library takes over SIGINT, never frees a context and can't be stopped
// safely, so it runs in a child process of our own program. That child calls
// [Serve], which makes it an SMT-LIB solver like any other.
package z3api

import (
	"errors"
	"os"

	"proofmap/backends/smt"
	"proofmap/encoder"
)

// Name is the back end's name.
const Name = "z3-api"

// Find returns the solver that is this program, run with the arguments that make
// it call [Serve].
func Find(args ...string) (smt.Solver, error) {
	version, linked := libraryVersion()
	if !linked {
		return smt.Solver{}, errUnlinked
	}
	self, err := os.Executable()
	return smt.Solver{Name: Name, Dialect: encoder.Z3, Command: append([]string{self}, args...), Version: version}, err
}

var errUnlinked = errors.New(`this build has no Z3 library; install it with "apt install libz3-dev" or "brew install z3", and build proofmap with -tags z3`)
