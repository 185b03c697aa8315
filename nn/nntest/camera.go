package nntest

import (
	"math"
	"math/rand/v2"

	"proofmap/nn"
	"proofmap/nn/curve"
)

// Camera returns a convolutional decoder of 32×32 images and a regressor with so many outputs. Its
// first two inputs move the image in nearly the same way. With extras, the regressor has a residual
// connection and a pooling.
func Camera(rng *rand.Rand, inputs, outputs int, extras bool) (*nn.Graph, nn.NodeID) {
	g := new(nn.Graph)
	conv := func(x nn.NodeID, channels, side, stride int, transposed bool) nn.NodeID {
		axis := nn.ConvAxis{In: side, Out: side / stride, Kernel: 2 + stride, Stride: stride, Dilation: 1, Pad: 1}
		if transposed {
			axis.Out = side * stride
		}
		in := g.Size(x) / side / side
		taps := in * axis.Kernel * axis.Kernel
		m := &nn.Conv{Batch: 1, InChannels: in, OutChannels: channels, Groups: 1, Y: axis, X: axis, Transposed: transposed}
		m.W = Weights(rng, channels*taps, 2/math.Sqrt(float64(taps)), 0)
		return g.Linear(m, Weights(rng, channels*axis.Out*axis.Out, 0.3, 0), x)
	}
	const hidden = 12
	first := &nn.Dense{Rows: hidden, Cols: inputs, W: Weights(rng, hidden*inputs, 0.2, 0)}
	for i := range hidden {
		common := rng.NormFloat64()
		first.W[i*inputs] += 2 * common
		first.W[i*inputs+1] = first.W[i*inputs+1]/4 + 0.9*first.W[i*inputs]
	}
	x := g.Apply(curve.ReLU, g.Linear(first, Weights(rng, hidden, 0.3, 0), g.Input(inputs)))
	x = g.Apply(curve.ReLU, Dense(rng, g, x, 4*8*8, 0))
	x = g.Apply(curve.ReLU, conv(x, 3, 8, 2, true))
	x = g.Apply(curve.Sigmoid, conv(x, 1, 16, 2, true))
	x = g.Apply(curve.ReLU, conv(x, 3, 32, 2, false))
	if extras {
		x = g.Apply(curve.ReLU, g.Binary(nn.Add, x, conv(x, 3, 16, 1, false)))
		windows := make(nn.Groups, 3*8*8)
		for i := range int32(g.Size(x)) {
			window := &windows[i/256*64+i%256/32*8+i%16/2]
			*window = append(*window, i)
		}
		x = g.MaxOver(x, windows)
	} else {
		x = g.Apply(curve.ReLU, conv(x, 3, 16, 2, false))
	}
	return g, Dense(rng, g, g.Apply(curve.ReLU, Dense(rng, g, x, 8, 0)), outputs, 0)
}
