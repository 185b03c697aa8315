package query

import (
	"math/big"
	"slices"

	"proofmap/cells"
	"proofmap/nn"
)

// A Measure is a value whose range is wanted, at the points that meet an
// assumption.
type Measure struct {
	Graph  *nn.Graph
	Domain cells.Box
	Assume *Formula // nil for none
	Value  nn.Element
}

// Beyond returns the query that is violated where the assumption holds and the
// value stands in relation r to the limit. Its parts are numbered alike for
// every limit, and the comparison is its last atom.
func (m Measure) Beyond(r Relation, limit *big.Rat) *Query {
	g := &nn.Graph{Nodes: slices.Clip(m.Graph.Nodes), Inputs: m.Graph.Inputs}
	difference := g.Sub(g.Gather(m.Value.Node, []int32{m.Value.Index}), g.Rational(limit))
	return New(g, m.Domain, m.Assume, &Formula{Value: nn.Element{Node: difference}, Relation: r.Not()})
}
