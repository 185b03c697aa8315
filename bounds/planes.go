package bounds

import (
	"math"

	"proofmap/cells"
	"proofmap/internal/kernel"
)

// The passes from the atoms end a batch of sub-boxes. Each leaves a plane below its atom.

// A laneTrace is what an atom's pass had for one symbol.
type laneTrace struct {
	coefficients [kernel.Boxes]float32
	centres      [kernel.Boxes]float32 // before any step
	lean         float32
}

const (
	// An atom's slopes take up to so many steps, at a rate that falls.
	atomRounds, atomRate, atomDecay = 3, 2.2, 0.7
	// They win back at most this share of its range.
	atomReach = 0.08
)

// trace records the coefficients of some symbols, counted from first, and any leans.
func (p *lanePass) trace(first int, picks []int32, leans []float32) {
	for k, pick := range picks {
		t := &p.batch.traces[first+int(pick)]
		if t.coefficients = [kernel.Boxes]float32(p.coefficients[first+int(pick)][:]); leans != nil {
			t.lean = leans[k]
		}
	}
}

// boundAtom writes an atom's row and range in each form. Where its bound falls just short of 0,
// a few gradient steps move the lines below the ReLUs.
func (s *SubBoxes) boundAtom(b *Bounder, p *lanePass, forms []Form, i int) {
	top, rate := len(s.layers)-1, atomRate
	for k := range s.traces {
		s.traces[k].centres = s.bands[k].Centre
	}
	for round, stepped := 0, true; stepped; round, rate = round+1, rate*atomDecay {
		total := p.run(i)
		p.trace(0, s.inputs, nil)
		ends := p.finish(total)
		stepped = false
		for box := range forms {
			atom, r := &forms[box].last().operands[i], s.rangeOf(top, i, box, &ends)
			if round == 0 || r.Lo > atom.Lo {
				s.writePlane(&forms[box], i, box, float64(total[box]))
			}
			if atom.Range = atom.Meet(r); round < atomRounds && len(s.layers[top].passes[i]) > 0 && atom.Lo <= 0 && -atom.Lo < atomReach*(atom.Hi-atom.Lo) {
				s.stepSlopes(b, box, rate)
				stepped = true
			}
		}
	}
	for k := range s.traces {
		s.bands[k].Centre = s.traces[k].centres
	}
}

// stepSlopes runs the relaxed network at the point where a box's last lower bound is reached,
// and turns each line below a ReLU towards touching it there. Nothing in it is rigorous.
func (s *SubBoxes) stepSlopes(b *Bounder, box int, rate float64) {
	f := s.form
	z, arguments := b.startPoint(f)
	farthest := func(k int) float64 {
		return float64(s.bands[k].Shift[box]) - math.Copysign(float64(s.bands[k].Radius[box]), float64(s.traces[k].coefficients[box]))
	}
	for k := 1; k <= f.inputs; k++ {
		z[k] = farthest(k)
	}
	for layer := range f.layers[:len(f.layers)-1] {
		l := &f.layers[layer]
		f.rows(l).addDots(arguments[l.first:][:l.count], z)
		for k := l.first; k < l.first+l.count; k++ {
			bands, t := &s.bands[k], arguments[k]-s.layers[layer].constants[k-l.first]
			slope := bands.Slope[box]
			if low, high, lean := bands.Low[box], bands.High[box], s.traces[k].lean; low < high && s.traces[k].coefficients[box] > 0 {
				gain := min(max(bands.Centre[box]-lean, low), high)
				slope, bands.Centre[box] = slope+gain, gain+lean+float32(rate*t/(f.neurons[k].Hi-f.neurons[k].Lo))
			}
			z[k] = float64(slope)*t + farthest(k)
		}
	}
}

// startPlanes starts a form of a box's inputs and atoms.
func (f *Form) startPlanes(parent *Form, box []cells.Range) {
	f.start(box, 0)
	atoms := parent.last()
	f.narrowed, f.thorough, f.spent = true, true, true
	f.entries = f.reserve(len(atoms.operands), len(f.neurons)).Data
	f.operands = append(f.operands, atoms.operands...)
	f.layers = append(f.layers, layer{stage: atoms.stage, first: len(f.neurons), head: len(f.neurons), operands: f.operands})
}

// writePlane makes an atom's row of what its pass has left for one box, about that box's centre.
func (s *SubBoxes) writePlane(f *Form, i, box int, total float64) {
	lanes, row := &s.layers[len(s.layers)-1], f.rows(f.last()).From(i, 0).Data
	constant := float64(s.traces[0].coefficients[box])
	size, next := math.Abs(lanes.constants[i])+math.Abs(total)+math.Abs(constant), 1
	row[0] = lanes.constants[i] + total + constant
	for j := 1; j <= s.form.inputs; j++ {
		input, c := &s.form.neurons[j], float64(s.traces[j].coefficients[box])
		centre, radius := f.box[input.index].Ball()
		row[0], size = row[0]+c*(centre-input.mid), size+math.Abs(c)*(math.Abs(centre-input.mid)+radius)
		if radius != 0 {
			row[next], next = c, next+1
		}
	}
	atom := &f.last().operands[i]
	atom.size = checked(size)
	atom.err = lanes.errors[i] + gamma(2*s.form.inputs)*atom.size
}
