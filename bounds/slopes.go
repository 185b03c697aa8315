package bounds

import (
	"math"

	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/internal/kernel"
	"proofmap/nn"
	"proofmap/nn/curve"
)

// Any lower slopes in [0, 1] give a sound bound, so the search for good ones
// needn't be rigorous. A pass's bound is reached at one point of the relaxed
// network, and its derivative by a ReLU's slope is that ReLU's coefficient times
// its argument there.

// defaultSlope is the slope that certificates assume: the one with less area
// under the ReLU, with the tie moved off symmetric ranges.
func defaultSlope(s *stage, x cells.Range) float64 {
	if x = s.oriented(x); (x.Hi > -x.Lo*(1+1.0/kernel.SlopeSteps)) != s.flipped {
		return 1
	}
	return 0
}

const (
	slopeRounds = 6
	// A step is so many times as long as would take a linear bound to 0.
	overshoot = 2.5
)

// Improve tries other slopes until the bound is positive, or that looks out of
// reach. It starts from the last pass, which gave bound for sum, and returns its
// own last pass's.
func (b *Bounder) Improve(f *Form, sum []Term, bound Bound) Bound {
	for round := 0; round < slopeRounds && f.unstable > 0 && bound.Lower <= 0 && bound.Lower+bound.Slack > 0; round++ {
		loss, rise := b.trace(f)
		if !(bound.Lower+loss > 0) {
			break
		}
		length := -overshoot * bound.Lower / rise
		for i, direction := range b.backward.arguments {
			if direction != 0 {
				b.setSlope(f, i, b.slope(f, i)+length*direction)
			}
		}
		bound = b.pass(f, sum)
	}
	return bound
}

func onGrid(slope float64) float64 {
	return math.Floor(slope*kernel.SlopeSteps+0.5) / kernel.SlopeSteps
}

func (b *Bounder) slope(f *Form, i int) float64 { return b.backward.gains[i] + f.neurons[i].slope }

func (b *Bounder) setSlope(f *Form, i int, slope float64) {
	b.backward.gains[i] = onGrid(-larger(-larger(slope, 0), -1)) - f.neurons[i].slope
}

// trace finds the point at which the last pass's bound is reached, and leaves
// each slope's direction in the place of its argument. It returns how much the
// lower lines lose there, and how fast the bound rises along the directions.
func (b *Bounder) trace(f *Form) (loss, rise float64) {
	z, arguments := b.startPoint(f)
	c := b.backward.coefficients
	for i := 1; i < len(c); i++ {
		z[i] = -math.Copysign(f.radii[i], c[i])
	}
	for k := range f.layers {
		l := &f.layers[k]
		if l.stage.curve != curve.ReLU {
			continue
		}
		f.rows(l).addDots(arguments[l.first:][:l.count], z)
		for i := l.first; i < l.first+l.count; i++ {
			t := arguments[i]
			if arguments[i] = 0; c[i] > 0 {
				z[i] += b.backward.gains[i] * t
				if lost := larger(t, 0) - b.slope(f, i)*t; lost > roundoff*math.Abs(t) {
					arguments[i] = t / (f.neurons[i].Hi - f.neurons[i].Lo)
					loss, rise = loss+c[i]*lost, rise+c[i]*t*arguments[i]
				}
			}
		}
	}
	return loss, rise
}

// slopes returns those of the last pass that aren't the default.
func (b *Bounder) slopes(f *Form) (dst []certificate.NeuronWeight) {
	for _, l := range f.layers {
		for i := l.first; i < l.first+l.count; i++ {
			if b.backward.gains[i] == f.gains[i] || math.IsNaN(f.gains[i]) {
				continue
			}
			slope := float64(float32(b.slope(f, i))) // undoes the rounding of the gain
			if l.stage.flipped {
				slope = 1 - slope
			}
			neuron := nn.Element{Node: l.stage.node, Index: f.neurons[i].index}
			dst = append(dst, certificate.NeuronWeight{Neuron: neuron, Weight: certificate.Weight{Value: slope}})
		}
	}
	return dst
}
