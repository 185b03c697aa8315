package bounds

import (
	"math"
	"slices"

	"proofmap/cells"
	"proofmap/internal/kernel"
	"proofmap/nn/curve"
)

// Most boxes of a search are leaves, which need bounds but no form. Those inside one form
// share its rows, and differ only in their bands. So a backward pass from each row through
// that form serves many of them at once, in float32. Each symbol gives way to
//
//	(slope − slope₀)·t + (mid − mid₀) ± radius,
//
// as in refolding, and a ReLU's with a positive coefficient gains a line below.
//
// With g for gamma in float32, a row that is added with the factor w is off by |w|·(err +
// g·size), its coefficients' and the factor's own rounding included. That, and g times the
// terms of the constant, are added to each radius. Magnitudes are below singleHuge, so a
// product that underflows costs at most 2^−149 times that, which singleTiny covers.
const singleHuge, singleTiny = 0x1p40, 0x1p-70

// MaxSubBoxes is how many boxes [SubBoxes.Relax] takes.
const MaxSubBoxes = kernel.Boxes

// SubBoxes bounds boxes inside one form's. The zero value is ready to be prepared. It is
// not safe for concurrent use.
type SubBoxes struct {
	schedule

	bands   []kernel.Bands // by symbol
	ends    []kernel.Lanes // by row of the layer at hand
	corners corners
	ranges  [kernel.Boxes][]cells.Range // by symbol
	traces  []laneTrace                 // by symbol, of an atom's pass
}

// Prepare makes ready for boxes in a form, which must not change meanwhile. The radii, by
// input, are about those of the boxes. It reports false unless the form has a symbol for every
// residual, has no products, and fits float32.
func (s *SubBoxes) Prepare(b *Bounder, f *Form, radii []float64) bool {
	beyond := func(size float64) bool { return !(size < singleHuge) }
	if f.undefined != nil || f.Truncated() || f.spent || slices.ContainsFunc(f.radii, beyond) {
		return false
	}
	for k := range f.layers {
		l := &f.layers[k]
		if (l.stage.kind != curved && l != f.last()) || slices.ContainsFunc(f.arguments(l), func(n neuron) bool { return beyond(n.size) }) {
			return false
		}
	}
	s.write(f, radii, &b.sum)
	symbols := len(f.neurons)
	s.bands, s.traces = resize(s.bands, symbols), resize(s.traces, symbols)
	return true
}

// Relax fills a form for each of some boxes inside the prepared one's. Those have only the
// inputs and the atoms, and each atom's row is a plane below it. So they bound sums of atoms,
// but can't be parents, nor say what is to blame. It reports false if it was stopped.
func (s *SubBoxes) Relax(b *Bounder, forms []Form, boxes [][]cells.Range) bool {
	f := s.form
	s.shiftInputs(boxes)
	s.corners.start(f, boxes)
	for box := range boxes {
		s.ranges[box] = resize(s.ranges[box], len(f.neurons))
	}
	for k := range f.layers[:len(f.layers)-1] {
		l := &f.layers[k]
		s.ends = resize(s.ends, l.count)
		b.share(l.count, s.layers[k].work, func(from, to int) {
			p := s.startPasses(k)
			defer p.release()
			for i := from; i < to && (i%chunk != 0 || !closed(b.Done)); i++ {
				s.ends[i] = p.finish(p.run(i))
			}
		})
		if closed(b.Done) {
			return false
		}
		for box := range boxes {
			if s.relax(b, k, box); k == 0 {
				s.corners.learn(f, b.neurons, box)
			}
		}
	}
	for box := range boxes {
		forms[box].startPlanes(f, boxes[box])
	}
	p := s.startPasses(len(f.layers) - 1)
	defer p.release()
	for i := range f.last().operands {
		s.boundAtom(b, p, forms[:len(boxes)], i)
	}
	return true
}

// Ranges returns those of the form's neurons in one of the last boxes, for [Bounder.RelaxWithin].
func (s *SubBoxes) Ranges(box int) []cells.Range { return slices.Clone(s.ranges[box]) }

// shiftInputs gives the constant and the inputs their bands.
func (s *SubBoxes) shiftInputs(boxes [][]cells.Range) {
	clear(s.bands)
	for box := range boxes {
		s.bands[0].Shift[box], s.bands[0].Radius[box] = 1, float32(s.gamma)
		for i := 1; i <= s.form.inputs; i++ {
			centre, radius := boxes[box][s.form.neurons[i].index].Ball()
			shift := centre - s.form.neurons[i].mid
			s.bands[i].Shift[box], s.bands[i].Radius[box] = float32(shift), float32(radius+s.gamma*(math.Abs(shift)+radius)+singleTiny)
		}
	}
}

// rangeOf returns that of a row in one box, from its pass's ends. An end that overflowed says nothing.
func (s *SubBoxes) rangeOf(layer, i, box int, ends *kernel.Lanes) cells.Range {
	lanes, r := &s.layers[layer], s.form.arguments(&s.form.layers[layer])[i].Range
	if layer == 0 && s.corners.count > 0 { // their chords must span the whole row
		r = cells.Unbounded()
	}
	if lo := lanes.constants[i] + float64(ends[box]) - lanes.errors[i]; lo > r.Lo && lo <= r.Hi {
		r.Lo = lo
	}
	if hi := lanes.constants[i] - float64(ends[kernel.Boxes+box]) + lanes.errors[i]; hi < r.Hi && hi >= r.Lo {
		r.Hi = hi
	}
	return r
}

// relax gives a layer's symbols their bands in one box.
func (s *SubBoxes) relax(b *Bounder, layer, box int) {
	l, lanes := &s.form.layers[layer], &s.layers[layer]
	b.neurons = resize(b.neurons, l.count)
	for i := range b.neurons {
		b.neurons[i].Range, b.neurons[i].imposed = s.rangeOf(layer, i, box, &s.ends[i]), 0
		s.ranges[box][l.first+i] = b.neurons[i].Range
	}
	defined := b.relax(l.stage.curve, b.neurons)
	for i := range b.neurons {
		n, old, bands := &b.neurons[i], &s.form.neurons[l.first+i], &s.bands[l.first+i]
		slope := n.slope - old.slope
		shift, factor := n.mid-old.mid+slope*lanes.constants[i], math.Abs(slope)
		if l.stage.curve == curve.ReLU && n.radius > 0 {
			bands.Low[box], bands.High[box], factor = float32(-n.slope), float32(1-n.slope), factor+1
			bands.Centre[box] = float32((n.Lo + n.Hi) / 2 * steepness / (old.Hi - old.Lo))
		}
		radius := n.radius + factor*lanes.errors[i] + roundoff*(math.Abs(n.mid)+math.Abs(old.mid))
		if radius += s.gamma*(math.Abs(shift)+radius) + singleTiny; !defined {
			radius = math.NaN()
		}
		bands.Slope[box], bands.Shift[box], bands.Radius[box] = float32(slope), float32(shift), float32(radius)
	}
}
