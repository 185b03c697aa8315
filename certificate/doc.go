// Package certificate is the proof format, and the exact check of one proof or
// counterexample against its task.
//
// The checker shares no arithmetic with the back ends, and uses only integers.
// It is written once over a kind of number, and runs on two: words, which round
// outward and are fast, and rationals, which settle ties. Read it in this order:
//
//	proof.go, encoding.go   what a proof is, and its bytes
//	number.go, form.go      what a kind of number offers; intervals and affine forms
//	word.go, wordform.go    the fast kind
//	rational.go             the exact kind
//	band.go                 a function between two parallel lines
//	region.go, graph.go     every value of a region as an affine form
//	logic.go, refute.go     when a region holds no violation
//	outline.go, check.go    the tree of splits
//	leaf.go                 what the checker tries at a leaf
//	witness.go              counterexamples
//	obligation.go           leaves for a second solver
//
// docs/certificates.md states the rules.
package certificate
