package certificate

import (
	"math"
	"slices"

	"proofmap/cells"
	"proofmap/nn/curve"
	"proofmap/query"
)

// A leaf below a sharp step lists no slopes, which would be most of a proof's bytes. Where it
// falls short, the driver leans them as for any row, and then takes a few gradient steps, at a
// rate that falls.
const slopeSteps, firstRate, rateDecay = 4, 1.5, 0.7

// A relaxation is a system in floating point, as far as a backward pass needs it.
type relaxation struct {
	rows [][]floatTerm // by variable
	// Of the ReLUs, by variable: the argument's constant, its range's width, and the band's slope
	// and radius. The width of any other variable is 0.
	centres, widths, chords, radii []float64
}

type floatTerm struct {
	variable    int
	coefficient float64
}

// maySharpen reports whether a combination, whose pass gave some values, may succeed with other slopes.
func (r *region) maySharpen(values cells.Range) bool {
	const reach = 0.25 // of what the pass spans
	return r.survey != nil && r.leaning != nil && r.stale == 0 && len(r.layers) > 0 && r.layers[len(r.layers)-1].IsAtoms() && -values.Lo < reach*values.Hi
}

// sharpen gives a sum of atoms the best slopes that a few gradient steps find.
func (r *region) sharpen(c *Combination) *Combination {
	x := r.relaxation()
	sum := make([]float64, len(x.rows))
	atoms, heaviest, most := r.layers[len(r.layers)-1], -1, 0.0
	for _, a := range c.Atoms {
		for i := range atoms.Len() {
			if query.PartID(atoms.Element(i).Index) != a.Atom {
				continue
			}
			row := x.rows[len(x.rows)-atoms.Len()+i]
			for _, t := range row {
				sum[t.variable] += a.Value * t.coefficient
			}
			if weight := a.Value * float64(len(row)); weight > most {
				heaviest, most = i, weight
			}
		}
	}
	if heaviest < 0 {
		return c
	}
	lean := *r.leaning
	lean.corner = nil
	lean.aim(atoms, heaviest, false)
	slopes := make([]float64, len(sum))
	for v := range slopes {
		if x.widths[v] > 0 {
			slopes[v] = min(max(float64(lean.slope(v)), 0), 1)
		}
	}
	best, highest := slopes, math.Inf(-1)
	for step, rate := 0, firstRate; step <= slopeSteps; step, rate = step+1, rate*rateDecay {
		coefficients, lower := x.backward(sum, slopes)
		if lower > highest {
			best, highest = slices.Clone(slopes), lower
		}
		x.step(coefficients, slopes, rate)
	}
	sharp, v := Combination{Atoms: c.Atoms, Cuts: c.Cuts}, 0
	for _, l := range r.layers {
		for i := range l.Len() {
			if x.widths[v] > 0 {
				sharp.Slopes = append(sharp.Slopes, NeuronWeight{Neuron: l.Element(i), Weight: Weight{Value: best[v]}})
			}
			v++
		}
	}
	return &sharp
}

func (r *region) relaxation() *relaxation {
	r.relaxed.Do(func() {
		x := &r.floats
		for _, l := range r.layers {
			for i := range l.Len() {
				var row []floatTerm
				t := l.Range(i)
				if l.Curve() == curve.ReLU || l.IsAtoms() {
					l.Terms(i, func(variable int, c float64) { row = append(row, floatTerm{variable, c}) })
				}
				width := 0.0
				if l.Curve() == curve.ReLU && l.Residual(i) > 0 {
					width = t.Hi - t.Lo
				}
				x.rows, x.centres, x.widths = append(x.rows, row), append(x.centres, l.Offset(i)), append(x.widths, width)
				x.chords, x.radii = append(x.chords, t.Hi/(t.Hi-t.Lo)), append(x.radii, l.Residual(i))
			}
		}
	})
	return &r.floats
}

// backward returns each variable's coefficient as a pass meets it, and the bound less the sum's constant.
func (x *relaxation) backward(sum, slopes []float64) (coefficients []float64, lower float64) {
	coefficients = slices.Clone(sum)
	for v := range slices.Backward(sum) {
		if lower -= math.Abs(coefficients[v]); x.widths[v] > 0 && coefficients[v] > 0 {
			factor := coefficients[v] * (slopes[v] - x.chords[v]) / x.radii[v]
			lower += factor * x.centres[v]
			for _, t := range x.rows[v] {
				coefficients[t.variable] += factor * t.coefficient
			}
		}
	}
	return coefficients, lower
}

// step turns each line towards touching its ReLU at the point where a pass's bound is reached.
func (x *relaxation) step(coefficients, slopes []float64, rate float64) {
	point := make([]float64, len(coefficients))
	for v, c := range coefficients {
		if point[v] = -math.Copysign(1, c); x.widths[v] > 0 && c > 0 {
			argument := x.centres[v]
			for _, t := range x.rows[v] {
				argument += t.coefficient * point[t.variable]
			}
			point[v] += (slopes[v] - x.chords[v]) * argument / x.radii[v]
			slopes[v] = min(max(slopes[v]+rate*argument/x.widths[v], 0), 1)
		}
	}
}
