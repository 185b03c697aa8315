package kernel

import (
	"errors"
	"math/big"
	"slices"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/query"
)

// A Region is a set of points, and what is known of them: a task's box, less what the
// splits above have left to other regions. Only [Region.Refute] changes one.
type Region struct {
	goal   *goal
	query  *query.Query
	box    cells.Box
	system *system // nil until it is first bounded
	logic
}

// A goal is the identity of a set of points. It has a size so that it has an address.
type goal struct{ _ byte }

// A Theorem says that a region holds no violation. The zero value says nothing.
type Theorem struct{ goal *goal }

func whole(q *query.Query, box cells.Box) *Region {
	return &Region{goal: new(goal), query: q, box: box, logic: newLogic(q.Violation)}
}

// Prove gives a driver the region of a whole task, and returns nil only if the driver
// returns that region's theorem. Then no point of the box meets the violation condition.
func Prove(task query.Task, driver func(*Region) (Theorem, error)) error {
	r := whole(task.Query, task.Box)
	wanted := Theorem{r.goal}
	theorem, err := driver(r)
	if err == nil && theorem != wanted {
		return errors.New("the theorem is not the task's")
	}
	return err
}

// Confirm gives a driver the region of one point, to bound as it likes, and returns nil
// only if the point lies in the task's box and meets its violation condition.
func Confirm(task query.Task, point cells.Point, driver func(*Region) *Region) error {
	if slices.Contains(point, nil) || !task.Box.Contains(point) {
		return errors.New("the point lies outside its box")
	}
	r := whole(task.Query, point.Box())
	wanted := r.goal
	switch r = driver(r); {
	case r.goal == wanted && r.Truth(r.parts.Root()) == query.True:
		return nil
	case r.goal == wanted && r.closed:
		return errors.New("the point doesn't meet the condition")
	}
	return errors.New("the condition can't be decided at the point: a value is undefined there, or too close to call")
}

// Theorem returns the region's theorem, if what is known leaves no room for a violation.
func (r *Region) Theorem() (_ Theorem, ok bool) {
	if !r.closed {
		return Theorem{}, false
	}
	return Theorem{r.goal}, true
}

// Box returns a box that holds the region. The caller must not change its numbers.
func (r *Region) Box() cells.Box { return slices.Clone(r.box) }

// Query returns the query whose violations the region is about.
func (r *Region) Query() *query.Query { return r.query }

func (r *Region) with(s *system) *Region { return &Region{r.goal, r.query, r.box, s, r.clone()} }

// Forget returns the region without its ranges, and so without its neurons' splits.
func (r *Region) Forget() *Region { return r.with(nil) }

// Bound returns the region with a new system, made from the graph and the ranges
// that it knows. If the guide calls that off, it gains nothing.
func (r *Region) Bound(g Guide) *Region {
	var program *system
	if g.Bits = max(g.Bits, 0); g.Bits == 0 {
		program = query.Derive(r.query, func(q *query.Query) *system { return lower(q, arithmetic{}) })
	} else {
		program, g.Unfolded = lower(r.query, arithmetic{g.Bits}), false
	}
	f := folding{values: make([]span, program.variables), scales: map[*stage]int{}}
	if r.system != nil {
		f.known = r.system.facts(program.variables, program.arithmetic)
	}
	return r.foldFrom(program, &f, &g)
}

// Refold is a quicker [Region.Bound], which starts from the region's folded system and
// keeps its arithmetic. A product's residual stays as it is, and so does an undefined value.
func (r *Region) Refold(g Guide) *Region {
	if r.system == nil || r.system.guide.Unfolded {
		return r.Bound(g)
	}
	g.Unfolded = false
	return r.foldFrom(r.system, &folding{}, &g)
}

func (r *Region) foldFrom(old *system, f *folding, g *Guide) *Region {
	if r.closed {
		return r.with(r.system)
	}
	f.system = &system{arithmetic: old.arithmetic, guide: g}
	if f.values == nil {
		f.parent, f.dropped = old, make([]fact, 0, old.variables/2)
	}
	f.region, f.images = r.with(f.system), make([]image, old.variables)
	f.liner, g.Coarse = f.newLiner(old.variables), g.Coarse && old.bits == 0 && !g.Unfolded
	g.Sharp = g.Sharp && old.bits == 0 && !g.Unfolded
	if g.Coarse && f.values == nil { // from the graph, errors would grow too much from layer to layer
		f.table = newTable(int(old.variables))
	}
	done := f.fold(old)
	if f.sum.release(); !done {
		return r.with(r.system)
	}
	return f.region
}

// judge decides each atom whose value has one sign throughout its range.
func (r *Region) judge(l *layer) {
	for i := range l.neurons {
		id := l.neurons[i].id - l.base
		lo, hi := l.neurons[i].within.signs()
		switch strict := r.parts[id].Relation.Strict(); {
		case r.truths[id] != query.Open:
		case lo > 0 || (strict && lo == 0):
			r.truths[id] = query.False
		case hi < 0 || (!strict && hi == 0):
			r.truths[id] = query.True
		}
	}
	r.settle()
}

// Refute bounds a combination by a backward pass. If its least value is positive, or is
// 0 and a strict atom has weight, the region learns that its atoms can't all hold. It
// returns that, and a range that holds the combination's values.
func (r *Region) Refute(c *Combination) (refuted bool, values cells.Range) {
	s := r.system
	if s == nil || r.closed {
		return r.closed, cells.Undefined()
	}
	var parts []query.PartID
	total, strict := s.openSum(s.variables), false
	add := func(l line) {
		im := total.prepare(l)
		total.add(one, &im)
	}
	for _, a := range c.Atoms {
		weight := s.number(a.Weight)
		sign, _ := weight.signs()
		if k, i := s.find(ofKind(atoms), int32(a.Atom)); sign > 0 && i >= 0 {
			add(line{gain: weight, row: &s.layers[k].neurons[i].argument})
			parts, strict = append(parts, a.Atom), strict || r.parts[a.Atom].Relation.Strict()
		} else if sign != 0 {
			add(line{offset: unknown})
		}
	}
	for _, cut := range c.Cuts {
		a, b := s.number(cut.Argument), s.number(cut.Output)
		if k, i := s.find(named(cut.Neuron.Node), cut.Neuron.Index); i >= 0 && (b.isZero() || s.layers[k].curve == curve.ReLU) {
			// a·t + b·relu(t) is linear on each side of 0, and the band says what relu(t) is.
			n := &s.layers[k].neurons[i]
			at := func(t span) span { return a.mul(t).add(b.mul(t.max(span{}))) }
			lo, hi := n.within.low(), n.within.high()
			highest := at(lo).max(at(hi)).max(at(lo.max(span{}).min(hi))).high()
			add(line{a.add(b.mul(n.slope)), &n.argument, b.mul(n.centre).sub(highest), b.mul(n.radius), s.layers[k].first + int32(i)})
		}
	}
	bound := s.withSlopes(c.Slopes, c.UpperSlopes).backward(total, false)
	if lo, _ := bound.signs(); lo > 0 || (strict && lo == 0) {
		r.conflict(parts)
		refuted = true
	}
	return refuted, bound.floats()
}

// A Split is the fact that some regions, its parts, cover another.
type Split struct {
	whole *goal
	parts []*goal
}

// Join makes the theorem of the whole from those of all its parts, in order.
func (s Split) Join(parts ...Theorem) (Theorem, error) {
	if !slices.EqualFunc(s.parts, parts, func(g *goal, t Theorem) bool { return g == t.goal }) {
		return Theorem{}, errors.New("the theorems are not those of the split's parts")
	}
	return Theorem{s.whole}, nil
}

func (r *Region) split(count int) (Split, []*Region) {
	s := Split{r.goal, each(count, func(int) *goal { return new(goal) })}
	return s, each(count, func(i int) *Region {
		part := r.with(r.system)
		part.goal = s.parts[i]
		return part
	})
}

// SplitInput cuts the box in two: input ≤ at, then input ≥ at. A cut outside the box
// is moved to its edge.
func (r *Region) SplitInput(input int, at *big.Rat) (Split, []*Region) {
	at = r.box[input].Clamp(new(big.Rat).Set(at))
	s, parts := r.split(2)
	if parts[0].box, parts[1].box = r.box.Split(input, at); r.system != nil {
		if k, i := r.system.find(ofKind(inputs), int32(input)); i >= 0 {
			r.cut(parts, k, i, r.system.Rational(at))
		}
	}
	return s, parts
}

// Shear gives one part: the region's whole box in new coordinates, where it has a violation
// if the box has. It reports whether the shear has a finite weight for each input.
func (r *Region) Shear(s query.Shear) (_ Split, _ *Region, ok bool) {
	if s.Input < 0 || s.Input >= len(r.box) || len(s.Weights) != len(r.box) || slices.ContainsFunc(s.Weights, func(w float64) bool { return !fromFloat(w).known() }) {
		return Split{}, nil, false
	}
	task := s.Apply(query.Task{Query: r.query, Box: r.box})
	part := whole(task.Query, task.Box)
	return Split{r.goal, []*goal{part.goal}}, part, true
}

// SplitNeuron cuts the region in two: a neuron's argument ≤ at, then ≥ at. It returns no
// parts unless the system has the neuron, which is then defined throughout.
func (r *Region) SplitNeuron(e nn.Element, at float64) (Split, []*Region) {
	if r.system == nil || e.Node < 0 || !fromFloat(at).known() {
		return Split{}, nil
	}
	k, i := r.system.find(named(e.Node), e.Index)
	if i < 0 {
		return Split{}, nil
	}
	s, parts := r.split(2)
	r.cut(parts, k, i, r.system.Float(at))
	return s, parts
}

func (r *Region) cut(parts []*Region, k, i int, at span) {
	t := r.system.layers[k].neurons[i].within
	for side, within := range [2]span{between(t, t.min(at)), between(t.max(at), t)} {
		parts[side].system = r.system.narrowed(k, i, within)
		parts[side].closed = parts[side].closed || within.empty()
	}
}

// SplitCase gives a part for each argument of a disjunction, in which that argument
// is held. It reports whether the disjunction is held itself, as it must be.
func (r *Region) SplitCase(id query.PartID) (_ Split, _ []*Region, ok bool) {
	if r.parts[id].Kind != query.Or || !r.held[id] {
		return Split{}, nil, false
	}
	s, parts := r.split(len(r.parts[id].Args))
	for i, arg := range r.parts[id].Args {
		parts[i].held[arg] = true
		parts[i].settle()
	}
	return s, parts, true
}
