package query

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/nn/nntest"
)

func TestAShearKeepsExactlyTheViolations(t *testing.T) {
	violatedAt := func(task Task, point cells.Point) bool {
		value := func(e nn.Element) float64 { return nn.Evaluate(task.Query.Graph, point.Floats(), e.Node)[0][e.Index] }
		return task.Box.Contains(point) && task.Query.Violation.At(value) == True
	}
	violations := 0
	for seed := range uint64(40) {
		rng, g := rand.New(rand.NewPCG(seed, 1)), new(nn.Graph)
		x := g.Concat(g.Input(1), g.Input(2))
		y := nntest.Dense(rng, g, g.Apply(curve.Tanh, nntest.Dense(rng, g, x, 4, 0)), 2, 0)
		box := slices.Repeat(cells.Box{{Lo: big.NewRat(-7, 10), Hi: big.NewRat(9, 10)}}, 3)
		old := Task{Box: box, Query: New(g, box, nil, Compare(g, y, Less, g.Const(0.2)))}
		s := Shear{Input: rng.IntN(3), Weights: nntest.Weights(rng, 3, 1, 0)}
		sheared := s.Apply(old)
		for range 100 {
			point := make(cells.Point, 3)
			for i := range point {
				point[i] = big.NewRat(2*rng.Int64N(500)-499, 256)
			}
			want := violatedAt(old, s.Restore(point))
			if violatedAt(sheared, point) != want {
				t.Fatalf("seed %d: at %v the old task's violation is %v, and the new one's isn't", seed, point, want)
			} else if want {
				violations++
			}
		}
	}
	if violations < 50 {
		t.Errorf("only %d points were violations", violations)
	}
}
