package nn

import (
	"math"

	"proofmap/internal/kernel"
)

// An Evaluator computes a graph in float64 for a batch of points, called lanes.
// In every slice, element i of lane j is at index i·lanes+j. It is not safe for
// concurrent use.
type Evaluator struct {
	graph     *Graph
	lanes     int
	order     []NodeID // the varying nodes that the roots need
	varying   []bool
	input     []float64
	values    [][]float64
	gradients [][]float64
	inputGrad []float64
}

// NewEvaluator prepares to compute roots and the nodes that they depend on.
func NewEvaluator(g *Graph, lanes int, roots ...NodeID) *Evaluator {
	e := &Evaluator{
		graph: g, lanes: lanes, varying: g.Varying(),
		input: make([]float64, g.Inputs*lanes), values: make([][]float64, len(g.Nodes)),
	}
	for i, needed := range g.Needed(roots...) {
		id, n := NodeID(i), &g.Nodes[i]
		switch {
		case !needed:
		case n.Op == Input:
			e.values[id] = e.input[n.Offset*lanes:][:n.Size*lanes]
		default:
			e.values[id] = make([]float64, n.Size*lanes)
			if e.varying[id] {
				e.order = append(e.order, id)
			} else {
				e.compute(id)
			}
		}
	}
	return e
}

// Evaluate computes roots at one point.
func Evaluate(g *Graph, point []float64, roots ...NodeID) [][]float64 {
	e := NewEvaluator(g, 1, roots...)
	copy(e.Input(), point)
	e.Forward()
	values := make([][]float64, len(roots))
	for i, root := range roots {
		values[i] = e.Value(root)
	}
	return values
}

// Input returns the input vector, for the caller to fill before Forward.
func (e *Evaluator) Input() []float64 { return e.input }

// Value returns a node's values. The next Forward overwrites them.
func (e *Evaluator) Value(id NodeID) []float64 { return e.values[id] }

// Forward computes the nodes from the input vector.
func (e *Evaluator) Forward() {
	for _, id := range e.order {
		e.compute(id)
	}
}

func (e *Evaluator) compute(id NodeID) {
	n, out, lanes := &e.graph.Nodes[id], e.values[id], e.lanes
	switch n.Op {
	case Const:
		repeat(out, n.Value, lanes)
	case Linear:
		mode := kernel.Overwrite
		if n.Bias != nil {
			repeat(out, n.Bias, lanes)
			mode = kernel.Accumulate
		}
		Apply(out, n.Matrix, false, e.values[n.Args[0]], lanes, mode)
	case Gather:
		x := e.values[n.Args[0]]
		for i, from := range n.Index {
			copy(out[i*lanes:][:lanes], x[int(from)*lanes:])
		}
	case Concat:
		for _, arg := range n.Args {
			out = out[copy(out, e.values[arg]):]
		}
	default:
		elementwise(n.Op, out, e.values[n.Args[0]], e.values[n.Args[len(n.Args)-1]])
	}
}

func repeat(dst, values []float64, lanes int) {
	for i, v := range values {
		row := dst[i*lanes:][:lanes]
		for j := range row {
			row[j] = v
		}
	}
}

func elementwise(op Op, out, a, b []float64) {
	a, b = a[:len(out)], b[:len(out)]
	for i, x := range a {
		switch op {
		case Neg:
			out[i] = -x
		case Add:
			out[i] = x + b[i]
		case Mul:
			out[i] = x * b[i]
		case Div:
			out[i] = x / b[i]
		case Max:
			out[i] = max(x, b[i])
		case ReLU:
			out[i] = max(x, 0)
		case Sigmoid:
			out[i] = 1 / (1 + math.Exp(-x))
		case Tanh:
			out[i] = math.Tanh(x)
		case Exp:
			out[i] = math.Exp(x)
		case Sqrt:
			out[i] = math.Sqrt(x)
		}
	}
}
