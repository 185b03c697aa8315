package kernel

import (
	"slices"

	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/query"
)

// This file lowers a query to a program: a system whose variables are the graph's
// own values, with no ranges yet. It needs only six kinds of stage, by
//
//	max(a, b) = a + relu(b − a)    and    a/b = a·(1/b).
//
// The variables' numbers depend only on the graph, so both arithmetics agree on them.

type kind uint8

const (
	inputs   kind = iota
	linear        // each variable is its argument
	curved        // each is a curve of its argument
	products      // each is a sum of products of variables
	noise         // each is an error, and like an input is known only by its range
	atoms         // the last: each atom's value, signed to be at most 0 where it holds
)

// A stage is what a layer is, in every region.
type stage struct {
	kind    kind
	node    nn.NodeID // by which hints name it, or unnamed
	curve   *curve.Curve
	base    int32  // its first variable in the program
	lastUse *stage // the last stage that reads it

	matrixOf *stage // if set, its rows are a matrix, and read only that
	// A stage of products: the pairs of variables for each element.
	pairs [][]nn.Pair
	// The stage that completes a Max: its two arguments, and whether they are x and −x.
	maxOf [2][]operand
	isAbs bool
	// A stage of noise: the ranges of its variables, given those of the earlier ones.
	spread func(values []span) []span
}

const unnamed nn.NodeID = -1

// An operand is an element of the graph: scale·variable + offset, or with no stage a constant.
type operand struct {
	stage         *stage
	variable      int32
	scale, offset span
	origin        nn.Element // where it was computed, before any Gather or Concat
}

func (x operand) times(k span) operand {
	x.scale, x.offset = x.scale.mul(k), x.offset.mul(k)
	return x
}

func (x operand) plus(k span) operand {
	x.offset = x.offset.add(k)
	return x
}

func (x operand) neg() operand { return x.times(one.neg()) }

func same(x, y operand) bool { return x.origin == y.origin }

func (x operand) over(values []span) span {
	if x.stage == nil {
		return x.offset
	}
	return values[x.variable].mul(x.scale).add(x.offset)
}

type lowering struct {
	*system
	graph     *nn.Graph
	varying   []bool
	readers   []int
	constants [][]span
	values    [][]operand
	layerOf   []*layer // whose variables are exactly a node's elements
}

func lower(q *query.Query, a arithmetic) *system {
	g, count := q.Graph, len(q.Graph.Nodes)
	c := lowering{
		&system{arithmetic: a}, g, g.Varying(), make([]int, count),
		make([][]span, count), make([][]operand, count), make([]*layer, count),
	}
	roots := q.Violation.Nodes()
	needed := g.Needed(roots...)
	for _, id := range roots {
		c.readers[id]++
	}
	for id := range g.Nodes {
		for _, arg := range g.Nodes[id].Args {
			c.readers[arg]++
		}
	}
	c.addLayer(&stage{kind: inputs, node: unnamed}, g.Inputs, nil)
	for i := range g.Nodes {
		id, op := nn.NodeID(i), g.Nodes[i].Op
		if needed[id] && c.varying[id] {
			c.values[id] = c.node(id)
		} else if needed[id] {
			c.constants[id] = nn.Compute(a, g, id, nil, c.constants)
			for _, x := range c.constants[id] {
				c.values[id] = append(c.values[id], operand{offset: x})
			}
		}
		for k := 0; k < len(c.values[id]) && op != nn.Gather && op != nn.Concat; k++ {
			c.values[id][k].origin = nn.Element{Node: id, Index: int32(k)}
		}
	}
	last := c.addLayer(&stage{kind: atoms, node: unnamed}, len(q.Violation), func(i int) []operand {
		part := &q.Violation[i]
		if part.Kind != query.Atom {
			return nil
		}
		return []operand{c.values[part.Value.Node][part.Value.Index].times(a.Float(float64(-part.Relation.Sign())))}
	})
	last.neurons = slices.DeleteFunc(last.neurons, func(n neuron) bool { return q.Violation[n.id-last.base].Kind != query.Atom })
	return c.system
}

// addLayer appends a stage, whose arguments are sums of operands if that is set.
func (c *lowering) addLayer(s *stage, size int, operands func(i int) []operand) *layer {
	l := &layer{stage: s, first: c.variables, neurons: make([]neuron, size)}
	s.base, s.lastUse = c.variables, s
	for i := range l.neurons {
		l.neurons[i] = neuron{id: s.base + int32(i), within: unknown, band: &itself}
		if operands == nil {
			continue
		}
		var offset span
		var entries []entry
		for _, x := range operands(i) {
			if offset = offset.add(x.offset); x.stage != nil {
				entries, x.stage.lastUse = append(entries, entry{x.variable, x.scale}), s
			}
		}
		l.neurons[i].argument = listed(offset, entries...)
	}
	c.layers, c.variables = append(c.layers, l), c.variables+int32(size)
	return l
}

func (c *lowering) output(l *layer, i int) operand {
	variable := l.base + int32(i)
	return operand{l.stage, variable, c.Float(1), span{}, nn.Element{Node: unnamed, Index: variable}}
}

func (c *lowering) outputs(l *layer) []operand {
	return each(len(l.neurons), func(i int) operand { return c.output(l, i) })
}

func each[T any](n int, f func(i int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = f(i)
	}
	return all
}

// apply adds a curve of some operands, or just copies them if f is nil.
func (c *lowering) apply(f *curve.Curve, name nn.NodeID, x []operand) *layer {
	s := &stage{kind: linear, node: name, curve: f}
	if f != nil {
		s.kind = curved
	}
	return c.addLayer(s, len(x), func(i int) []operand { return x[i : i+1] })
}

func (c *lowering) node(id nn.NodeID) []operand {
	n := &c.graph.Nodes[id]
	if n.Op == nn.Input {
		if n.Size == c.graph.Inputs {
			c.layerOf[id] = c.layers[0]
		}
		return each(n.Size, func(i int) operand { return c.output(c.layers[0], n.Offset+i) })
	}
	first, second := n.Args[0], n.Args[len(n.Args)-1]
	if (n.Op == nn.Add || n.Op == nn.Mul) && !c.varying[first] {
		first, second = second, first
	}
	a, b, constant := c.values[first], c.values[second], c.constants[second]
	var l *layer
	switch {
	case n.Op == nn.Gather:
		return each(n.Size, func(i int) operand { return a[n.Index[i]] })
	case n.Op == nn.Concat:
		return slices.Concat(each(len(n.Args), func(i int) []operand { return c.values[n.Args[i]] })...)
	case n.Op == nn.Neg:
		return each(n.Size, func(i int) operand { return a[i].neg() })
	case n.Op == nn.Add && constant != nil:
		return each(n.Size, func(i int) operand { return a[i].plus(constant[i]) })
	case n.Op == nn.Add:
		l = c.addLayer(&stage{kind: linear, node: id}, n.Size, func(i int) []operand { return []operand{a[i], b[i]} })
	case n.Op == nn.Mul && constant != nil:
		return each(n.Size, func(i int) operand { return a[i].times(constant[i]) })
	case n.Op == nn.Mul && slices.EqualFunc(a, b, same):
		l = c.apply(curve.Square, id, a)
	case n.Op == nn.Mul || n.Op == nn.Dot:
		l = c.products(id, c.factor(first), c.factor(second), a, b, nil)
	case n.Op == nn.Div && constant != nil:
		return each(n.Size, func(i int) operand { return a[i].times(constant[i].reciprocal()) })
	case n.Op == nn.Div:
		divisors, places := c.graph.Divisors(id)
		inverse := c.apply(curve.Reciprocal, id, c.values[divisors])
		if b = c.outputs(inverse); places != nil {
			b = each(n.Size, func(i int) operand { return c.output(inverse, int(places[i])) })
		}
		if !c.varying[first] {
			return each(n.Size, func(i int) operand { return b[i].times(a[i].offset) })
		}
		l = c.products(id, c.factor(first), inverse, a, b, places)
	case n.Op == nn.Noise:
		l = c.noise(id)
	case n.Op == nn.Max:
		l = c.maximum(id, a, b)
	case n.Op == nn.Linear:
		l = c.matrix(id, n)
	case n.Op == nn.Curve:
		// A layer that only this reads can be the curve's argument as it stands.
		if l = c.layerOf[first]; l != nil && l.kind == linear && l.node == first && c.readers[first] == 1 {
			l.kind, l.node, l.curve = curved, id, n.Curve
		} else {
			l = c.apply(n.Curve, id, a)
		}
	default:
		panic("kernel: no rule for " + n.Name())
	}
	c.layerOf[id] = l
	return c.outputs(l)
}

func (c *lowering) noise(id nn.NodeID) *layer {
	a, g, operands := c.arithmetic, c.graph, c.values
	return c.addLayer(&stage{kind: noise, node: id, spread: func(values []span) []span {
		ranges := make([][]span, id)
		for _, arg := range g.Nodes[id].Args {
			ranges[arg] = each(g.Size(arg), func(i int) span { return operands[arg][i].over(values) })
		}
		return nn.Compute(a, g, id, nil, ranges)
	}}, g.Size(id), nil)
}

// maximum builds on b if a is constant, by max(a, b) = b + relu(t) − t for
// t = b − a. Otherwise a clip at ±3e38 would absorb the value.
func (c *lowering) maximum(id nn.NodeID, a, b []operand) *layer {
	excess := c.addLayer(&stage{kind: curved, node: id, curve: curve.ReLU}, len(a), func(i int) []operand { return []operand{b[i], a[i].neg()} })
	base, rest := a, c.outputs(excess)
	if !c.varying[c.graph.Nodes[id].Args[0]] {
		base = b
		for i := range excess.neurons {
			excess.neurons[i].band = &lessArgument
		}
	}
	whole := &stage{kind: linear, node: unnamed, maxOf: [2][]operand{a, b}, isAbs: c.graph.IsAbs(id)}
	return c.addLayer(whole, len(a), func(i int) []operand { return []operand{base[i], rest[i]} })
}

// factor returns a linear layer that holds a node's values, and has its name.
func (c *lowering) factor(id nn.NodeID) *layer {
	if l := c.layerOf[id]; l == nil || l.kind != linear || l.node != id {
		c.layerOf[id] = c.apply(nil, id, c.values[id])
	}
	return c.layerOf[id]
}

// products multiplies two layers, whose values are a and b. Places, unless it is nil, says where
// each of b is in its layer.
func (c *lowering) products(id nn.NodeID, left, right *layer, a, b []operand, places []int32) *layer {
	n := &c.graph.Nodes[id]
	s := &stage{kind: products, node: id}
	s.pairs = each(n.Size, func(i int) []nn.Pair {
		pairs := []nn.Pair{{A: int32(i), B: int32(i)}}
		if n.Op == nn.Dot {
			pairs = slices.Clone(n.Summands(i))
		}
		for k, p := range pairs {
			if pairs[k] = (nn.Pair{A: left.base + p.A, B: right.base + p.B}); same(a[p.A], b[p.B]) {
				pairs[k].B = pairs[k].A
			} else if places != nil {
				pairs[k].B = right.base + places[p.B]
			}
		}
		return pairs
	})
	left.lastUse, right.lastUse = s, s
	return c.addLayer(s, n.Size, nil)
}

func (c *lowering) matrix(id nn.NodeID, n *nn.Node) *layer {
	if c.layerOf[n.Args[0]] == nil {
		c.factor(n.Args[0])
	}
	source := c.layerOf[n.Args[0]].stage
	l := c.addLayer(&stage{kind: linear, node: id, matrixOf: source}, n.Size, nil)
	source.lastUse = l.stage
	for i, r := range c.rows(n.Matrix, source.base) {
		if l.neurons[i].argument = r; n.Bias != nil {
			l.neurons[i].argument.offset = c.Float(n.Bias[i])
		}
	}
	return l
}
