package reluplex

import (
	"math"

	"proofmap/internal/kernel"
)

// forms is a vector of affine functions of a system's symbols, a row each.
//
// A row's error is at least its distance from the true value anywhere in the
// region, plus γ times its size, Σ|coefficient|·|symbol|. A sum of n products
// rounds by at most n·2⁻⁵³ of its size, and γ is over twice that for the longest
// sum of the task. So the second part pays in advance for the next linear
// combination: Σ wᵢ·rowᵢ, computed and bounded in floats, is within Σ|wᵢ|·errorᵢ.
type forms struct {
	kernel.Mat
	width  int
	errors []float64
}

const (
	// huge is the largest size that a row may have. Below it nothing overflows,
	// and all that underflow can lose in one step is far less than tiny.
	huge = 1e100
	tiny = 1e-150
)

func (f forms) len() int { return len(f.errors) }

func (f forms) row(i int) []float64 { return f.Data[i*f.Stride:][:f.width] }

// slice returns a view of count rows, and of their first width columns.
func (f forms) slice(first, count, width int) forms {
	return forms{kernel.Mat{Data: f.Data[first*f.Stride:], Stride: f.Stride}, width, f.errors[first:][:count]}
}

// set copies row j of src, times a sign, to row i.
func (f forms) set(i int, sign float64, src forms, j int) {
	row := f.row(i)[:src.width]
	if f.errors[i] = src.errors[j]; sign > 0 {
		copy(row, src.row(j))
	} else {
		scale(row, -1, src.row(j))
	}
}

// constant reports whether row i depends on no symbol.
func (f forms) constant(i int) bool {
	for _, c := range f.row(i)[1:] {
		if c != 0 {
			return false
		}
	}
	return true
}

// An arena hands out zeroed floats, and reuses them after a reset.
type arena struct {
	memory []float64
	used   int
}

func (a *arena) reset() { a.used = 0 }

func (a *arena) floats(n int) []float64 {
	if a.used+n > len(a.memory) {
		a.memory, a.used = make([]float64, len(a.memory)*3/2+n), 0
	}
	floats := a.memory[a.used:][:n:n]
	a.used += n
	clear(floats)
	return floats
}

func (a *arena) forms(rows, width int) forms {
	return forms{kernel.Mat{Data: a.floats(rows * width), Stride: width}, width, a.floats(rows)}
}

func newForms(rows, width int) forms { return new(arena).forms(rows, width) }

// scale sets dst to a·x.
func scale(dst []float64, a float64, x []float64) {
	for i, v := range x[:len(dst)] {
		dst[i] = a * v
	}
}

// addScaled adds a·x to the start of dst.
func addScaled(dst []float64, a float64, x []float64) {
	dst = dst[:len(x)]
	for i, v := range x {
		dst[i] += a * v
	}
}

func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// absDot returns Σ|aᵢ|·bᵢ.
func absDot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, v := range a {
		sum += math.Abs(v) * b[i]
	}
	return sum
}
