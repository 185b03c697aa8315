//go:build !z3 || !cgo

package z3api

import "io"

func libraryVersion() (version string, linked bool) { return "", false }

// Serve fails, since this build has no Z3 library.
func Serve(io.Reader, io.Writer) error { return errUnlinked }
