package bounds

import (
	"math"

	"proofmap/cells"
	"proofmap/internal/kernel"
	"proofmap/nn"
)

// constants encloses the nodes that roots need and that depend on no input. The
// result is indexed by node, and is nil for the others.
func constants(g *nn.Graph, roots ...nn.NodeID) [][]Interval {
	values, varying := make([][]Interval, len(g.Nodes)), g.Varying()
	for id, needed := range g.Needed(roots...) {
		if needed && !varying[id] {
			values[id] = constant(&g.Nodes[id], values)
		}
	}
	return values
}

func constant(n *nn.Node, values [][]Interval) []Interval {
	out := make([]Interval, 0, n.Size)
	if n.Op == nn.Concat {
		for _, arg := range n.Args {
			out = append(out, values[arg]...)
		}
		return out
	}
	var row []nn.Entry
	for i := range n.Size {
		var v Interval
		switch n.Op {
		case nn.Const:
			if v = (Interval{n.Value[i], n.Value[i]}); n.Exact != nil {
				v.Lo, v.Hi = cells.Enclose(n.Exact[i])
			}
		case nn.Gather:
			v = values[n.Args[0]][n.Index[i]]
		case nn.Linear:
			if n.Bias != nil {
				v = Interval{n.Bias[i], n.Bias[i]}
			}
			row = n.Matrix.AppendRow(row[:0], i)
			for _, e := range row {
				v = v.plus(values[n.Args[0]][e.Col].times(Interval{e.Weight, e.Weight}))
			}
		default:
			v = elementwise(n.Op, values[n.Args[0]][i], values[n.Args[len(n.Args)-1]][i])
		}
		out = append(out, v)
	}
	return out
}

func elementwise(op nn.Op, a, b Interval) Interval {
	switch op {
	case nn.Neg:
		return Interval{-a.Hi, -a.Lo}
	case nn.Add:
		return a.plus(b)
	case nn.Mul:
		return a.times(b)
	case nn.Div:
		return a.over(b)
	case nn.Max:
		return Interval{max(a.Lo, b.Lo), max(a.Hi, b.Hi)}
	case nn.ReLU:
		return Interval{max(a.Lo, 0), max(a.Hi, 0)}
	case nn.Sqrt:
		root := outward(math.Sqrt(a.Lo), math.Sqrt(a.Hi))
		return Interval{max(root.Lo, 0), root.Hi}
	}
	// The rest rise, and their kernels are within a relative error.
	ends := []float64{a.Lo, a.Hi}
	activationOf[op].apply(ends)
	const spread = 2 * kernel.FunctionError
	return Interval{ends[0] - spread*math.Abs(ends[0]) - tiny, ends[1] + spread*math.Abs(ends[1]) + tiny}
}
