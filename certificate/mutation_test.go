package certificate_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"proofmap/backends"
	"proofmap/backends/interval"
	"proofmap/backends/reluplex"
	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/nn/nntest"
	"proofmap/query"
)

// A pair is two claims about one random network whose parts are numbered alike:
// a true one with its proof, and one with a known violation.
type pair struct {
	safe, unsafe query.Task
	proof        []byte
}

// newPair takes turns among smooth networks, and piecewise-linear ones for each engine.
func newPair(tb testing.TB, seed uint64) pair {
	smooth, engine := seed%3 == 0, interval.New(nil)
	if seed%3 == 2 {
		engine = reluplex.New(nil)
	}
	rng := rand.New(rand.NewPCG(seed, 7))
	g, y := nntest.Graph(rng, nntest.Options{Inputs: 2, Outputs: 1, Width: 4, Depth: 2, Smooth: smooth})
	side := cells.Interval{Lo: big.NewRat(-1, 1), Hi: big.NewRat(11, 10)}
	box := cells.Box{side, side}
	measure := query.Measure{Graph: g, Domain: box, Value: nn.Element{Node: y}}
	top := interval.NewRanger(measure).Upper(tb.Context(), box, nil, 1e-3)
	beyond := func(limit float64) query.Task {
		return query.Task{Box: box, Query: measure.Beyond(query.Greater, new(big.Rat).SetFloat64(limit))}
	}
	p := pair{safe: beyond(top.Limit), unsafe: beyond(top.Reached - 1e-3)}
	p.proof = engine.Decide(tb.Context(), p.safe).Proof
	if err := certificate.CheckWitness(p.unsafe, top.At); err != nil {
		tb.Fatalf("seed %d: %v", seed, err)
	}
	if err := (certificate.Checker{Spare: backends.NewCores(2)}).Check(tb.Context(), p.safe, p.proof); err != nil {
		tb.Fatalf("seed %d: %v", seed, err)
	}
	return p
}

func mutate(rng *rand.Rand, g *nn.Graph, proof certificate.Proof) certificate.Proof {
	weight := func() certificate.Weight {
		return certificate.Weight{Value: []float64{0, 1, -1, rng.Float64(), 1e3 * rng.NormFloat64(), math.MaxFloat64}[rng.IntN(6)]}
	}
	neuron := func() nn.Element {
		id := rng.IntN(len(g.Nodes))
		id += max(0, slices.IndexFunc(g.Nodes[id:], func(n nn.Node) bool { return n.Curve == curve.ReLU || n.Op == nn.Max }))
		return nn.Element{Node: nn.NodeID(id), Index: rng.Int32N(int32(g.Nodes[id].Size))}
	}
	i := rng.IntN(len(proof))
	switch step := &proof[i]; rng.IntN(12) {
	case 0:
		step.At, step.Input = 1.5*rng.NormFloat64(), rng.IntN(2)
	case 1:
		step.Backward = !step.Backward
	case 2:
		return slices.Delete(proof, i, min(i+2, len(proof)-1))
	case 3:
		return slices.Insert(proof, i, certificate.Step{Rule: certificate.SplitNeuron, Neuron: neuron()}, certificate.Step{})
	case 4:
		j := rng.IntN(len(proof))
		step.Refutations, proof[j].Refutations = proof[j].Refutations, step.Refutations
	case 5:
		step.Start = certificate.Start(rng.IntN(3))
	case 8:
		step.Sharp, step.Backward = true, true
	case 9:
		proof[0].Shear = &query.Shear{Input: rng.IntN(3), Weights: []float64{weight().Value, weight().Value}}
	case 6, 7:
		some := func() []certificate.NeuronWeight {
			return []certificate.NeuronWeight{{Neuron: neuron(), Weight: weight()}}
		}
		step.Claims = append(step.Claims, certificate.Claims{Lower: some(), Upper: some(), Slopes: some(), UpperSlopes: some()})
	default:
		c := certificate.Combination{Atoms: []certificate.AtomWeight{{Weight: weight()}}[:rng.IntN(2)]}
		for range rng.IntN(4) {
			c.Cuts = append(c.Cuts, certificate.Cut{Neuron: neuron(), Argument: weight(), Output: weight()})
			c.Slopes = append(c.Slopes, certificate.NeuronWeight{Neuron: neuron(), Weight: weight()})
			c.UpperSlopes = append(c.UpperSlopes, certificate.NeuronWeight{Neuron: neuron(), Weight: weight()})
		}
		step.Refutations = append(step.Refutations, c)
	}
	return proof
}

func TestNoMutationProvesAFalseClaim(t *testing.T) {
	for seed := range uint64(24) {
		p, rng := newPair(t, seed), rand.New(rand.NewPCG(seed, 8))
		for round := range 30 {
			proof, _ := certificate.Decode(p.proof)
			for range round {
				proof = mutate(rng, p.safe.Query.Graph, proof)
			}
			if certificate.Check(t.Context(), p.unsafe, certificate.Encode(proof)) == nil {
				t.Fatalf("seed %d: a false claim is proved by %+v", seed, proof)
			}
		}
	}
}

func FuzzCheck(f *testing.F) {
	var pairs []pair
	for seed := range uint64(4) {
		pairs = append(pairs, newPair(f, seed))
		f.Add(uint8(seed), pairs[seed].proof)
	}
	f.Fuzz(func(t *testing.T, which uint8, encoded []byte) {
		if certificate.Check(t.Context(), pairs[int(which)%len(pairs)].unsafe, encoded) == nil {
			t.Fatal("a false claim is proved")
		}
	})
}
