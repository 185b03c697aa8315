package bounds

import (
	"math"

	"proofmap/internal/kernel"
	"proofmap/query"
)

// Nothing in this file is rigorous. It tells a search where to look.

// Blame writes each input's share of what the last pass lost. A band is in
// proportion to its neuron's range, so what it costs passes back to the lanes
// that make up that range, and so on down to the inputs.
func (b *Bounder) Blame(f *Form, bound Bound, blames []float64) {
	c := b.backward.coefficients
	b.spreads = resize(b.spreads, len(c))
	costs := b.spreads // of a unit of each lane's radius
	clear(costs)
	for k := len(f.layers) - 2; k >= 0; k-- {
		l := &f.layers[k]
		for i := l.first; i < l.first+l.count; i++ {
			costs[i] = (costs[i] + math.Abs(c[i])) * 2 * f.radii[i] / (f.lanes[i].Hi - f.lanes[i].Lo + roundoff*f.lanes[i].size)
		}
		kernel.AddAbsRows(costs[:l.first], f.rows(l), costs[l.first:][:l.count])
	}
	clear(blames)
	for i := 1; i <= f.inputs; i++ {
		blames[f.lanes[i].index] = costs[i] * f.radii[i]
		if f.Truncated() {
			blames[f.lanes[i].index] += f.causes[i] * bound.Error
		}
	}
}

// Estimate writes each atom's signed value at a point of the form's box into
// values, by part.
func (b *Bounder) Estimate(f *Form, point, values []float64) {
	z, arguments := b.startPoint(f)
	for i := 1; i <= f.inputs; i++ {
		z[i] = point[f.lanes[i].index] - f.lanes[i].mid
	}
	for k := range f.layers {
		l := &f.layers[k]
		t, out := arguments[l.first:][:l.count], z[l.first:][:l.count]
		kernel.AddDots(t, f.rows(l), z[:l.first])
		copy(out, t)
		l.stage.activation.apply(out)
		for i := range out {
			out[i] -= f.lanes[l.first+i].slope*t[i] + f.lanes[l.first+i].mid
		}
	}
	for id := range b.program.condition {
		if b.program.condition[id].Kind == query.Atom {
			values[id] = arguments[f.atoms().first+int(b.program.rows[id])] - b.levelOf(query.PartID(id))
		}
	}
}

// startPoint returns room for each lane's value, with the constant set, and for
// each row's, zeroed.
func (b *Bounder) startPoint(f *Form) (lanes, arguments []float64) {
	state := &b.backward
	state.point, state.arguments = resize(state.point, len(f.lanes)), resize(state.arguments, len(f.lanes))
	clear(state.arguments)
	state.point[0] = 1
	return state.point, state.arguments
}
