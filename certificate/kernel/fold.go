package kernel

import (
	"proofmap/nn"
	"proofmap/nn/curve"
)

// A folding makes a region's system from an older one: its parent's, or the program.
// Layer by layer, it writes each argument in the new variables, finds its range, puts
// a new band round the neuron, and so gets the old variable's image in the new ones.
type folding struct {
	*system
	*liner
	region *Region
	images []image // by old variable
	table  *table  // of those, or nil
	// Only from the program, by its variables:
	known  []span // ranges of arguments; may be nil
	values []span // ranges of the variables themselves
	scales map[*stage]int
}

// fold fills the region's system, and reports whether it came to the end.
func (f *folding) fold(old *system) bool {
	for k, from := range old.layers {
		l := &layer{stage: from.stage, first: f.variables, neurons: make([]neuron, len(from.neurons))}
		planes := f.measure(l, from)
		if !f.guide.Proceed(0) {
			return false
		}
		view := Layer{*f.system, l}
		if !empty(l) && f.guide.Narrow != nil {
			f.guide.Narrow(view)
		}
		if empty(l) {
			f.region.closed = true
			return true
		}
		if l.kind == atoms {
			f.region.judge(l)
		}
		if f.values != nil {
			f.evaluate(l, from)
		}
		if f.unfolded {
			f.scale(l, from)
		} else {
			f.relaxAll(l, planes)
			f.replace(view, from, planes)
		}
		if f.addLayer(l); f.values == nil || f.unfolded {
			continue
		}
		for _, earlier := range old.layers[:k] {
			if earlier.lastUse == from.stage { // to free its rows
				gone := f.sum.prepare(line{offset: unknown})
				for i := range earlier.neurons {
					f.images[int(earlier.first)+i] = gone
				}
			}
		}
	}
	return true
}

func empty(l *layer) bool {
	for i := range l.neurons {
		if l.neurons[i].within.empty() {
			return true
		}
	}
	return false
}

// A plane encloses a sum of products as row + rest.
type plane struct {
	row  row
	rest span
}

// measure finds each neuron's argument and its range. The argument of an input or a
// product is the value itself, and is known only by its range.
func (f *folding) measure(l, from *layer) (planes []plane) {
	fresh := f.values != nil
	intervals := fresh && (f.unfolded || f.guide.Intervals(l.node, l.curve))
	var errors []span
	if fresh && l.kind == noise {
		errors = l.spread(f.values)
	}
	for i := range l.neurons {
		n, old, variable := &l.neurons[i], &from.neurons[i], int(from.first)+i
		switch n.id = old.id; {
		case !f.guide.Proceed(old.argument.length()):
			return nil
		case !fresh && (l.kind == products || (variable < len(f.guide.Frozen) && f.guide.Frozen[variable])):
			n.argument.offset, n.within, n.band = old.within, old.within, old.band
			continue
		case !fresh && (l.kind == inputs || l.kind == noise):
			n.argument.offset = old.within
		case l.kind == noise:
			n.argument.offset = errors[i]
		case l.kind == inputs:
			n.argument.offset = f.enclose(f.region.box[i])
		case l.kind == products:
			var p plane
			p, n.argument.offset = f.multiply(l.pairs[i])
			planes = append(planes, p)
		case f.unfolded && l.matrixOf != nil:
			n.argument = old.argument.scaled(f.scales[l.matrixOf])
		default:
			f.sum.substitute(&old.argument, f.images, f.table)
			n.argument = f.sum.take()
		}
		if n.within = n.argument.bounds().meet(old.within); intervals && l.kind != inputs && l.kind != noise && l.kind != products {
			n.within = f.interval(l, i, &old.argument, n.within)
		}
		if f.known != nil {
			n.within = n.within.meet(f.known[n.id])
		}
	}
	return planes
}

// interval cuts a range by plain interval arithmetic, which knows what rows lose: that
// a maximum is at least its arguments, or that a sum of squares isn't negative.
func (f *folding) interval(l *layer, i int, argument *row, within span) span {
	within = argument.over(f.values).meet(within)
	if l.maxOf[0] != nil {
		within = within.meet(l.maxOf[0][i].over(f.values).max(l.maxOf[1][i].over(f.values)))
	}
	if l.isAbs {
		within = between(within.max(span{}), within)
	}
	return within
}

// evaluate finds the ranges of a layer of the program's variables. Where a curve may
// have no value, its neuron becomes unknown.
func (f *folding) evaluate(l, from *layer) {
	for i := range l.neurons {
		n := &l.neurons[i]
		value := n.within
		if from.neurons[i].band == &lessArgument {
			value = value.neg() // relu(t) − t = relu(−t)
		}
		if l.kind == curved {
			value = f.Apply(l.curve, value)
		}
		if f.values[n.id] = value; !value.known() {
			n.argument, n.within = row{offset: unknown}, unknown
		}
	}
}

// scale makes each of the program's variables one of an unfolded system, by dividing
// the whole layer by a power of 2.
func (f *folding) scale(l, from *layer) {
	k := -maxExponent / 2
	for i := range l.neurons {
		if value := f.values[l.neurons[i].id]; value.known() {
			k = max(k, value.log2())
		}
	}
	var b *band
	for i := range l.neurons {
		n := &l.neurons[i]
		if slope := from.neurons[i].slope; b == nil || b.slope != slope {
			b = &band{slope: slope, radius: power(k), inverse: power(-k)}
		}
		value := line{own: b.radius, variable: l.first + int32(i)}
		if !n.within.known() {
			value.offset = unknown
		}
		n.band, f.images[n.id] = b, f.sum.prepare(value)
	}
	if f.scales[l.stage] = k; l.kind == products {
		l.factors = f
	}
}

var passing = band{slope: one} // of a neuron that is its argument

// relaxAll gives each neuron of a folded system its band.
func (f *folding) relaxAll(l *layer, planes []plane) {
	var bands []band
	for i := range l.neurons {
		n := &l.neurons[i]
		var slope, rest span
		switch {
		case n.band != nil: // it is frozen
			continue
		case l.kind == linear || l.kind == atoms:
			n.band = &passing
			continue
		case l.kind == products:
			slope, rest = one, planes[i].rest
		case l.kind == inputs || l.kind == noise:
			rest = n.within
		case l.kind == curved && !n.argument.varies() && l.curve != curve.ReLU:
			rest = f.Apply(l.curve, n.within)
		case l.kind == curved:
			slope, rest = f.relax(l.curve, n.within, unknown)
		default:
			panic("kernel: unknown kind of stage")
		}
		if bands == nil {
			bands = make([]band, len(l.neurons))
		}
		n.band = &bands[i]
		if n.slope = slope; !rest.isZero() {
			n.centre, n.radius = rest.ball()
			n.inverse = n.radius.reciprocal()
		}
	}
}

// replace writes the old variables' images, and leaves in the layer the neurons that
// the guide keeps. The residual of any other goes into its image's offset.
func (f *folding) replace(view Layer, from *layer, planes []plane) {
	l := view.layer
	keep := each(len(l.neurons), func(i int) bool {
		n := &l.neurons[i]
		return l.kind == atoms || (!n.radius.isZero() && (l.kind != curved || n.argument.varies() || n.band == from.neurons[i].band))
	})
	if f.guide.Keep != nil {
		f.guide.Keep(view, keep)
	}
	kept := l.neurons[:0]
	var n neuron
	for i := range l.neurons {
		old := &from.neurons[i]
		n = l.neurons[i]
		argument, rest, own := &n.argument, n.centre, n.radius
		if planes != nil {
			argument = &planes[i].row
		}
		variable := l.first + int32(len(kept))
		if keep[i] && n.within.known() && own.known() {
			kept = append(kept, n)
		} else if rest, own = rest.add(own.mul(symmetric)), (span{}); l.kind == curved {
			f.dropped = append(f.dropped, fact{n.id, n.within})
		}
		if !n.within.known() {
			rest = unknown
		}
		if old.radius.isZero() { // nothing reads it
			rest, own, argument = span{}, span{}, nil
		}
		f.images[from.first+int32(i)] = f.sum.prepare(old.express(argument, n.slope, rest, own, variable))
	}
	clear(l.neurons[len(kept):]) // to free their rows
	l.neurons = kept
	f.table.extend(len(from.neurons), func(i int) *image { return &f.images[int(from.first)+i] })
}

func (f *folding) addLayer(l *layer) {
	if len(l.neurons) == 0 {
		return
	}
	if f.guide.Sharp && l.curve == curve.ReLU {
		l.stakes, l.fans = f.stakes(l), make([][Blades]*image, len(l.neurons))
		for i := range l.fans {
			for blade := range Blades {
				l.fans[i][blade] = f.line(l, i, fromFloat(float64(blade)/(Blades-1)), false)
			}
		}
	}
	f.layers, f.variables = append(f.layers, l), f.variables+int32(len(l.neurons))
	if f.unfolded || l.curve == curve.ReLU {
		l.lines = make([][2]*image, len(l.neurons))
		for i := range l.neurons {
			f.setLines(l, i)
		}
		if f.guide.Coarse {
			l.below = newTable(len(l.lines))
			l.below.extend(len(l.lines), func(i int) *image { return l.lines[i][0] })
		}
	}
}

// plane uses that for any p and q, ab = q·a + p·b − pq + (a − p)(b − q). The point
// (p, q) lies a share of the way along a diagonal of the two ranges: the rising one
// for a plane below, and the falling one for a plane above. The shares 0 and 1 give
// McCormick's planes, and the default of 1/2 the narrowest rest.
func (f *folding) plane(total sum, pairs []nn.Pair, share span, above bool) (_ row, rest span) {
	if !share.known() {
		share = power(-1)
	}
	var offset span
	entries := make([]entry, 0, 2*len(pairs))
	for _, pair := range pairs {
		a, b := f.values[pair.A], f.values[pair.B]
		p, q := f.along(a, share), f.along(b, share)
		if pair.A == pair.B {
			rest = rest.add(f.Apply(curve.Square, a.sub(p)))
		} else {
			if above {
				q = f.along(b.neg(), share).neg()
			}
			rest = rest.add(a.sub(p).mul(b.sub(q)))
		}
		entries, offset = append(entries, entry{pair.A, q}, entry{pair.B, p}), offset.sub(p.mul(q))
	}
	planar := listed(offset, entries...)
	total.substitute(&planar, f.images, nil)
	return total.take(), rest
}

func (f *folding) along(s, share span) span {
	return f.choose(s.low().add(s.width().mul(share)))
}

// multiply returns the plane of a sum of products, and its range.
func (f *folding) multiply(pairs []nn.Pair) (p plane, value span) {
	for _, pair := range pairs {
		if a := f.values[pair.A]; pair.A == pair.B {
			value = value.add(f.Apply(curve.Square, a))
		} else {
			value = value.add(a.mul(f.values[pair.B]))
		}
	}
	if f.unfolded || !value.known() {
		return plane{rest: unknown}, value
	}
	if p.row, p.rest = f.plane(f.sum, pairs, unknown, false); len(pairs) == 1 {
		// The rows may know that the factors move together. With c = a − p and d = b − q,
		// 4cd = (kc + d/k)² − (kc − d/k)², and this k makes the two terms about as wide.
		a, b := f.values[pairs[0].A], f.values[pairs[0].B]
		k := max(-maxBalance, min(maxBalance, (b.width().log2()-a.width().log2())/2))
		c, d := f.along(a, power(-1)).mul(power(k)), f.along(b, power(-1)).mul(power(-k))
		square := func(sign span) span {
			mixed := listed(c.add(d.mul(sign)).neg(), entry{pairs[0].A, power(k)}, entry{pairs[0].B, power(-k).mul(sign)})
			f.sum.substitute(&mixed, f.images, nil)
			mixed = f.sum.take()
			return f.Apply(curve.Square, mixed.bounds())
		}
		gap := square(one.neg())
		p.rest = p.rest.meet(square(one).sub(gap).mul(power(-2)))
		if gap.isZero() && k == 0 && c.sub(d).isZero() { // a = b
			value = value.meet(f.Apply(curve.Square, a))
		}
	}
	return p, value.meet(p.row.bounds().add(p.rest))
}

// maxBalance keeps the scales of two factors in range when one is all but constant.
const maxBalance = 512
