package encoder

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/query"
)

// A survey is what holds of a query's graph whatever the box.
type survey struct {
	graph     *nn.Graph
	violation query.Condition
	roots     []nn.NodeID
	needed    [][]bool // by node and element; nil for a node that the violation doesn't need
	prefixes  []string // by node
	constants *folder  // complete for those nodes
	weights   int      // that the needed elements read
	neurons   int
	err       error

	plain [DReal + 1]func() demands
}

// demands are what a plain script asks of a solver.
type demands struct {
	curved         bool // some value is no function of a few linear pieces
	hasCases       bool // some curve other than ReLU is made of linear pieces
	irrational     bool // some varying value has an irrational factor
	nonlinear      bool // it multiplies variables
	transcendental bool // it calls the solver's own functions
	operands       []nn.NodeID
	refusal        error
}

// PiecewiseLinear reports whether a query's violation is piecewise linear in
// its inputs, so that no encoding of it gains from a smaller box.
func PiecewiseLinear(q *query.Query) bool { return !surveyOf(q).plain[Z3]().curved }

// PiecewiseLinearOver is [PiecewiseLinear] for one task's assisted encoding, in
// which a discrete variable is a constant factor.
func PiecewiseLinearOver(task query.Task) bool {
	return PiecewiseLinear(task.Query) ||
		(slices.ContainsFunc(task.Box, cells.Interval.IsPoint) && !surveyOf(task.Query).dryRun(Z3, task.Box).curved)
}

// Exact reports whether a query is piecewise linear with no irrational factor,
// such as a batch normalisation's, so that a linear script says just what it does.
func Exact(q *query.Query) bool { return PiecewiseLinear(q) && !surveyOf(q).plain[Z3]().irrational }

// Operands returns the nodes whose values belong in [Facts.Operands]: the varying
// arguments of the products and quotients that aren't exactly linear.
func Operands(q *query.Query) []nn.NodeID { return surveyOf(q).plain[Z3]().operands }

// Neurons counts the varying maxima and activations that a query's violation needs.
func Neurons(q *query.Query) int { return surveyOf(q).neurons }

func surveyOf(q *query.Query) *survey { return query.Derive(q, newSurvey) }

func newSurvey(q *query.Query) *survey {
	g := q.Graph
	s := &survey{graph: g, violation: q.Violation, roots: q.Violation.Nodes(), needed: make([][]bool, len(g.Nodes))}
	s.constants = &folder{g, make([]cells.Interval, g.Inputs), make([][]cells.Interval, len(g.Nodes))}
	for id := range g.Nodes {
		s.prefixes = append(s.prefixes, prefix(&g.Nodes[id], nn.NodeID(id)))
	}
	for dialect := range s.plain {
		s.plain[dialect] = sync.OnceValue(func() demands { return s.dryRun(Dialect(dialect), nil) })
	}
	need := func(el nn.Element) (constant bool) {
		if s.needed[el.Node] == nil {
			s.needed[el.Node] = make([]bool, g.Size(el.Node))
		}
		s.needed[el.Node][el.Index] = true
		return known(s.constants.node(el.Node)[el.Index])
	}
	for _, part := range q.Violation {
		if part.Kind == query.Atom {
			need(part.Value)
		}
	}
	lister := readLister{graph: g}
	for id, n := range slices.Backward(g.Nodes) {
		s.eachNeeded(nn.NodeID(id), func(el nn.Element, folded cells.Interval) {
			reads := lister.list(el)
			constant := len(reads) > 0
			for _, r := range reads {
				constant = need(r.Element) && constant
			}
			if s.weights += len(reads); constant && !known(folded) {
				s.err = fmt.Errorf("%s: a constant may be undefined, or is too large to hold", describe(&n))
			} else if !constant && (n.Op == nn.Max || n.Op == nn.Curve) {
				s.neurons++
			}
		})
	}
	return s
}

// dryRun lowers the graph without writing. The box is nil, or gives discrete variables.
func (s *survey) dryRun(dialect Dialect, box cells.Box) demands {
	e := s.newEncoding(context.Background(), layout{pass: silent}, dialect, nil)
	if box == nil {
		e.lowerGraph(slices.Repeat(cells.Box{zero}, s.graph.Inputs), false)
	} else {
		e.lowerGraph(box, true)
	}
	return e.demands
}

func (s *survey) eachNeeded(id nn.NodeID, visit func(el nn.Element, folded cells.Interval)) {
	for i, needed := range s.needed[id] {
		if needed {
			visit(nn.Element{Node: id, Index: int32(i)}, s.constants.values[id][i])
		}
	}
}

func describe(n *nn.Node) string {
	if n.Layer == "" {
		return n.Name()
	}
	return n.Name() + " in " + n.Layer
}
