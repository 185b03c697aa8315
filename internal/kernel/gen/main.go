// Gen writes one family of assembly kernels, for AVX2 and for AVX-512.
package main

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"
)

// families holds each family's generator. A family's file adds its own.
var families = map[string]func(isa){}

func main() {
	name := flag.String("family", "", "the kernels to write")
	flag.Parse()
	generate := families[*name]
	if generate == nil {
		log.Fatalf("no family %q", *name)
	}
	build.ConstraintExpr("amd64,!purego")
	generate(avx2)
	generate(avx512)
	build.Generate()
}
