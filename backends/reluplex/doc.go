// Package reluplex is a complete back end for piecewise-linear networks, after
// Katz, Barrett, Dill, Julian and Kochenderfer (arXiv 1702.01135).
//
// The search cuts a task into regions, by the phases of neurons, the cases of
// disjunctions and, where it pays, the inputs. In each region:
//
//   - The query is a system of affine rows, each with a bound on its rounding
//     error (forms.go, system.go). The first comes from the graph's own weights
//     (unfold.go), and each other from its parent's. Stable neurons are folded
//     away, and the rest are pairs, whose ranges come from the rows (tighten.go).
//   - The simplex method (simplex.go) solves the triangle relaxation
//     (relaxation.go) and repairs violated pairs (repair.go). It is not trusted.
//   - Its multipliers close the region only if they refute the rows, errors
//     included (farkas.go). They are the leaf of the certificate.
//   - Where floats can't decide, the region is posed again in rationals
//     (exact.go, exactrows.go, rational.go).
//   - Otherwise it is split (examine.go, branch.go), and the search goes on
//     (search.go, crew.go), jumping over cases that no conflict needed
//     (backjump.go).
package reluplex
