package bounds

import (
	"math"

	"proofmap/certificate"
	"proofmap/internal/kernel"
	"proofmap/nn"
	"proofmap/query"
)

// A zonotope puts the same slope above and below a ReLU. But for any a in
// [0, 1], relu(t) ≥ a·t, so the residual is at least (a − slope)·t − radius. A
// backward pass, from the last layer to the first, puts that in the place of
// each residual with a positive coefficient, and so trades it for t's row.

// A Term is an atom's signed value, times a weight that is at least 0.
type Term struct {
	Atom   query.PartID
	Weight float64
}

// A Bound is the result of a backward pass. With exact arithmetic and exact
// neurons, the least value would lie between Lower and Lower + Error + Slack.
type Bound struct {
	Lower float64
	Error float64 // the part lost to rounding and to residuals without a lane
	Slack float64 // the part lost to bands, twice over
	Swing float64 // how far the inputs move the bounding plane from its centre
}

type backwardState struct {
	coefficients []float64 // by lane
	slopes       []float64 // by lane: the a of each ReLU
	factors      []float64
	terms        kernel.Terms
	point        []float64 // by lane
	arguments    []float64 // by lane
}

// slopeSteps is the grid of lower slopes, on which they are cheap to store.
const slopeSteps = 128

// defaultSlope is the slope that certificates assume: the one with less area
// under the ReLU, with the tie moved off symmetric ranges.
func defaultSlope(s *stage, x Interval) float64 {
	if x = s.oriented(x); (x.Hi > -x.Lo*(1+1.0/slopeSteps)) != s.flipped {
		return 1
	}
	return 0
}

// Lower bounds a sum of terms over a form's box, with the default slopes. The
// bounder remembers the pass, for the methods that look into it.
func (b *Bounder) Lower(f *Form, sum []Term) Bound {
	state := &b.backward
	state.slopes = resize(state.slopes, len(f.lanes))
	for _, l := range f.layers {
		for i := l.first; l.stage.activation == relu && i < l.first+l.count; i++ {
			state.slopes[i] = defaultSlope(l.stage, f.lanes[i].Interval)
		}
	}
	return b.pass(f, sum)
}

func (b *Bounder) pass(f *Form, sum []Term) Bound {
	state, atoms := &b.backward, f.atoms()
	state.coefficients, state.factors = resize(state.coefficients, atoms.first), resize(state.factors, len(f.lanes)+len(sum))
	c, factors := state.coefficients, state.factors
	// Each coefficient is a sum of scaled rows, so the rounding of all of them
	// is within gamma of size.
	var err, size, level float64
	state.terms.Reset()
	for k, t := range sum {
		row := b.program.rows[t.Atom]
		l := &f.lanes[atoms.first+int(row)]
		if err, size = err+t.Weight*l.err, size+t.Weight*l.size; !b.defined(f, t.Atom) {
			err = undefined.Hi
		}
		factors[k], level = t.Weight, level+t.Weight*b.levelOf(t.Atom)
		state.terms.Add(int32(k), row)
	}
	kernel.IndirectProduct(kernel.Mat{Data: c}, kernel.Mat{Data: factors}, f.rows(atoms), &state.terms, 1, atoms.first, kernel.Overwrite)
	for k := len(f.layers) - 2; k >= 0; k-- {
		l := &f.layers[k]
		if l.stage.activation != relu {
			continue
		}
		lanes, slopes := f.lanes[l.first:][:l.count], state.slopes[l.first:][:l.count]
		for i, coefficient := range c[l.first:][:l.count] {
			// The factor is smaller than weight. Charging all of it also counts, as
			// error, a band that only rounding has opened.
			weight := math.Abs(coefficient)
			factors[i] = (coefficient + weight) / 2 * (slopes[i] - lanes[i].slope)
			err, size = err+weight*lanes[i].err, size+weight*lanes[i].size
		}
		kernel.Product(kernel.Mat{Data: c}, kernel.Mat{Data: factors}, f.rows(l), 1, l.first, l.count, kernel.Accumulate)
	}
	var reach [2]float64
	split := 1 + f.inputs
	kernel.AddAbsDots(reach[:1], kernel.Mat{Data: c}, f.radii[:split])
	kernel.AddAbsDots(reach[1:], kernel.Mat{Data: c[split:]}, f.radii[split:atoms.first])
	err += 2*gamma(len(f.lanes)+len(sum))*(checked(size)+math.Abs(level)+err) + tiny
	return Bound{Lower: c[0] - level - reach[0] - reach[1] - err, Error: err, Slack: 2 * reach[1], Swing: reach[0]}
}

// Plane writes how far each input moves the last pass's bounding plane, from
// the centre of its range to the top.
func (b *Bounder) Plane(f *Form, swings []float64) {
	clear(swings)
	for i := 1; i <= f.inputs; i++ {
		swings[f.lanes[i].index] = b.backward.coefficients[i] * f.radii[i]
	}
}

// AppendSlopes appends the last pass's slopes that matter and aren't the default.
func (b *Bounder) AppendSlopes(dst []certificate.NeuronWeight, f *Form) []certificate.NeuronWeight {
	for _, l := range f.layers {
		for i := l.first; l.stage.activation == relu && i < l.first+l.count; i++ {
			slope := b.backward.slopes[i]
			if slope == defaultSlope(l.stage, f.lanes[i].Interval) {
				continue
			}
			if l.stage.flipped {
				slope = 1 - slope
			}
			neuron := nn.Element{Node: l.stage.node, Index: f.lanes[i].index}
			dst = append(dst, certificate.NeuronWeight{Neuron: neuron, Weight: certificate.Weight{Value: slope}})
		}
	}
	return dst
}
