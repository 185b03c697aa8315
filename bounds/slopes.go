package bounds

import (
	"math"

	"proofmap/internal/kernel"
)

// Any lower slopes give a sound bound, so the search for good ones needn't be
// rigorous. A pass's bound is reached at one point of the relaxed network, and
// its derivative by a ReLU's slope is that ReLU's coefficient times its
// argument there.

var Rounds, StepSize, Hope = 3, 1.0, 1.0

// Improve tries other slopes for the last pass, which gave bound for sum, until
// the bound is positive or that looks out of reach. It returns the last pass's.
func (b *Bounder) Improve(f *Form, sum []Term, bound Bound) Bound {
	for round := range Rounds {
		if !(bound.Lower <= 0 && bound.Lower+bound.Slack > 0) {
			break
		}
		gain, norm := b.trace(f)
		if !(bound.Lower+gain*Hope > 0) {
			break
		}
		b.step(f, StepSize*(gain*0.0-bound.Lower*(1.5+0*float64(round)))/norm)
		bound = b.pass(f, sum)
	}
	return bound
}

// trace finds the point at which the last pass's bound is reached. It returns
// how much the lower lines lose there, and the derivative along the next step.
func (b *Bounder) trace(f *Form) (loss, norm float64) {
	z, arguments := b.startPoint(f)
	c, slopes := b.backward.coefficients, b.backward.slopes
	for i := 1; i < len(c); i++ {
		z[i] = -math.Copysign(f.radii[i], c[i])
	}
	for k := range len(f.layers) - 1 {
		l := &f.layers[k]
		if l.stage.activation != relu {
			continue
		}
		kernel.AddDots(arguments[l.first:][:l.count], f.rows(l), z[:l.first])
		for i := l.first; i < l.first+l.count; i++ {
			t, n := arguments[i], &f.lanes[i]
			if arguments[i] = 0; c[i] > 0 {
				z[i] += (slopes[i] - n.slope) * t
				if lost := larger(t, 0) - slopes[i]*t; lost > 0 {
					arguments[i] = t / (n.Hi - n.Lo)
					loss, norm = loss+c[i]*lost, norm+c[i]*t*arguments[i]
				}
			}
		}
	}
	return loss, norm
}

func (b *Bounder) step(f *Form, length float64) {
	slopes := b.backward.slopes
	for _, l := range f.layers {
		for i := l.first; l.stage.activation == relu && i < l.first+l.count; i++ {
			if direction := b.backward.arguments[i]; direction != 0 {
				slopes[i] = math.Floor(min(max(slopes[i]+length*direction, 0), 1)*slopeSteps+0.5) / slopeSteps
			}
		}
	}
}
