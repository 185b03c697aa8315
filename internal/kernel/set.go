package kernel

import (
	"os"
	"slices"
)

// An instructionSet holds one version of the kernels. Where a kernel is nil its
// Go twin runs.
type instructionSet struct {
	name            string
	lanes, laneBits int

	panels       *panels
	panelVectors int
	peak         func(n int)

	adam func(w, gradient, mean, square *float64, n int, beta1, beta2, rate, epsilon, floor float64)

	dotRows, absDotRows func(dst, a, x *float64, stride, rows, cols int)
	addAbsRows          func(dst, a, factors *float64, stride, rows, cols int)
	scalePositive       func(dst, src, factors *float64, dstStride, srcStride, rows, cols int)
	scaleRows           func(dst, src, factors, shifts *float64, dstStride, srcStride, rows, cols int)
	selectWindow        func(dst, src *float64, dstStride, srcStride, rows, count int, order uint64)

	addLeast, farthest func(dst, c *float64, mid, radius float64)
	backReLU           func(row, c, chosen, lower *float64, upper float64)
	forthReLU          func(row, t, c, chosen *float64, mid, radius float64)

	laneHeads                func(coefficients, factors, heads *float32, picks *int32, n, stride int)
	laneBlocks               func(coefficients, factors, values *float32, offsets, blocks, picks *int32, n int)
	recover                  func(total, coefficients, budgets, caps, draws *float32, n int)
	budgets                  func(budgets, coefficients, radii *float32, n int)
	relaxLanes, relaxLeaning func(total, factors, coefficients, bands, leans *float32, picks *int32, n int)

	add, mul, div            binaryKernel
	relu, exp, sigmoid, tanh unaryKernel
}

// sets holds the versions that this processor runs, the best first.
var sets = append(vectorSets(), &instructionSet{name: "go"})

// active is the best set, or the one that PROOFMAP_KERNEL names if it can run.
var active = sets[max(0, slices.IndexFunc(sets, func(s *instructionSet) bool {
	return s.name == os.Getenv("PROOFMAP_KERNEL")
}))]
