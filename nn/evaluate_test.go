package nn_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"proofmap/nn"
	"proofmap/nn/nntest"
)

// A dual is a value and its derivative along one direction.
type dual struct{ value, slope float64 }

// byDefinition computes every node, one scalar at a time.
func byDefinition(g *nn.Graph, point []dual) [][]dual {
	all := make([][]dual, len(g.Nodes))
	for id, n := range g.Nodes {
		var args []dual
		for _, arg := range n.Args {
			args = append(args, all[arg]...)
		}
		for i := range n.Size {
			var y dual
			switch n.Op {
			case nn.Input:
				y = point[n.Offset+i]
			case nn.Const:
				y.value = n.Value[i]
			case nn.Linear:
				if n.Bias != nil {
					y.value = n.Bias[i]
				}
				for _, e := range n.Matrix.AppendRow(nil, i) {
					y = dual{y.value + e.Weight*args[e.Col].value, y.slope + e.Weight*args[e.Col].slope}
				}
			case nn.Gather:
				y = args[n.Index[i]]
			case nn.Concat:
				y = args[i]
			default:
				y = scalar(n.Op, args[i], args[len(args)-n.Size+i])
			}
			all[id] = append(all[id], y)
		}
	}
	return all
}

func scalar(op nn.Op, a, b dual) dual {
	x, exp := a.value, math.Exp(a.value)
	switch {
	case op == nn.Neg:
		return dual{-x, -a.slope}
	case op == nn.Add:
		return dual{x + b.value, a.slope + b.slope}
	case op == nn.Mul:
		return dual{x * b.value, a.slope*b.value + x*b.slope}
	case op == nn.Div:
		return dual{x / b.value, (a.slope - x/b.value*b.slope) / b.value}
	case op == nn.Max && b.value > x:
		return b
	case op == nn.ReLU && x <= 0:
		return dual{}
	case op == nn.Sigmoid:
		return dual{exp / (1 + exp), a.slope * exp / (1 + exp) / (1 + exp)}
	case op == nn.Tanh:
		return dual{math.Tanh(x), a.slope / math.Cosh(x) / math.Cosh(x)}
	case op == nn.Exp:
		return dual{exp, a.slope * exp}
	case op == nn.Sqrt:
		return dual{math.Sqrt(x), a.slope / 2 / math.Sqrt(x)}
	}
	return a
}

// tangle extends a graph with nodes of one size that share their arguments in
// every way, which is what the reuse of memory must survive.
func tangle(rng *rand.Rand, g *nn.Graph, x nn.NodeID) nn.NodeID {
	size := g.Size(x)
	seen := []nn.NodeID{x, g.Const(nntest.Weights(rng, size, 1, 0)...)}
	for range 12 {
		a, b := seen[rng.IntN(len(seen))], seen[rng.IntN(len(seen))]
		switch rng.IntN(6) {
		case 0, 1:
			index := make([]int32, size)
			for i := range index {
				index[i] = rng.Int32N(int32(size))
			}
			if x = g.Gather(a, index); rng.IntN(3) == 0 {
				x = g.Binary(nn.Max, x, g.Gather(a, slices.Concat(index[1:], index[:1])))
			}
		case 2:
			x = g.Unary([]nn.Op{nn.Neg, nn.ReLU, nn.Tanh}[rng.IntN(3)], a)
		default:
			x = g.Binary([]nn.Op{nn.Add, nn.Add, nn.Mul, nn.Max}[rng.IntN(4)], a, b)
		}
		seen = append(seen, x)
	}
	return g.Binary(nn.Add, x, seen[rng.IntN(len(seen))])
}

func TestEvaluatorFollowsTheDefinitions(t *testing.T) {
	const inputs = 3
	for seed := range uint64(700) {
		rng := rand.New(rand.NewPCG(seed, 4))
		g, out := nntest.Graph(rng, nntest.Options{Inputs: inputs, Outputs: 5, Width: 6 * (1 + rng.IntN(3)), Depth: 2, Smooth: true})
		out = tangle(rng, g, out)
		lanes := []int{1, 1, 3, 8, 200}[rng.IntN(5)]
		e := nn.NewEvaluator(g, lanes, out)
		// Later passes find the memory as earlier ones left it, and the last
		// follows a look at a node that is no root.
		for pass := range 3 {
			inner := nn.NodeID(rng.IntN(len(g.Nodes)))
			copy(e.Input(), nntest.Weights(rng, inputs*lanes, 1, 0))
			e.Forward()
			lane, point := rng.IntN(lanes), make([]dual, inputs)
			for i := range point {
				point[i] = dual{e.Input()[i*lanes+lane], rng.NormFloat64()}
			}
			want, wantSlope, slope := byDefinition(g, point), 0.0, 0.0
			for _, id := range []nn.NodeID{out, inner} {
				for i := range len(e.Seed(id)) / lanes {
					if (id == out || pass > 0) && !near(e.Value(id)[i*lanes+lane], want[id][i].value) {
						t.Fatalf("seed %d: node %d is %g, want %g", seed, id, e.Value(id)[i*lanes+lane], want[id][i].value)
					}
					weight := rng.NormFloat64()
					e.Seed(id)[i*lanes+lane] += weight
					wantSlope += weight * want[id][i].slope
				}
			}
			gradient := e.Backward()
			for i, x := range point {
				slope += x.slope * gradient[i*lanes+lane]
			}
			if !near(slope, wantSlope) {
				t.Fatalf("seed %d, pass %d: the slope is %g, want %g", seed, pass, slope, wantSlope)
			}
		}
	}
}

func TestOneLaneConvolvesAsManyDo(t *testing.T) {
	for seed := range uint64(1000) {
		rng := rand.New(rand.NewPCG(seed, 5))
		g := new(nn.Graph)
		x := g.Input(1 + rng.IntN(144))
		out := g.Linear(nntest.Conv(rng, g.Inputs), nil, x)
		point, up := nntest.Weights(rng, g.Inputs, 1, 0), nntest.Weights(rng, g.Size(out), 1, 0)
		var results [3][]float64
		for lanes := 1; lanes <= 2; lanes++ {
			e := nn.NewEvaluator(g, lanes, out)
			for i, v := range point {
				e.Input()[i*lanes] = v
			}
			for i, v := range up {
				e.Seed(out)[i*lanes] = v
			}
			e.Forward()
			for row := range slices.Chunk(slices.Concat(e.Value(out), e.Backward()), lanes) {
				results[lanes] = append(results[lanes], row[0])
			}
		}
		if !slices.EqualFunc(results[1], results[2], near) {
			t.Fatalf("seed %d: one lane differs for %+v", seed, g.Nodes[out].Matrix)
		}
	}
}

func TestBackwardVisitShowsEachLinearNode(t *testing.T) {
	g := new(nn.Graph)
	first := g.Linear(&nn.Dense{Rows: 2, Cols: 1, W: []float64{1, -1}}, nil, g.Input(1))
	second := g.Linear(&nn.Dense{Rows: 1, Cols: 2, W: []float64{3, 5}}, nil, g.Unary(nn.ReLU, first))
	e := nn.NewEvaluator(g, 1, second)
	e.Input()[0], e.Seed(second)[0] = 1, 2
	e.Forward()
	var seen []float64
	e.BackwardVisit(func(_ nn.NodeID, up []float64) { seen = append(seen, up...) }, false)
	if want := []float64{2, 6, 0}; !slices.Equal(seen, want) {
		t.Errorf("saw %v, want %v", seen, want)
	}
}

// BenchmarkGradient times one point through a pooled convolution, and back.
func BenchmarkGradient(b *testing.B) {
	const side, channels = 28, 8
	rng, g := rand.New(rand.NewPCG(1, 6)), new(nn.Graph)
	axis := nn.ConvAxis{In: side, Out: side, Kernel: 5, Stride: 1, Dilation: 1, Pad: 2}
	conv := &nn.Conv{Batch: 1, InChannels: 1, OutChannels: channels, Groups: 1, Y: axis, X: axis, W: nntest.Weights(rng, 25*channels, 0.2, 0)}
	x := g.Unary(nn.ReLU, g.Linear(conv, nil, g.Input(side*side)))
	out := nntest.Dense(rng, g, g.MaxOver(x, slices.Collect(slices.Chunk(nn.Whole(g.Size(x))[0], 4))), 10, 0)
	for _, lanes := range []int{1, 8, 24} {
		b.Run(fmt.Sprint(lanes, "lanes"), func(b *testing.B) {
			e := nn.NewEvaluator(g, lanes, out)
			for b.Loop() {
				e.Forward()
				e.Seed(out)[0] = 1
				e.Backward()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*lanes), "ns/point")
		})
	}
}
