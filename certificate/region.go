package certificate

import (
	"cmp"
	"slices"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/query"
)

// A region is a box, less the points where a split neuron has the wrong sign.
// It knows each open atom, and the argument of each neuron that isn't linear
// there, as a form in the inputs and in the symbols of earlier neurons.
//
// That small triangular system stands for the whole graph. A smaller region is
// made from it by writing each old symbol in the new ones, so the graph is
// visited once for a task, and a neuron that becomes linear is gone for good.
type region[N number[N]] struct {
	*algebra[N]
	logic
	query    *query.Query
	box      cells.Box
	phases   []Phase
	cases    []query.PartID
	pinned   map[nn.Element]bool // ReLUs that the proof names, kept even if linear
	backward bool                // ranges get backward passes too
	// Mirror keeps plain ranges out of the neurons', as the engines do. A tighter
	// range gives another chord, and hints made for the old one may then fail.
	mirror bool
	roomy  bool // smooth bands are made wider than they need be

	inputs  []relaxation[N]
	neurons []*neuron[N] // in the graph's order
	owners  []*neuron[N] // of the symbols after the inputs'
	atoms   []form[N]    // by part; nil if not needed, or if it may be undefined
	partial bool         // a needed atom may be undefined

	hints   []*Combination // the refutations of its step and those above
	pending []*Combination // those of them that haven't succeeded yet

	parent *region[N]
	folded []*neuron[N] // linear here but not in the parent; only their ranges are kept
	notes  *Ranges      // if set, a visit to the graph fills it
}

// A relaxation defines a symbol e by y = slope·t + centre + radius·e, for an
// input y, or a function y of t. With no symbol, e is any number in [−1, 1].
type relaxation[N number[N]] struct {
	slope, centre, radius N
	symbol                symbol
}

// A neuron is a curve applied to a value. A product or quotient has several.
type neuron[N number[N]] struct {
	relaxation[N]
	element  nn.Element
	curve    curve
	argument form[N]
	within   span[N] // the argument's range
	floor    form[N] // a ReLU's default lower bound of its symbol, made on first use
}

// A Phase is the sign of the argument of a ReLU or Max neuron.
type Phase struct {
	Neuron nn.Element
	Sign   int // −1 for ≤ 0, 1 for ≥ 0, and 0 for either
}

// relaxInput gives input i its symbol, unless it is fixed.
func (r *region[N]) relaxInput(i int) relaxation[N] {
	var x relaxation[N]
	if x.centre, x.radius = r.enclose(r.box[i].Lo, r.box[i].Hi).ball(); !r.box[i].IsPoint() {
		x.symbol = symbol(1 + i)
	}
	return x
}

// activate adds a neuron whose argument is known to lie in within, and returns
// it with the plain range of its value. It closes the region if no argument can.
func (r *region[N]) activate(element nn.Element, f curve, argument form[N], within span[N]) (*neuron[N], span[N]) {
	within = within.meet(argument.Bounds())
	if r.backward && f == relu && within.straddles() {
		within.hi = least(within.hi, r.lowest(r.sum(r.zero, term[N]{r.one.neg(), argument}), nil).neg())
		if within.hi.sign() > 0 || r.pinned[element] { // else it is about to be folded away
			within.lo = most(within.lo, r.lowest(argument, nil))
		}
	}
	n := &neuron[N]{element: element, curve: f, argument: argument, within: within}
	if within.empty() {
		r.closed = true
		return n, span[N]{}
	}
	constant := !varies(argument)
	slope, rest, image := r.band(f, within, constant)
	n.slope = slope
	if n.centre, n.radius = rest.ball(); r.roomy && f != relu {
		n.radius = n.radius.add(n.radius.shift(-3), up)
	}
	if !constant && n.radius.sign() > 0 {
		r.owners = append(r.owners, n)
		n.symbol = symbol(len(r.inputs) + len(r.owners))
	}
	if n.symbol != unity || (f == relu && r.pinned[element]) {
		r.neurons = append(r.neurons, n)
	} else if f == relu {
		r.folded = append(r.folded, &neuron[N]{element: element, within: within})
	}
	return n, image
}

// express writes (y − old.slope·t − old.centre) / old.radius in the symbols of
// this region, where n has relaxed y anew. That is the old symbol.
func (r *region[N]) express(n *neuron[N], old relaxation[N]) form[N] {
	slope := point(n.slope).sub(point(old.slope)).over(old.radius)
	offset := point(n.centre).sub(point(old.centre)).over(old.radius)
	scale := point(n.radius).over(old.radius)
	if n.symbol == unity {
		scale.lo = scale.hi.neg()
	}
	return r.line(n.argument, n.within, slope, offset, scale, n.symbol)
}

// output returns the form of a neuron's value.
func (r *region[N]) output(n *neuron[N]) form[N] {
	if n.radius.sign() == 0 && n.centre.sign() == 0 {
		if n.slope.sign() == 0 {
			return r.nothing
		} else if n.curve == relu && n.within.lo.sign() >= 0 {
			return n.argument
		}
	}
	return r.express(n, relaxation[N]{radius: r.one})
}

// find returns the ReLU of an element, or nil if it has none in this region.
func (r *region[N]) find(e nn.Element) *neuron[N] {
	i, found := slices.BinarySearchFunc(r.neurons, e, func(n *neuron[N], e nn.Element) int {
		return cmp.Or(cmp.Compare(n.element.Node, e.Node), cmp.Compare(n.element.Index, e.Index))
	})
	if !found || r.neurons[i].curve != relu {
		return nil
	}
	return r.neurons[i]
}

// restrict cuts a ReLU's range to a phase, if the phase is its own.
func (n *neuron[N]) restrict(p Phase) span[N] {
	within := n.within
	var zero N
	if n.element == p.Neuron && p.Sign < 0 {
		within.hi = least(within.hi, zero)
	} else if n.element == p.Neuron && p.Sign > 0 {
		within.lo = most(within.lo, zero)
	}
	return within
}

// ranges returns the range of every ReLU's argument, under one more phase.
func (r *region[N]) ranges(p Phase) map[nn.Element]cells.Interval {
	ranges := map[nn.Element]cells.Interval{}
	for neurons := r.neurons; r != nil; neurons, r = nil, r.parent {
		for _, n := range slices.Concat(neurons, r.folded) {
			if within := n.restrict(p); n.curve == relu {
				ranges[n.element] = within.interval()
			}
		}
	}
	return ranges
}

// inherit starts a region inside r, in any kind of number, with what r has proved.
func inherit[M number[M], N number[N]](a *algebra[M], r *region[N], box cells.Box, backward bool) *region[M] {
	return &region[M]{
		algebra: a, logic: r.clone(), query: r.query, box: box, phases: r.phases, cases: r.cases,
		pinned: r.pinned, backward: backward, mirror: r.mirror, roomy: r.roomy, hints: r.hints, pending: slices.Clone(r.pending),
	}
}

// narrow returns the part of r that is in a smaller box and has a phase.
func (r *region[N]) narrow(a *algebra[N], box cells.Box, p Phase, backward bool) *region[N] {
	part := inherit(a, r, box, backward)
	if p.Sign != 0 {
		part.phases = append(slices.Clip(r.phases), p)
	}
	if r.partial { // the undefined values were left out of the system
		return part.visitGraph(nil, r.ranges(p))
	}
	part.parent, part.inputs = r, slices.Clone(r.inputs)
	images := make([]form[N], 1+len(r.inputs)+len(r.owners))
	images[unity] = a.Unit(unity)
	for i, old := range r.inputs {
		if old.symbol != unity && box[i] == r.box[i] {
			images[old.symbol] = a.Unit(old.symbol)
		} else if old.symbol != unity {
			part.inputs[i] = part.relaxInput(i)
			images[old.symbol] = part.express(&neuron[N]{relaxation: part.inputs[i], argument: a.nothing}, old)
		}
	}
	for _, old := range r.neurons {
		n, _ := part.activate(old.element, old.curve, a.substitute(old.argument, images), old.restrict(p))
		if part.closed {
			return part
		}
		if old.symbol != unity {
			images[old.symbol] = part.express(n, old.relaxation)
		}
	}
	part.atoms = make([]form[N], len(r.atoms))
	for id, live := range r.live() {
		if live && r.atoms[id] != nil {
			part.atoms[id] = a.substitute(r.atoms[id], images)
			part.judge(query.PartID(id), part.atoms[id].Bounds())
		}
	}
	part.settle()
	return part
}

// assume returns the part of r whose violations are justified by a given part.
func (r *region[N]) assume(id query.PartID) *region[N] {
	part := *r
	part.logic, part.pending = r.clone(), slices.Clone(r.pending)
	part.held[id], part.cases = true, append(slices.Clip(r.cases), id)
	part.settle()
	return &part
}

// judge decides an open atom if its value has one sign throughout a range.
func (r *region[N]) judge(id query.PartID, value span[N]) {
	relation := r.parts[id].Relation
	switch low, high := relation.Holds(value.lo.sign()), relation.Holds(value.hi.sign()); {
	case r.truths[id] != query.Open:
	case low && high:
		r.truths[id] = query.True
	case !low && !high:
		r.truths[id] = query.False
	}
}
