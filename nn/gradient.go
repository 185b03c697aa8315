package nn

import "proofmap/internal/kernel"

// Seed returns the derivative of an objective by a node, for the caller to add
// to before Backward. It starts at zero.
func (e *Evaluator) Seed(id NodeID) []float64 {
	s := &e.slots[id]
	if s.seed == nil && s.needed {
		s.seed = aligned(e.graph.Size(id) * e.lanes)
	}
	return s.seed
}

// Backward returns the seeded objective's derivative by the inputs, at the
// points of the last Forward, and sets the seeds to zero again.
func (e *Evaluator) Backward() []float64 { return e.BackwardVisit(nil, true) }

// BackwardVisit is Backward, and shows visit the derivative by the result of
// each Linear node that a seed reaches. Without toInputs it goes no deeper than
// those nodes, and returns nil.
func (e *Evaluator) BackwardVisit(visit func(id NodeID, up []float64), toInputs bool) []float64 {
	if e.zeros == nil {
		e.zeros, e.inputGrad = aligned(e.stretch*e.lanes), aligned(len(e.input))
	}
	clear(e.inputGrad)
	for _, id := range e.order {
		e.slots[id].gradient = e.slots[id].seed
	}
	for i := range e.slots {
		id := NodeID(len(e.slots) - 1 - i)
		s, n := &e.slots[id], &e.graph.Nodes[id]
		if s.gradient != nil {
			if n.Op == Input {
				copy(e.inputGrad[n.Offset*e.lanes:], s.gradient)
			} else if n.Op == Linear && visit != nil {
				visit(id, s.gradient)
			}
			e.propagate(id, toInputs)
		}
		if clear(s.seed); s.gradient != nil && s.seed == nil {
			e.spare.give(s.gradient)
		}
		s.gradient = nil
	}
	if !toInputs {
		return nil
	}
	return e.inputGrad
}

func (e *Evaluator) add(s *slot, part []float64) {
	if s.gradient == nil {
		s.gradient = e.spare.take(len(part))
		copy(s.gradient, part)
	} else {
		kernel.Add(s.gradient, s.gradient, part)
	}
}

// total returns a node's gradient so far, to be added to.
func (e *Evaluator) total(s *slot) []float64 {
	if s.gradient == nil {
		s.gradient = e.spare.take(len(s.values))
		clear(s.gradient)
	}
	return s.gradient
}

func (e *Evaluator) propagate(id NodeID, toInputs bool) {
	n, up, offset := &e.graph.Nodes[id], e.slots[id].gradient, 0
	if source, left, right := e.pooling(n); source != nil {
		kernel.RouteMax(e.total(source), up, source.values, left, right, e.lanes)
		return
	}
	for side, arg := range n.Args {
		s, size := &e.slots[arg], e.graph.Size(arg)*e.lanes
		switch {
		case !s.varying || !toInputs && !s.weighted:
		case n.Op == Linear:
			mode := kernel.Accumulate
			if s.gradient == nil {
				s.gradient, mode = e.spare.take(size), kernel.Overwrite
			}
			e.multiply(s.gradient, n.Matrix, true, up, e.lanes, mode)
		case n.Op == Gather:
			kernel.ScatterRows(e.total(s), up, n.Index, e.lanes)
		case n.Op == Concat:
			e.add(s, up[offset:][:size])
		default:
			e.chain(id, side)
		}
		offset += size
	}
}

// chain applies the chain rule to one argument of an elementwise node.
func (e *Evaluator) chain(id NodeID, side int) {
	n, up, lanes := &e.graph.Nodes[id], e.slots[id].gradient, e.lanes
	arg := n.Args[side]
	s := &e.slots[arg]
	first := !s.deferred && s.gradient == nil
	// The last argument to need the node's gradient takes its memory over.
	if lastSide := side == len(n.Args)-1 || !e.slots[n.Args[1]].varying; first && lastSide && e.slots[id].seed == nil {
		s.gradient, e.slots[id].gradient = up, nil
		if n.Op == Add {
			return
		}
	} else if first {
		s.gradient = e.spare.take(len(up))
	}
	down := e.total(e.holder(arg))
	for from := 0; from < n.Size; from += e.stretch {
		to := min(from+e.stretch, n.Size)
		part := e.scratch[2][:(to-from)*lanes]
		if first {
			part = down[from*lanes : to*lanes]
		}
		e.differentiate(part, up[from*lanes:to*lanes], id, side, from, to)
		if s.deferred {
			kernel.ScatterRows(down, part, e.graph.Nodes[arg].Index[from:to], lanes)
		} else if !first {
			kernel.Add(down[from*lanes:to*lanes], down[from*lanes:], part)
		}
	}
}

// differentiate sets dst, which may be up, to up times the derivative by one
// argument, over a stretch of rows.
func (e *Evaluator) differentiate(dst, up []float64, id NodeID, side, from, to int) {
	n := &e.graph.Nodes[id]
	argument := func(side int) []float64 { return e.argument(n, side, from, to, e.lanes) }
	result := e.slots[id].values[from*e.lanes : to*e.lanes]
	switch n.Op {
	case Neg:
		negate(dst, up)
	case Add:
		copy(dst, up)
	case Max:
		kernel.Gate(dst, up, argument(1), argument(0), side == 1)
	case ReLU:
		kernel.Gate(dst, up, result, e.zeros, true)
	case Mul:
		// Skipping zeros keeps an overflowed exp, which no longer matters, from giving NaN.
		kernel.MulNonzero(dst, up, argument(1-side))
	case Div:
		slopes := e.scratch[0][:len(dst)]
		if side == 0 {
			kernel.Spread(slopes, []float64{1}, len(slopes))
		} else {
			negate(slopes, result)
		}
		kernel.Div(slopes, slopes, argument(1))
		kernel.MulNonzero(dst, up, slopes)
	default:
		kernel.MulNonzero(dst, up, slopesAt(n.Op, result, e.scratch[0][:len(result)]))
	}
}

// slopesAt returns a smooth function's derivative where it has the given values.
func slopesAt(op Op, values, slopes []float64) []float64 {
	switch op {
	case Sigmoid:
		for i, y := range values {
			slopes[i] = y * (1 - y)
		}
	case Tanh:
		for i, y := range values {
			slopes[i] = 1 - y*y
		}
	case Sqrt:
		for i, y := range values {
			slopes[i] = 0.5 / y
		}
	case Exp:
		return values
	}
	return slopes
}
