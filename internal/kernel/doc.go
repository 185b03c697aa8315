// Package kernel holds the numeric inner loops, on float64.
//
// Each kernel has AVX-512 and AVX2 versions, generated with avo by the program
// in gen, and a pure Go twin. The widest set that the processor has is chosen
// at start-up. The versions may differ in rounding, within the error that each
// kernel states.
package kernel

//go:generate go run ./gen -family product -pkg kernel -out product_gen_amd64.s -stubs product_gen_amd64.go
//go:generate go run ./gen -family rows -pkg kernel -out rows_gen_amd64.s -stubs rows_gen_amd64.go
//go:generate go run ./gen -family elementwise -pkg kernel -out elementwise_gen_amd64.s -stubs elementwise_gen_amd64.go
