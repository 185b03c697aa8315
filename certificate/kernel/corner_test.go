package kernel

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

// lowerBound bounds part 0 of a task, in its box and then in the upper half of input 0.
func lowerBound(task query.Task, sharp, half bool, rng *rand.Rand) (lower float64) {
	g := Guide{Sharp: sharp, Coarse: half, Proceed: func(int) bool { return true }, Intervals: func(nn.NodeID, *curve.Curve) bool { return false }}
	g.Narrow = func(l Layer) {
		for i := 0; l.Curve() != nil && i < l.Len(); i++ {
			l.WithBlades(func(int) int { return rng.IntN(3*Blades) - Blades }).Tighten(i, i%2 == 0, math.NaN())
		}
	}
	r := whole(task.Query, task.Box).Bound(g)
	if half {
		_, parts := r.SplitInput(0, new(big.Rat))
		r = parts[1].Refold(g)
	}
	_, values := r.Refute(&Combination{Atoms: []AtomWeight{{0, Weight{Value: 1}}}})
	return values.Lo
}

// A linear function less some convex ones is least at a corner, so those are all the points that matter.
func TestSharpBoundsHoldAtEveryCorner(t *testing.T) {
	const inputs = 5
	var lost, lostByChords float64
	for seed := range uint64(300) {
		rng, g := rand.New(rand.NewPCG(seed, 12)), new(nn.Graph)
		x, neurons, half := g.Input(inputs), 1+rng.IntN(4), seed%2 == 1
		hidden := g.Apply(curve.ReLU, nntest.Dense(rng, g, x, neurons, float64(seed%5/4*3)))
		relus := g.Sum(hidden, nn.Whole(neurons))
		if seed%3 == 0 {
			relus = g.Apply(curve.ReLU, g.Sub(relus, g.Binary(nn.Add, nntest.Dense(rng, g, x, 1, 0), g.Const(1))))
		}
		out := g.Sub(g.Binary(nn.Mul, nntest.Dense(rng, g, x, 1, 0), g.Const(2)), relus)
		box := slices.Repeat(cells.Box{{Lo: big.NewRat(-1, 1), Hi: big.NewRat(1, 1)}}, inputs)
		task := query.Task{Box: box, Query: query.New(g, box, nil, &query.Formula{Value: nn.Element{Node: out}, Relation: query.Greater})}
		least, point := math.Inf(1), make([]float64, inputs)
		for corner := range 1 << inputs {
			for i := range point {
				point[i] = float64(corner>>i&1*2 - 1)
			}
			if half {
				point[0] = max(point[0], 0)
			}
			least = min(least, nn.Evaluate(g, point, out)[0][0])
		}
		sharp, blunt := lowerBound(task, true, half, rng), lowerBound(task, false, half, rng)
		if sharp > least+1e-12*(1+math.Abs(least)) {
			t.Fatalf("seed %d: the bound %g is above the value %g", seed, sharp, least)
		} else if seed%5 != 4 && !math.IsNaN(sharp+blunt) {
			lost, lostByChords = lost+least-sharp, lostByChords+least-blunt
		}
	}
	if !(lost < 0.6*lostByChords) {
		t.Errorf("the bounds lose %g, and the chords alone %g", lost, lostByChords)
	}
}

func TestAShearMustFitTheBox(t *testing.T) {
	g := new(nn.Graph)
	box := slices.Repeat(cells.Box{{Lo: big.NewRat(-1, 1), Hi: big.NewRat(1, 1)}}, 2)
	r := whole(query.New(g, box, nil, &query.Formula{Value: nn.Element{Node: g.Input(2)}}), box)
	for _, s := range []query.Shear{{Input: -1, Weights: []float64{0, 1}}, {Input: 2, Weights: []float64{0, 1}}, {Weights: []float64{0}}, {Weights: []float64{0, math.Inf(1)}}} {
		if _, _, ok := r.Shear(s); ok {
			t.Errorf("%v is accepted", s)
		}
	}
}
