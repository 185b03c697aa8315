package nn

import "proofmap/internal/kernel"

// Seed returns the derivative of an objective by a node, for the caller to add
// to before Backward. It starts at zero.
func (e *Evaluator) Seed(id NodeID) []float64 {
	if e.gradients == nil {
		e.gradients = make([][]float64, len(e.values))
		e.inputGrad = make([]float64, len(e.input))
	}
	if e.gradients[id] == nil {
		e.gradients[id] = make([]float64, len(e.values[id]))
	}
	return e.gradients[id]
}

// Backward returns the seeded objective's derivative by the inputs, at the
// points of the last Forward, and sets the seeds to zero again.
func (e *Evaluator) Backward() []float64 {
	if e.gradients == nil {
		return make([]float64, len(e.input))
	}
	for i := len(e.order) - 1; i >= 0; i-- {
		if id := e.order[i]; e.gradients[id] != nil {
			e.propagate(id)
		}
	}
	for id, gradient := range e.gradients {
		if n := &e.graph.Nodes[id]; n.Op == Input {
			part := e.inputGrad[n.Offset*e.lanes:][:n.Size*e.lanes]
			clear(part[copy(part, gradient):])
		}
		clear(gradient)
	}
	return e.inputGrad
}

func (e *Evaluator) propagate(id NodeID) {
	n, up, lanes := &e.graph.Nodes[id], e.gradients[id], e.lanes
	offset := 0
	for side, arg := range n.Args {
		if e.varying[arg] {
			switch down := e.Seed(arg); n.Op {
			case Linear:
				Apply(down, n.Matrix, true, up, lanes, kernel.Accumulate)
			case Gather:
				for i, from := range n.Index {
					addTo(down[int(from)*lanes:][:lanes], up[i*lanes:])
				}
			case Concat:
				addTo(down, up[offset:])
			default:
				e.chain(id, side, down)
			}
		}
		offset += len(e.values[arg])
	}
}

func addTo(dst, src []float64) {
	for i := range dst {
		dst[i] += src[i]
	}
}

// chain applies the chain rule to one argument of an elementwise node.
func (e *Evaluator) chain(id NodeID, side int, down []float64) {
	n := &e.graph.Nodes[id]
	a, b, y := e.values[n.Args[0]], e.values[n.Args[len(n.Args)-1]], e.values[id]
	for i, up := range e.gradients[id] {
		// Skipping zeros keeps an overflowed exp, which no longer matters, from giving NaN.
		if up != 0 {
			down[i] += up * derivative(n.Op, side, a[i], b[i], y[i])
		}
	}
}

func derivative(op Op, side int, a, b, y float64) float64 {
	switch op {
	case Neg:
		return -1
	case Mul:
		return [2]float64{b, a}[side]
	case Div:
		return [2]float64{1, -y}[side] / b
	case Max:
		if (b > a) != (side == 1) {
			return 0
		}
	case ReLU:
		if a <= 0 {
			return 0
		}
	case Sigmoid:
		return y * (1 - y)
	case Tanh:
		return 1 - y*y
	case Exp:
		return y
	case Sqrt:
		return 0.5 / y
	}
	return 1
}
