// Package kernel holds the numeric inner loops, on float64.
//
// Each kernel has AVX-512 and AVX2 versions, generated with avo by the program
// in gen, and a pure Go twin. The widest set that the processor has is chosen
// at start-up. The versions may differ in rounding, within the error that each
// kernel states.
package kernel
