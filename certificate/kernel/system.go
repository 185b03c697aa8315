package kernel

import (
	"cmp"
	"slices"

	"proofmap/nn"
	"proofmap/nn/curve"
)

// A system is what a region knows of its graph: layers of neurons, each of which
// defines a variable from its argument t, a row in the variables of earlier layers:
//
//	variable = (f(t) − slope·t − centre) / radius.
//
// Throughout the region each variable lies in [−1, 1], and each argument in its range.
//
// An unfolded system has every neuron of the graph, with the graph's own weights, and
// its variables are the scaled values. In a folded one the slope is the chord's, so a
// variable is the neuron's residual, the rows are a zonotope, and a neuron that is
// linear has been substituted away. A smaller region is folded from that small system,
// and not from the graph.
type system struct {
	arithmetic
	guide     *Guide
	layers    []*layer
	variables int32

	parent  *system // from which it was folded, unless that was the program
	dropped []fact  // the ranges of the parent's neurons that it lacks

	blade func(variable int) int // see [Layer.WithBlades]; may be nil
}

type layer struct {
	*stage
	first   int32 // its first variable
	neurons []neuron
	// lines holds the images that a backward pass puts in each variable's place, for
	// its lower and its upper side. It may be nil, and so may they.
	lines   [][2]*image
	below   *table   // of the lines below, if its passes may be coarse
	factors *folding // for an unfolded layer of products
	// Only for the ReLUs of a sharp system:
	fans   [][Blades]*image // lines below
	stakes [][]stake        // nil unless it is the first layer
}

type neuron struct {
	id       int32 // its variable in the program
	argument row
	within   span
	*band
}

// A band is the three numbers that define a variable. With a radius of 0, f(t) is
// exactly the line, and nothing reads the variable.
type band struct {
	slope, centre, radius span
	inverse               span // of the radius
}

var (
	itself       = band{radius: one, inverse: one}             // the variable is f(t)
	lessArgument = band{slope: one, radius: one, inverse: one} // it is f(t) − t
)

// express encloses the variable, given that f(t) is in slope·t + rest + own·(another).
func (b *band) express(t *row, slope, rest, own span, another int32) line {
	if b == &itself {
		return line{slope, t, rest, own, another}
	}
	return line{slope.sub(b.slope).mul(b.inverse), t, rest.sub(b.centre).mul(b.inverse), own.mul(b.inverse), another}
}

// A fact is the range of the argument of one of the program's variables.
type fact struct {
	id     int32
	within span
}

func (s *system) openSum(variables int32) sum { return s.newSum(variables, s.guide.Proceed) }

// backward encloses a sum by a backward pass, which serves the lower end best. It
// replaces the variables by lines in earlier ones, from the last layer to the first.
func (s *system) backward(total sum, coarse bool) span {
	var gain span
	for _, l := range slices.Backward(s.layers) {
		var below *table
		var lower func(int32) *image
		if coarse {
			below = l.below
		}
		if s.blade != nil && l.fans != nil {
			lower = func(i int32) *image { return l.fans[i][min(max(s.blade(int(l.first+i)), 0), Blades-1)] }
		}
		if fixed, ok := total.(*fixedSum); ok && l.stakes != nil {
			gain = fixed.eliminateFirst(l, lower, below)
		} else {
			total.eliminate(l.first, int32(len(l.neurons)), l.lines, lower, below)
		}
	}
	left := total.take()
	total.release()
	bounds := left.bounds()
	return between(bounds.add(gain), bounds)
}

// find returns the places of the first layer that a test accepts and, in it, of the
// neuron of an element. The second is −1 if the system lacks it or it may be undefined.
func (s *system) find(accept func(*layer) bool, index int32) (k, i int) {
	if k = slices.IndexFunc(s.layers, accept); k >= 0 {
		l := s.layers[k]
		i, found := slices.BinarySearchFunc(l.neurons, index, func(n neuron, index int32) int { return cmp.Compare(n.id-l.base, index) })
		if found && l.neurons[i].within.known() {
			return k, i
		}
	}
	return k, -1
}

func named(id nn.NodeID) func(*layer) bool { return func(l *layer) bool { return l.node == id } }
func ofKind(k kind) func(*layer) bool      { return func(l *layer) bool { return l.kind == k } }

// copy returns a system that shares the layers. Own gives it one to change.
func (s *system) copy() *system {
	other := *s
	other.layers = slices.Clone(s.layers)
	return &other
}

func (s *system) own(k int) *layer {
	l := *s.layers[k]
	s.layers[k], l.lines, l.below = &l, make([][2]*image, len(l.neurons)), nil
	return &l
}

// maxLineScale limits a line beside its variable, which is at most 1. Intervals may know a value
// far better than its row does, and that row would then magnify the rounding of its coefficient.
const maxLineScale = 40

// A liner makes the lines of a system's variables.
type liner struct {
	relaxer
	sum      sum
	unfolded bool
}

func (s *system) newLiner(variables int32) *liner {
	return &liner{relaxer{arithmetic: s.arithmetic, touch: s.guide.Touch}, s.openSum(variables), s.guide.Unfolded}
}

// line encloses variable i by a line of some slope, or the chord's if that is unknown.
func (r *liner) line(l *layer, i int, slope span, above bool) *image {
	n := &l.neurons[i]
	argument, rest := &n.argument, span{}
	switch {
	case n.radius.isZero() || (!argument.varies() && !r.unfolded):
		return nil
	case l.kind == inputs || l.kind == noise:
		slope, rest = span{}, n.within
	case l.kind == linear || l.kind == atoms:
		slope = one
	case l.kind == curved:
		slope, rest = r.relax(l.curve, n.within, slope)
	case l.kind == products:
		argument = new(row)
		*argument, rest = l.factors.plane(r.sum, l.pairs[n.id-l.base], slope, above)
		slope = one
	default:
		panic("kernel: unknown kind of stage")
	}
	im := r.sum.prepare(n.express(argument, slope, rest, span{}, 0))
	if r.unfolded && maxLineScale < im.scale && im.scale < unknownScale {
		return nil
	}
	return &im
}

// setLines gives a variable its default lines. Below an unstable ReLU that is the one of
// slope 0 or 1 that leaves less area. The odd ratio keeps a symmetric range off the tie,
// where rounding would choose. A folded variable's other lines are just ±1.
func (r *liner) setLines(l *layer, i int) {
	var lines [2]*image
	if r.unfolded {
		lines[1] = r.line(l, i, unknown, true)
		lines[0] = lines[1]
	}
	t := l.neurons[i].within
	if lo, hi := t.signs(); l.curve == curve.ReLU && lo < 0 && hi > 0 && l.neurons[i].argument.varies() {
		slope := span{}
		if lead, _ := t.high().add(t.low().mul(fromFloat(129.0 / 128))).signs(); lead > 0 {
			slope = one
		}
		lines[0] = r.line(l, i, slope, false)
	}
	l.lines[i] = lines
}

// withSlopes returns the system with other lines for some neurons.
func (s *system) withSlopes(below, above []NeuronWeight) *system {
	if len(below)+len(above) == 0 {
		return s
	}
	other, r := s.copy(), s.newLiner(s.variables)
	for side, slopes := range [2][]NeuronWeight{below, above} {
		for _, slope := range slopes {
			k, i := s.find(named(slope.Neuron.Node), slope.Neuron.Index)
			if i < 0 {
				continue
			} else if other.layers[k] == s.layers[k] {
				copy(other.own(k).lines, s.layers[k].lines)
			}
			other.layers[k].lines[i][side] = r.line(s.layers[k], i, s.number(slope.Weight), side == 1)
		}
	}
	r.sum.release()
	return other
}

// narrowed returns the system of the points at which an argument is in a smaller range.
func (s *system) narrowed(k, i int, within span) *system {
	other := s.copy()
	l := other.own(k)
	copy(l.lines, s.layers[k].lines)
	l.neurons = slices.Clone(l.neurons)
	if l.neurons[i].within = within; s.guide.Unfolded && !within.empty() {
		r := s.newLiner(s.variables)
		r.setLines(l, i)
		r.sum.release()
	}
	return other
}

// facts returns every range that the system and its parents know, by variable of the program.
func (s *system) facts(variables int32, a arithmetic) []span {
	known := slices.Repeat([]span{unknown}, int(variables))
	for _, l := range s.layers {
		for i := range l.neurons {
			known[l.neurons[i].id] = a.adopt(l.neurons[i].within)
		}
	}
	for ; s != nil; s = s.parent {
		for _, f := range s.dropped {
			known[f.id] = a.adopt(f.within)
		}
	}
	return known
}
