package bounds

import (
	"runtime/debug"
	"slices"

	"proofmap/internal/memory"
)

// buffers holds spare memory.
type buffers [][]float64

// largeBuffer is a size, 32 MB, beside which a garbage collection costs little.
const largeBuffer = 4 << 20

// take returns room for n numbers, in the smallest buffer that holds them.
func (b *buffers) take(n int) []float64 {
	best := -1
	for i, spare := range *b {
		if cap(spare) >= n && (best < 0 || cap(spare) < cap((*b)[best])) {
			best = i
		}
	}
	if best >= 0 {
		data := (*b)[best][:n]
		*b = slices.Delete(*b, best, best+1)
		return data
	}
	// All are too small. Dropping one keeps their number bounded.
	if *b = slices.Delete(*b, 0, min(1, len(*b))); n >= largeBuffer {
		*b = nil
	}
	return allocate(n)
}

// allocate frees the outgrown buffers before it makes a large one. Left to
// itself, the collector would let them double the peak.
func allocate(n int) []float64 {
	if n >= largeBuffer {
		debug.FreeOSMemory()
	}
	return memory.Make[float64](n, n)
}

// resize returns s with length n, reusing its memory if it can. The contents
// are arbitrary.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return memory.Make[T](n, n+n/8)
	}
	return s[:n]
}

// extend lengthens a slice by n, and returns the new part, whose contents are arbitrary.
func extend[T any](s *[]T, n int) []T {
	old := len(*s)
	*s = slices.Grow(*s, n)[:old+n]
	return (*s)[old:][:n]
}
