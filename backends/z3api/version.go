//go:build z3 && cgo

package z3api

// #cgo LDFLAGS: -lz3
// #include <z3.h>
import "C"

func libraryVersion() (version string, linked bool) {
	return "libz3 " + C.GoString(C.Z3_get_full_version()), true
}
