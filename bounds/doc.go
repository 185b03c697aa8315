// Package bounds computes sound ranges of a query's values over a box, in
// floating point.
//
// [For] compiles a query into stages, each an affine map followed by a curve or
// by products (compile.go, fuse.go). Over a box, a [Bounder] writes each neuron
// as a linear part plus a small residual (band.go, product.go), and carries every
// value as an affine function of the inputs and those residuals: a zonotope
// (forward.go, links.go). Plain intervals add what that can't know (plain.go).
//
// The result, a [Form], is itself a network, for that box and all boxes inside
// it. It holds only the neurons that have a residual, so smaller boxes start
// from it, and get a smaller one still (refold.go). Backward passes over a form
// narrow its neurons' ranges and bound weighted sums of atoms (backward.go,
// slopes.go). Residuals that cost more than they are worth count as errors
// (prune.go). A search may impose a phase on a ReLU, and read a form as a linear
// program (branch.go).
//
// A convolution's rows read few of the residuals, and list those (local.go, table.go,
// tailpass.go).
// [SubBoxes] bounds many boxes inside one form at once, and makes no forms of them
// (subboxes.go, schedule.go, lanepass.go, corners.go, planes.go).
//
// A [Network] is for inputs too many to be symbols. It keeps a range for each neuron
// (network.go, tighten.go), and runs batches of backward passes through the stages
// themselves (batch.go), over the patches that they depend on (cone.go, layout.go).
// Gradient ascent finds their slopes and multipliers (ascent.go).
//
// Every computed row carries a bound on its rounding error, by the model in
// rounding.go. Overflow becomes NaN, which fails every comparison that a proof
// needs.
package bounds
