package bounds

import (
	"slices"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/query"
)

// A compiler gives each node a stage. Affine nodes become affine stages, most of
// which their readers absorb. The others come down to curves and products:
//
//	max(a, b) = a + relu(b − a)
//	a/b       = a·(1/b)
type compiler struct {
	options
	query     *query.Query
	constants [][]cells.Range
	readers   []int
	values    []*stage // by node
	stages    []*stage
	noise     map[nn.NodeID]*extent
	extents   []*extent
}

type options struct {
	watched []nn.NodeID // each keeps a stage
	// layered keeps the graph's layers apart, so that intervals through the stages are
	// no tighter than the checker's.
	layered bool
}

func compile(q *query.Query, o options) *Program {
	g, roots := q.Graph, append(slices.Clip(q.Violation.Nodes()), o.watched...)
	c := &compiler{
		options: o, query: q, constants: constants(g, roots...),
		readers: make([]int, len(g.Nodes)), values: make([]*stage, len(g.Nodes)),
		stages: []*stage{{size: g.Inputs, kind: input}}, noise: map[nn.NodeID]*extent{},
	}
	needed := g.Needed(roots...)
	for _, root := range roots {
		c.readers[root]++
	}
	for id := range g.Nodes {
		for _, arg := range g.Nodes[id].Args {
			if needed[id] && g.Nodes[id].Op != nn.Noise {
				c.readers[arg]++
			}
		}
	}
	for i := range g.Nodes {
		id := nn.NodeID(i)
		if needed[id] && c.constants[id] == nil {
			c.values[id] = c.lower(id)
		}
		if slices.Contains(o.watched, id) {
			s := c.sum(g.Size(id), nil, c.term(nil, id))
			s.watched, s.node, s.arguments = true, id, []nn.NodeID{id}
		}
	}
	p := &Program{graph: g, condition: q.Violation, constants: c.constants, rows: c.atoms(), extents: len(c.extents)}
	p.schedule(c.stages)
	return p
}

// atoms adds the last stage, and returns each atom's row in it.
func (c *compiler) atoms() []int32 {
	condition := c.query.Violation
	rows, count := make([]int32, len(condition)), int32(0)
	picks := map[nn.NodeID][]pick{}
	for id, part := range condition {
		if part.Kind == query.Atom {
			rows[id] = count
			picks[part.Value.Node] = append(picks[part.Value.Node], pick{count, part.Value.Index, -float64(part.Relation.Sign())})
			count++
		}
	}
	var terms []term
	for _, node := range condition.Nodes() {
		terms = append(terms, c.term(picking(int(count), c.query.Graph.Size(node), picks[node]), node))
	}
	c.sum(int(count), nil, terms...)
	return rows
}

// term returns matrix·node, where a nil matrix is the identity.
func (c *compiler) term(matrix nn.Matrix, node nn.NodeID) term {
	if c.values[node] == nil {
		s := &stage{size: len(c.constants[node])}
		s.bias, s.biasErr = balls(c.constants[node])
		c.values[node] = s
	}
	return term{link: link{source: c.values[node], matrix: matrix}, shared: c.readers[node] > 1}
}

func balls(values []cells.Range) (mids, radii []float64) {
	mids, radii = make([]float64, len(values)), make([]float64, len(values))
	for i, v := range values {
		mids[i], radii[i] = v.Ball()
	}
	return mids, radii
}

func (c *compiler) sum(size int, bias []float64, terms ...term) *stage {
	s := fuse(size, bias, terms, c.layered)
	c.stages = append(c.stages, s)
	return s
}

// apply adds a curve of a node's elements.
func (c *compiler) apply(f *curve.Curve, id, argument nn.NodeID) *stage {
	s := c.sum(c.query.Graph.Size(argument), nil, c.term(nil, argument))
	s.kind, s.curve, s.node, s.arguments = curved, f, id, []nn.NodeID{argument}
	return s
}

func (c *compiler) lower(id nn.NodeID) *stage {
	n := &c.query.Graph.Nodes[id]
	switch n.Op {
	case nn.Input:
		return c.sum(n.Size, nil, termOf(shifting(n.Size, c.stages[0].size, -n.Offset), c.stages[0]))
	case nn.Linear:
		return c.sum(n.Size, n.Bias, c.term(thinned(n.Matrix), n.Args[0]))
	case nn.Gather:
		return c.sum(n.Size, nil, c.term(gathering(n.Index, c.query.Graph.Size(n.Args[0])), n.Args[0]))
	case nn.Concat:
		var terms []term
		offset := 0
		for _, arg := range n.Args {
			size := c.query.Graph.Size(arg)
			terms, offset = append(terms, c.term(shifting(n.Size, size, offset), arg)), offset+size
		}
		return c.sum(n.Size, nil, terms...)
	case nn.Neg:
		return c.sum(n.Size, nil, c.term(negating(n.Size), n.Args[0]))
	case nn.Add:
		return c.sum(n.Size, nil, c.term(nil, n.Args[0]), c.term(nil, n.Args[1]))
	case nn.Max:
		return c.maximum(id, n.Size, n.Args[0], n.Args[1])
	case nn.Mul:
		return c.product(id, n.Args[0], n.Args[1])
	case nn.Div:
		return c.quotient(id, n.Args[0], n.Args[1])
	case nn.Dot:
		return c.multiply(id, n.Pairs, n.Args, c.term(nil, n.Args[0]), c.term(nil, n.Args[1]))
	case nn.Noise:
		return c.addNoise(id)
	case nn.Curve:
		return c.apply(n.Curve, id, n.Args[0])
	}
	panic("bounds: no rule for " + n.Name())
}

func (c *compiler) maximum(id nn.NodeID, size int, a, b nn.NodeID) *stage {
	if s := c.pooling(id, a, b); s != nil {
		return s
	}
	// Building on the varying side keeps a clip at ±3e38 from absorbing it.
	flipped := c.constants[a] != nil
	if flipped {
		a, b = b, a
	}
	c.readers[a]++
	excess := c.sum(size, nil, c.term(nil, b), c.term(negating(size), a))
	excess.kind, excess.curve, excess.node, excess.flipped = curved, curve.ReLU, id, flipped
	return c.sum(size, nil, c.term(nil, a), termOf(nil, excess))
}

func (c *compiler) product(id, a, b nn.NodeID) *stage {
	switch {
	case c.constants[a] != nil:
		return c.scaled(c.constants[a], c.term(nil, b))
	case c.constants[b] != nil:
		return c.scaled(c.constants[b], c.term(nil, a))
	case a == b:
		return c.multiply(id, nil, []nn.NodeID{a}, c.term(nil, a))
	}
	return c.multiply(id, nil, []nn.NodeID{a, b}, c.term(nil, a), c.term(nil, b))
}

func (c *compiler) quotient(id, a, b nn.NodeID) *stage {
	g := c.query.Graph
	if divisors := c.constants[b]; divisors != nil {
		factors := make([]cells.Range, len(divisors))
		for i, divisor := range divisors {
			factors[i] = cells.Only(1).Over(divisor)
		}
		return c.scaled(factors, c.term(nil, a))
	}
	var copies nn.Matrix
	b, places := g.Divisors(id)
	if places != nil {
		copies = gathering(places, g.Size(b))
	}
	inverse := termOf(copies, c.apply(curve.Reciprocal, id, b))
	if copies != nil {
		inverse = termOf(nil, c.sum(g.Size(id), nil, inverse))
	}
	if c.constants[a] != nil {
		return c.scaled(c.constants[a], inverse)
	}
	return c.multiply(id, nil, []nn.NodeID{a}, c.term(nil, a), inverse)
}

func (c *compiler) scaled(factors []cells.Range, x term) *stage {
	mids, radii := balls(factors)
	x.matrix, x.slack = diagonal(mids), radii
	return c.sum(len(factors), nil, x)
}

// multiply adds the sums of products of two operands, or of one with itself, of
// which the first few are the given nodes. Nil pairs multiply element by element.
func (c *compiler) multiply(id nn.NodeID, pairs []nn.Pair, nodes []nn.NodeID, operands ...term) *stage {
	size, offset := c.query.Graph.Size(id), 0
	if len(operands) == 2 && operands[0].source == operands[1].source {
		operands, nodes = operands[:1], nodes[:1]
	}
	if len(operands) == 2 {
		offset = operands[0].source.size
	}
	rows := offset + operands[len(operands)-1].source.size
	for i := range operands {
		operands[i].matrix = shifting(rows, operands[i].source.size, i*offset)
	}
	s := c.sum(rows, nil, operands...)
	s.kind, s.size, s.node, s.arguments, s.pairs = product, size, id, nodes, slices.Clone(pairs)
	for i := int32(0); pairs == nil && int(i) < size; i++ {
		s.pairs = append(s.pairs, nn.Pair{A: i, B: i})
	}
	for i := range s.pairs {
		s.pairs[i].B += int32(offset)
	}
	return s
}
