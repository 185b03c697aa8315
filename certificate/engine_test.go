package certificate_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"proofmap/backends/interval"
	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/nn"
	"proofmap/nn/nntest"
	"proofmap/query"
)

// These networks have weights of many magnitudes, and tight bounds whose proofs
// check only if the checker keeps close to the engine's relaxations.
func TestTheCheckerKeepsUpWithTheEngine(t *testing.T) {
	for name, seed := range map[string]uint64{
		"a ReLU that plain intervals find stable": 427,
		"a product with a saturated factor":       7672,
		"a slope from a fresh start":              9051,
	} {
		rng := rand.New(rand.NewPCG(seed, 77))
		o := nntest.Options{Inputs: 1 + rng.IntN(3), Outputs: 2, Width: 2 + rng.IntN(6), Depth: 1 + rng.IntN(4), Smooth: seed%3 != 0}
		o.Magnitudes = float64(rng.IntN(4))
		g, y := nntest.Graph(rng, o)
		m := query.Measure{Graph: g, Value: nn.Element{Node: y}}
		for range o.Inputs {
			m.Domain = append(m.Domain, cells.Interval{Lo: big.NewRat(-rng.Int64N(20), 10), Hi: big.NewRat(rng.Int64N(20), 7)})
		}
		centre := nn.Evaluate(g, m.Domain.Centre().Floats(), y)[0]
		if seed%2 == 0 {
			m.Assume = query.Compare(g, g.Slice(y, 1, 2), query.LessEqual, g.Const(centre[1]+0.01*math.Abs(centre[1])))
		}
		tolerance := math.Pow(10, -1-6*rng.Float64()) * (1e-9 + math.Abs(centre[0]))
		top := interval.NewRanger(m).Upper(t.Context(), m.Domain, nil, tolerance)
		task := query.Task{Box: m.Domain, Query: m.Beyond(query.Greater, new(big.Rat).SetFloat64(top.Limit))}
		if err := certificate.Check(t.Context(), task, top.Proof); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
