package bounds

import (
	"math"
	"math/rand/v2"
	"testing"

	"proofmap/cells"
	"proofmap/nn/nntest"
	"proofmap/query"
)

func TestBoundsWithTails(t *testing.T) {
	for seed := range uint64(2) {
		g, out := nntest.Camera(rand.New(rand.NewPCG(seed, 9)), 3, 2, seed == 1)
		if checkNestedBoxes(t, seed, g, out, maxSymbols) == 0 {
			t.Errorf("seed %d: no bound is a number", seed)
		}
	}
}

// Whole rows and rows with tails hold the same numbers, so they differ only by rounding.
func TestTailsChangeNoBound(t *testing.T) {
	for seed := range uint64(4) {
		g, out := nntest.Camera(rand.New(rand.NewPCG(seed, 9)), 3, 2, seed%2 == 1)
		b := For(outputsQuery(g, out)).Borrow()
		box := []cells.Range{{Lo: 0, Hi: 0.1}, {Lo: -0.1, Hi: 0}, {Lo: -0.2, Hi: 0.2}}
		var tailed, whole, tailedHalf, wholeHalf Form
		b.Relax(&tailed, nil, box)
		b.RelaxForBranching(&whole, box)
		box[2].Lo = 0
		b.Relax(&tailedHalf, &tailed, box)
		b.Branch(&wholeHalf, &whole, box, Phase{})
		if tailed.listed == 0 || tailedHalf.listed == 0 || whole.listed != 0 || 2*tailed.Entries() > whole.Entries() {
			t.Fatalf("seed %d: %d entries with tails, and %d without", seed, tailed.Entries(), whole.Entries())
		}
		for _, pair := range [][2]*Form{{&tailed, &whole}, {&tailedHalf, &wholeHalf}} {
			var results [2][]float64
			for k, f := range pair {
				for atom := range query.PartID(2) {
					blames, values := make([]float64, 3), make([]float64, 3)
					bound := b.Lower(f, []Term{{atom, 1}})
					b.Blame(f, bound, blames)
					b.Estimate(f, []float64{0.05, 0, 0.1}, values)
					results[k] = append(append(results[k], bound.Lower, b.Range(f, atom).Hi, values[atom]), blames...)
				}
			}
			for i, x := range results[0] {
				if !(math.Abs(x-results[1][i]) < 1e-8) {
					t.Fatalf("seed %d: with tails %v, and without %v", seed, results[0], results[1])
				}
			}
		}
	}
}

func TestAPassEndsAtItsLimitOfEntries(t *testing.T) {
	g, out := nntest.Camera(rand.New(rand.NewPCG(1, 9)), 3, 2, false)
	q := outputsQuery(g, out)
	b, f := For(q).Borrow(), new(Form)
	b.MaxEntries = 1000
	if b.Relax(f, nil, q.Domain.Ranges()); !f.Crowded() || b.Truth(f, 0) != query.Open || !math.IsNaN(b.Lower(f, []Term{{0, 1}}).Lower) {
		t.Errorf("a form of %d entries says %v", f.Entries(), b.Range(f, 0))
	}
}
