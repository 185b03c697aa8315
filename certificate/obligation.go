package certificate

import (
	"context"
	"slices"

	"proofmap/cells"
	"proofmap/certificate/kernel"
	"proofmap/nn"
	"proofmap/query"
)

// This file hands a proof's leaves to a second solver. No verdict of the
// checker depends on it.

// An Obligation is what one leaf claims: no point of the box has the phases,
// makes the cases true and meets the violation condition. A proof's obligations
// together imply its task.
type Obligation struct {
	Box    cells.Box
	Phases []Phase
	Cases  []query.PartID

	query    *query.Query
	outline  *outline
	hints    []*Combination
	backward bool
}

// Whole returns the obligation of a task that has no proof.
func Whole(task query.Task) *Obligation {
	return &Obligation{Box: task.Box, query: task.Query, outline: new(outline)}
}

// Query returns the query that the obligation is about. Under a shear it isn't the task's.
func (o *Obligation) Query() *query.Query { return o.query }

func (r *region) obligation() *Obligation {
	return &Obligation{r.Box(), r.phases, r.cases, r.walk.query, r.walk.outline, r.hints, r.method.backward}
}

// region bounds the obligation's points anew. A case that isn't held yet is left out,
// which only adds points.
func (o *Obligation) region(ctx context.Context, m method) (r *region) {
	w := &walk{outline: o.outline, ctx: ctx, query: o.query}
	w.splits.Store(leafSplits)
	_ = kernel.Prove(query.Task{Query: w.query, Box: o.Box}, func(whole *kernel.Region) (kernel.Theorem, error) {
		r = &region{Region: whole, walk: w, hints: o.hints, pending: slices.Clone(o.hints), method: m}
		return kernel.Theorem{}, nil
	})
	r.method.precise, r.method.backward = true, o.backward
	r.bound()
	for _, p := range o.Phases {
		if _, parts := r.splitNeuron(p.Neuron, p.At); parts != nil {
			r = parts[max(p.Sign, 0)]
		}
	}
	for _, chosen := range o.Cases {
		for id, part := range w.query.Violation {
			if k := slices.Index(part.Args, chosen); k >= 0 && part.Kind == query.Or && r.Held(query.PartID(id)) && !r.Held(chosen) {
				_, parts := r.splitCase(query.PartID(id))
				r = parts[k]
			}
		}
	}
	if r.phases, r.cases = o.Phases, o.Cases; len(o.Phases) > 0 {
		r.bound()
	}
	return r
}

// WithRoom cuts the box into pieces that the checker closes even when each band
// of a smooth curve is an eighth wider. If it finds none, it leaves the box whole.
func (o *Obligation) WithRoom(ctx context.Context) []*Obligation {
	s := search{splits: leafSplits}
	if _, ok := s.halve(o.region(ctx, method{wide: true}), 0); !ok {
		return []*Obligation{o}
	}
	var pieces []*Obligation
	for _, piece := range s.pieces {
		pieces = append(pieces, piece.obligation())
	}
	return pieces
}

// Ranges holds what the checker derives about an obligation's points. It leaves
// out a value that may be undefined.
type Ranges struct {
	Arguments map[nn.Element]cells.Interval // of the neurons; second − first for Max
	Operands  map[nn.Element]cells.Interval // the elements that are multiplied or divided
}

// Ranges bounds the graph over the box, which may have been made smaller.
func (o *Obligation) Ranges(ctx context.Context) (*Ranges, error) {
	ranges := &Ranges{map[nn.Element]cells.Interval{}, map[nn.Element]cells.Interval{}}
	nodes, factors := o.query.Graph.Nodes, map[nn.NodeID]bool{}
	for _, n := range nodes {
		if n.Op == nn.Mul || n.Op == nn.Div || n.Op == nn.Dot {
			factors[n.Args[0]], factors[n.Args[1]] = true, true
		}
	}
	divisors := map[nn.Element]cells.Interval{}
	o.region(ctx, method{intervals: true, watch: func(l kernel.Layer) {
		for i := range l.Len() {
			e, t := l.Element(i), l.Range(i)
			if e.Node < 0 || !finite(t.Lo) || !finite(t.Hi) || t.Lo > t.Hi {
				continue
			}
			switch n := &nodes[e.Node]; {
			case l.IsNoise():
				ranges.Arguments[e] = t.Interval()
			case l.Curve() == nil:
				if factors[e.Node] {
					ranges.Operands[e] = t.Interval()
				}
			case n.Op == nn.Curve || n.Op == nn.Max:
				ranges.Arguments[e] = t.Interval()
			case n.Op == nn.Div:
				divisors[e] = t.Interval()
			default: // a square's
				ranges.Operands[nn.Element{Node: n.Args[1], Index: e.Index}] = t.Interval()
			}
		}
	}})
	for id := range nodes {
		if nodes[id].Op == nn.Div {
			ranges.addDivisors(o.query.Graph, nn.NodeID(id), divisors)
		}
	}
	return ranges, ctx.Err()
}

// addDivisors gives each of a Div node's divisors the range of its neuron's argument.
func (r *Ranges) addDivisors(g *nn.Graph, id nn.NodeID, arguments map[nn.Element]cells.Interval) {
	_, places := g.Divisors(id)
	for i := range int32(g.Size(id)) {
		neuron := nn.Element{Node: id, Index: i}
		if places != nil {
			neuron.Index = places[i]
		}
		if t, known := arguments[neuron]; known {
			r.Operands[nn.Element{Node: g.Nodes[id].Args[1], Index: i}] = t
		}
	}
}
