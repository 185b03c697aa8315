package nn

import (
	"math"

	"proofmap/internal/kernel"
)

// An Evaluator computes a graph in float64 for a batch of points, called lanes.
// In every slice, element i of lane j is at index i·lanes+j. It reads weights
// and biases afresh in each pass. It is not safe for concurrent use.
type Evaluator struct {
	graph *Graph
	lanes int
	order []NodeID // the varying nodes that the roots need
	slots []slot
	input []float64
	spare buffers

	// Elementwise nodes work on stretches of rows, so that an argument which must
	// be spread or gathered passes through the first-level cache only.
	stretch int
	scratch [3][]float64
	unfolded

	inputGrad, zeros []float64
}

// stretchValues is about how many values a stretch holds.
const stretchValues = 768

// NewEvaluator prepares to compute roots and the nodes that they depend on.
func NewEvaluator(g *Graph, lanes int, roots ...NodeID) *Evaluator {
	e := &Evaluator{graph: g, lanes: lanes, slots: make([]slot, len(g.Nodes)), input: aligned(g.Inputs * lanes)}
	e.plan(roots)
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
//
// Nodes other than the roots may share memory. Asking for such a node ends all
// sharing and repeats Forward, so make a root of whatever will be read.
func (e *Evaluator) Value(id NodeID) []float64 {
	s := &e.slots[id]
	switch {
	case !s.needed:
		return nil
	case !s.varying:
		if s.values == nil {
			s.values = make([]float64, len(s.constant)*e.lanes)
			kernel.Spread(s.values, s.constant, e.lanes)
		}
	case !s.kept:
		e.keepAll()
		e.Forward()
	}
	return s.values
}

// Forward computes the nodes from the input vector.
func (e *Evaluator) Forward() {
	for _, id := range e.order {
		if s := &e.slots[id]; !s.deferred {
			e.compute(&e.graph.Nodes[id], s.values, e.lanes)
		}
	}
}

// compute fills out with a node's values. A constant node is computed in one lane.
func (e *Evaluator) compute(n *Node, out []float64, lanes int) {
	switch n.Op {
	case Input:
	case Linear:
		mode := kernel.Overwrite
		if n.Bias != nil {
			kernel.Spread(out, n.Bias, lanes)
			mode = kernel.Accumulate
		}
		e.multiply(out, n.Matrix, false, e.stored(n.Args[0]), lanes, mode)
	case Gather:
		kernel.GatherRows(out, e.stored(n.Args[0]), n.Index, lanes)
	case Concat:
		for _, arg := range n.Args {
			if s := &e.slots[arg]; s.varying {
				copy(out, s.values)
			} else {
				kernel.Spread(out, s.constant, lanes)
			}
			out = out[e.graph.Size(arg)*lanes:]
		}
	default:
		if source, left, right := e.pooling(n); source != nil {
			kernel.PickMax(out, source.values, left, right, lanes)
			return
		}
		for from := 0; from < n.Size; from += e.stretch {
			to := min(from+e.stretch, n.Size)
			var args [2][]float64
			for side := range n.Args {
				args[side] = e.argument(n, side, from, to, lanes)
			}
			elementwise(n.Op, out[from*lanes:to*lanes], args[0], args[1])
		}
	}
}

// pooling recognises a Max between rows of one source. Taking both rows in one
// pass reads the source in order, which is far faster once it has left the cache.
func (e *Evaluator) pooling(n *Node) (source *slot, left, right []int32) {
	if n.Op != Max || !e.slots[n.Args[0]].deferred || !e.slots[n.Args[1]].deferred || e.holder(n.Args[0]) != e.holder(n.Args[1]) {
		return nil, nil, nil
	}
	return e.holder(n.Args[0]), e.graph.Nodes[n.Args[0]].Index, e.graph.Nodes[n.Args[1]].Index
}

func (e *Evaluator) stored(id NodeID) []float64 {
	if s := &e.slots[id]; !s.varying {
		return s.constant
	}
	return e.slots[id].values
}

// argument returns a stretch of rows of one argument of an elementwise node.
func (e *Evaluator) argument(n *Node, side, from, to, lanes int) []float64 {
	id, scratch := n.Args[side], e.scratch[side][:(to-from)*lanes]
	switch s := &e.slots[id]; {
	case s.deferred:
		gather := &e.graph.Nodes[id]
		kernel.GatherRows(scratch, e.stored(gather.Args[0]), gather.Index[from:to], lanes)
	case !s.varying && lanes > 1:
		kernel.Spread(scratch, s.constant[from:to], lanes)
	default:
		return e.stored(id)[from*lanes : to*lanes]
	}
	return scratch
}

func elementwise(op Op, out, a, b []float64) {
	switch op {
	case Neg:
		negate(out, a)
	case Add:
		kernel.Add(out, a, b)
	case Mul:
		kernel.Mul(out, a, b)
	case Div:
		kernel.Div(out, a, b)
	case Max:
		kernel.Max(out, a, b)
	case ReLU:
		kernel.ReLU(out, a)
	case Sigmoid:
		kernel.Sigmoid(out, a)
	case Tanh:
		kernel.Tanh(out, a)
	case Exp:
		kernel.Exp(out, a)
	case Sqrt:
		for i, x := range a {
			out[i] = math.Sqrt(x)
		}
	}
}

func negate(out, a []float64) {
	out = out[:len(a)]
	for i, x := range a {
		out[i] = -x
	}
}
