package backendtest

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/nn/nntest"
	"proofmap/query"
)

// Slanted returns a task whose first two inputs move a network in nearly the same way, so that a
// shear suits it. Its claim is that the output stays within a margin of the least that a sample of
// the box finds, so with a negative one it is violated. A steep term in the first input makes it
// fail just outside the box. The network is convolutional, or else a perceptron.
func Slanted(seed uint64, convolutional bool, margin float64) query.Task {
	const inputs = 3
	rng, g, width := rand.New(rand.NewPCG(seed, 9)), new(nn.Graph), int64(4)
	var out nn.NodeID
	if convolutional {
		g, out = nntest.Camera(rng, inputs, 1, false)
	} else {
		mixing := &nn.Dense{Rows: inputs, Cols: inputs, W: []float64{4, 3.5, 0.5, 0, 0.1, 0, 0, 0, 0.1}}
		out, width = g.Linear(mixing, nil, g.Input(inputs)), 10
		for range 2 {
			out = g.Apply(curve.ReLU, g.Binary(nn.Mul, nntest.Dense(rng, g, out, 180, 0), g.Const(1.5)))
		}
		out = nntest.Dense(rng, g, g.Apply(curve.Tanh, out), 1, 0)
	}
	box := slices.Repeat(cells.Box{{Lo: big.NewRat(-width, 10), Hi: big.NewRat(width, 10)}}, inputs)
	edge := float64(width) / 10
	beyond := g.Apply(curve.ReLU, g.Sub(g.Slice(0, 0, 1), g.Const(1.2*edge)))
	out = g.Sub(out, g.Binary(nn.Mul, beyond, g.Const(4)))
	least := math.Inf(1)
	for k := range 9 * 9 * 2 {
		point := []float64{float64(k%9)/4 - 1, float64(k/9%9)/4 - 1, float64(k/81*2 - 1)}
		for i := range point {
			point[i] *= edge * (1 - 0x1p-40)
		}
		least = min(least, nn.Evaluate(g, point, out)[0][0])
	}
	return query.Task{Box: box, Query: query.New(g, box, nil, query.Compare(g, out, query.Greater, g.Const(least-margin)))}
}
