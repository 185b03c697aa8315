package crown

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"proofmap/backends/backendtest"
	"proofmap/bounds"
	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/nn/nntest"
	"proofmap/query"
)

func TestShallowMeansOneLayerOfReLUs(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		layers []*curve.Curve
		want   bool
	}{
		{[]*curve.Curve{curve.ReLU}, true},
		{[]*curve.Curve{curve.ReLU, curve.ReLU}, false},
		{[]*curve.Curve{curve.Tanh}, false},
	} {
		g := new(nn.Graph)
		x := g.Input(12)
		for _, layer := range c.layers {
			x = g.Apply(layer, nntest.Dense(rng, g, x, 6, 0))
		}
		if g.Binary(nn.Mul, nntest.Dense(rng, g, x, 1, 0), g.Const(2)); shallow(g) != c.want {
			t.Errorf("%v: shallow is %v", c.layers, !c.want)
		}
	}
}

func TestAShearedProofIsConfirmed(t *testing.T) {
	task := backendtest.Slanted(0, false, 0.2)
	answer := New(nil).Decide(t.Context(), task)
	steps, err := certificate.Decode(answer.Proof)
	if err != nil || steps[0].Shear == nil {
		t.Fatalf("got %v (%s), and no shear: %v", answer.Verdict, answer.Reason, err)
	} else if err := certificate.Check(t.Context(), task, answer.Proof); err != nil {
		t.Error(err)
	}
}

func TestABoxWhoseRangesLeaveADomainIsHalved(t *testing.T) {
	g, box := new(nn.Graph), cells.Box{{Lo: big.NewRat(-1, 1), Hi: big.NewRat(3, 1)}}
	x := g.Input(1)
	// This is relu(x) − relu(x) + 1/4, which bounds don't see.
	gap := g.Sub(g.Apply(curve.ReLU, x), g.Apply(curve.ReLU, g.Binary(nn.Mul, x, g.Const(1))))
	root := g.Apply(curve.Sqrt, g.Binary(nn.Add, gap, g.Const(0.25)))
	task := query.Task{Box: box, Query: query.New(g, box, nil, query.Compare(g, root, query.Less, g.Const(2)))}
	if _, err := bounds.NewNetwork(t.Context(), task.Query, box.Ranges(), nil, 0, nil); err == nil {
		t.Fatal("the whole box has ranges")
	}
	answer := New(nil).Decide(t.Context(), task)
	if err := certificate.Check(t.Context(), task, answer.Proof); err != nil {
		t.Errorf("got %v (%s): %v", answer.Verdict, answer.Reason, err)
	}
}
