package backends_test

import (
	"context"
	"fmt"

	"proofmap/backends"
	"proofmap/backends/interval"
	"proofmap/certificate"
	"proofmap/inputs"
	"proofmap/spec"
)

func ExampleChain() {
	s, err := spec.Load(inputs.Open("../examples/lane"), "spec.yaml", nil)
	if err != nil {
		panic(err)
	}
	ctx, task := context.Background(), s.Task(130)
	answer := backends.Chain{Backends: []backends.Backend{interval.New(nil)}}.Decide(ctx, task)
	fmt.Println(answer.Verdict, certificate.Check(ctx, task, answer.Proof))
	// Output: proved <nil>
}
