package bounds

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/nn/nntest"
	"proofmap/query"
)

// checkSubBoxes checks a batch's ranges and planes, and the forms made with its ranges, against a
// math/big evaluation. It returns the summed widths of its ranges and of those that refolding gives.
func checkSubBoxes(t *testing.T, rng *rand.Rand, g *nn.Graph, out nn.NodeID, box []cells.Range, count, points int) (batched, refolded float64) {
	t.Helper()
	b := For(outputsQuery(g, out)).Borrow()
	var parent, child Form
	var s SubBoxes
	if b.RelaxThoroughly(&parent, box); !s.Prepare(b, &parent, cells.Radii(box)) {
		return 0, 0
	}
	boxes, forms := make([][]cells.Range, count), make([]Form, count)
	for k := range boxes {
		boxes[k] = shrink(rng, box)
	}
	s.Relax(b, forms, boxes)
	for k, inner := range boxes {
		b.Relax(&child, &parent, inner)
		r, other := b.Range(&forms[k], 0), b.Range(&child, 0)
		batched, refolded = batched+r.Hi-r.Lo, refolded+other.Hi-other.Lo
		b.RelaxWithin(&child, &parent, inner, s.Ranges(k))
		sum := []Term{{0, rng.Float64()}, {1, 1}}
		for range points {
			point := sample(rng, inner)
			all := nntest.Exact(g, point)
			values := all[out]
			checkArguments(t, &parent, s.Ranges(k), all)
			total := new(big.Float).SetPrec(values[0].Prec()).Mul(values[0], big.NewFloat(sum[0].Weight))
			total.Add(total, values[1])
			for _, f := range []*Form{&forms[k], &child} {
				for i, value := range values {
					if v := b.Range(f, query.PartID(i)); outside(value, v) {
						t.Fatalf("output %d is %g at %v, outside %v", i, value, point, v)
					}
				}
				if lower := b.Lower(f, sum).Lower; outside(total, cells.Range{Lo: lower, Hi: math.Inf(1)}) {
					t.Fatalf("the sum is %g at %v, below its bound %g", total, point, lower)
				}
			}
		}
	}
	return batched, refolded
}

// checkArguments checks the ranges of a form's curves' arguments against the values of all nodes.
func checkArguments(t *testing.T, f *Form, ranges []cells.Range, values [][]*big.Float) {
	t.Helper()
	for _, l := range f.layers[:len(f.layers)-1] {
		for k := l.first; k < l.first+l.count && len(l.stage.arguments) == 1; k++ {
			if v := values[l.stage.arguments[0]][f.neurons[k].index]; outside(v, ranges[k]) {
				t.Fatalf("symbol %d has the argument %g, outside %v", k, v, ranges[k])
			}
		}
	}
}

func TestSubBoxesContainExactValues(t *testing.T) {
	curves := []*curve.Curve{curve.ReLU, curve.ReLU, curve.ReLU, curve.Tanh, curve.Sigmoid}
	var batched, refolded float64
	for seed := range uint64(150) {
		rng, g := rand.New(rand.NewPCG(seed, 11)), new(nn.Graph)
		x, magnitudes := g.Input(2+rng.IntN(3)), []float64{0, 0, 3, 25}[seed%4]
		for range 1 + rng.IntN(3) {
			x = g.Apply(curves[rng.IntN(len(curves))], nntest.Dense(rng, g, x, 1+rng.IntN(6), magnitudes))
		}
		box := slices.Repeat([]cells.Range{{Lo: -1, Hi: 1.5}}, g.Inputs)
		a, b := checkSubBoxes(t, rng, g, nntest.Dense(rng, g, x, 2, magnitudes), box, 1+rng.IntN(MaxSubBoxes), 6)
		if magnitudes == 0 {
			batched, refolded = batched+a, refolded+b
		}
	}
	if !(batched < 0.95*refolded) {
		t.Errorf("the batches' ranges add up to %g, and those of refolding to %g", batched, refolded)
	}
}

func TestSubBoxesWithTails(t *testing.T) {
	for seed := range uint64(2) {
		rng := rand.New(rand.NewPCG(seed, 9))
		g, out := nntest.Camera(rng, 3, 2, seed == 1)
		box := []cells.Range{{Lo: 0, Hi: 0.1}, {Lo: -0.1, Hi: 0}, {Lo: -0.2, Hi: 0.2}}
		if batched, refolded := checkSubBoxes(t, rng, g, out, box, 6, 1); !(0 < batched && batched < 2*refolded) {
			t.Errorf("seed %d: the batch's ranges add up to %g, and those of refolding to %g", seed, batched, refolded)
		}
	}
}

// A linear function less some ReLUs is least at a corner, so those are all the points that matter.
func TestCornersWinBackPartOfTheChords(t *testing.T) {
	const inputs = 5
	var lost, lostByChords float64
	for seed := range uint64(200) {
		rng, g := rand.New(rand.NewPCG(seed, 12)), new(nn.Graph)
		x, neurons := g.Input(inputs), 1+rng.IntN(4)
		relus := g.Sum(g.Apply(curve.ReLU, nntest.Dense(rng, g, x, neurons, 0)), nn.Whole(neurons))
		out := g.Sub(g.Binary(nn.Mul, nntest.Dense(rng, g, x, 1, 0), g.Const(2)), relus)
		b, box := For(outputsQuery(g, out)).Borrow(), slices.Repeat([]cells.Range{{Lo: -1, Hi: 1}}, inputs)
		var parent Form
		var s SubBoxes
		forms := make([]Form, 1)
		b.Relax(&parent, nil, box)
		s.Prepare(b, &parent, cells.Radii(box))
		s.Relax(b, forms, [][]cells.Range{box})
		least, point := math.Inf(1), make([]float64, inputs)
		for corner := range 1 << inputs {
			for i := range point {
				point[i] = float64(corner>>i&1*2 - 1)
			}
			least = min(least, nn.Evaluate(g, point, out)[0][0])
		}
		lower := b.Range(&forms[0], 0).Lo
		if lower > least+1e-12 {
			t.Fatalf("seed %d: the bound %g is above the value %g", seed, lower, least)
		}
		lost, lostByChords = lost+least-lower, lostByChords+least-b.Range(&parent, 0).Lo
	}
	if !(lost < lostByChords/2) {
		t.Errorf("the bounds lose %g, and the chords alone %g", lost, lostByChords)
	}
}

// Few of the first layer's ReLUs are unstable here, so some passes meet them and others don't.
func TestSubBoxesBoundEveryNeuronOfAPatchyImage(t *testing.T) {
	const side = 32
	rng, g := rand.New(rand.NewPCG(1, 13)), new(nn.Graph)
	first := &nn.Dense{Rows: side * side, Cols: 3, W: nntest.Weights(rng, 3*side*side, 1, 0)}
	bias := slices.Repeat([]float64{9}, side*side)
	for range 12 {
		bias[rng.IntN(len(bias))] = 0
	}
	x := g.Apply(curve.ReLU, g.Linear(first, bias, g.Input(3)))
	for range 3 {
		axis := nn.ConvAxis{In: side, Out: side, Kernel: 3, Stride: 1, Dilation: 1, Pad: 1}
		m := &nn.Conv{Batch: 1, InChannels: 1, OutChannels: 1, Groups: 1, Y: axis, X: axis, W: nntest.Weights(rng, 9, 0.6, 0)}
		x = g.Linear(m, nil, x)
		x = g.Apply(curve.ReLU, g.Sub(x, g.Const(nn.Evaluate(g, nil, x)[0]...)))
	}
	box := slices.Repeat([]cells.Range{{Lo: -1, Hi: 1}}, 3)
	var alone []cells.Range
	for _, cores := range []Cores{nil, endless{}} {
		b := For(outputsQuery(g, nntest.Dense(rand.New(rand.NewPCG(1, 1)), g, x, 1, 0))).Borrow()
		b.Cores = cores
		var parent Form
		var s SubBoxes
		if b.RelaxThoroughly(&parent, box); !parent.tailed || !s.Prepare(b, &parent, cells.Radii(box)) {
			t.Fatal("the form has no tails, or can't be batched")
		}
		s.Relax(b, make([]Form, 1), [][]cells.Range{box})
		if alone != nil && !slices.Equal(alone[4:], s.Ranges(0)[4:]) {
			t.Error("the ranges depend on the cores")
		}
		alone = s.Ranges(0)
		for corner := range 8 {
			point := []float64{float64(corner&1*2 - 1), float64(corner&2 - 1), float64(corner&4/2 - 1)}
			checkArguments(t, &parent, alone, nntest.Exact(g, point))
		}
	}
}
