package bounds

import (
	"proofmap/internal/kernel"
	"proofmap/nn"
	"proofmap/nn/curve"
)

// A maximum is a + relu(b − a), and with the band's slope λ that is
//
//	(1 − λ)·a + λ·b + mid + residual.
//
// As two stages, the error of a would count up to three times, so ninefold for each
// 2×2 pooling. As one, the errors are only averaged.

// minPooled is the narrowest maximum that is a stage of its own. Narrower ones are
// quicker fused into their readers.
const minPooled = 64

// pooling returns the stage of a maximum between elements of one vector, or nil.
// Its rows are b − a, and its neurons the maxima.
func (c *compiler) pooling(id, a, b nn.NodeID) *stage {
	left, right := &c.query.Graph.Nodes[a], &c.query.Graph.Nodes[b]
	if c.layered || left.Op != nn.Gather || right.Op != nn.Gather || left.Args[0] != right.Args[0] || left.Size < minPooled {
		return nil
	}
	source := c.values[left.Args[0]]
	differences := nn.NewSparse(source.size)
	for i, from := range left.Index {
		if to := right.Index[i]; to == from {
			differences.AddRow()
		} else {
			differences.AddRow(nn.Entry{Col: from, Weight: -1}, nn.Entry{Col: to, Weight: 1})
		}
	}
	s := c.sum(left.Size, nil)
	s.kind, s.curve, s.node, s.pooled = curved, curve.ReLU, id, [2][]int32{left.Index, right.Index}
	s.links = []link{{source: source, matrix: differences}}
	return s
}

func (s *stage) pools() bool { return s.pooled[0] != nil }

// averageErrors replaces the errors that rebase left. Each rounding, from the
// difference to a reader's sum, is of terms no larger than a, b or what is passed on.
func (s *stage) averageErrors(out, source *output, neurons []neuron) {
	out.largest = (out.largest + source.largest) * (1 + roundoff)
	rounding := (s.readerGamma+2*roundoff)*out.largest + tiny
	for i := range neurons {
		slope := neurons[i].slope
		out.errs[i] = ((1-slope)*source.errs[s.pooled[0][i]]+slope*source.errs[s.pooled[1][i]])*(1+roundoff) + rounding
	}
}

// addFirst adds a to each row. The maximum of two dead neurons is dead.
func (s *stage) addFirst(sum *tailSum, out, source *output) {
	var store tailStore
	sum.widen(out.width)
	for i, from := range s.pooled[0] {
		row := out.rows.From(i, 0).Data
		switch symbol := source.symbols[from]; {
		case symbol != dead:
			kernel.Add(row[:source.rows.head], row, source.rows.From(int(from), 0).Data)
			if symbol != noSymbol && int(symbol) < out.rows.head {
				row[symbol]++
			}
			if source.rows.tails != nil {
				source.addTail(sum, from, 1, out.rows.head)
				out.rows.addTail(sum, &store, i, sum.take(&store))
			}
		case source.symbols[s.pooled[1][i]] == dead && out.symbols[i] == noSymbol:
			out.symbols[i], out.errs[i] = dead, 0
		}
	}
}
