// Package kernel is the trusted part of the checker. It never searches: told where to
// cut a region and which lines to use, it cuts, bounds or refutes.
//
// A [Theorem] has no exported field, and is made in only two ways: by a [Region] in
// which no violation is left, and by joining the theorems of all the parts of a
// [Split]. So whatever a driver does, [Prove] accepts no false claim, and [Confirm] no
// false counterexample.
//
// It computes only with integers. Floats come in and go out as data, by their bits.
// Read it in this order:
//
//	word.go, span.go   numbers: intervals of 61-bit words, or of rationals
//	arithmetic.go      the table's curves in those numbers
//	band.go            a curve between two parallel lines
//	row.go, matrix.go  affine functions, and the graph's weights as such
//	sum.go, fixed.go   their sums, in rationals and in fixed point
//	program.go         the graph as layers of neurons
//	system.go          what a region knows of those layers; the backward pass
//	corner.go          what a pass wins back from the first layer's chords
//	fold.go            making a region's system from the graph's, or its parent's
//	logic.go           what it knows of the violation condition
//	guide.go           what a driver may choose
//	region.go          the rules: splits, refutations and theorems
//
// Two files add no rule, only speed:
//
//	elementary.go      the commonest curves in words
//	table.go           sums at half the precision
//
// One more rule compares two evaluations, and adds to those:
//
//	relation.go        the graph as exact linear forms, in which twins cancel
//	quotient.go        bounds on those forms, divided by the size of the step
//	length.go          Euclidean lengths and spectral norms
//
// docs/certificates.md states the rules.
package kernel
