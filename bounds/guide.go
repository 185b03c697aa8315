package bounds

import (
	"math"

	"proofmap/internal/kernel"
	"proofmap/query"
)

// Nothing in this file is rigorous. It tells a search where to look.

// Blame adds to each input its share of the last pass's slack. A neuron's band
// is as wide as its range, so its slack is shared among the inputs by how far
// each moves its argument.
func (b *Bounder) Blame(f *Form, blames []float64) {
	c := b.backward.coefficients
	b.spreads = resize(b.spreads, 1+f.inputs)
	shares, radii := b.spreads, f.radii[:1+f.inputs]
	clear(shares)
	for k := range len(f.layers) - 1 {
		l := &f.layers[k]
		rows := f.rows(l)
		for i := range l.count {
			row, total := rows.Data[i*rows.Stride:][:len(radii)], tiny
			for j, radius := range radii {
				total += math.Abs(row[j]) * radius
			}
			slack := math.Abs(c[l.first+i]) * f.radii[l.first+i] / total
			for j, v := range row {
				shares[j] += slack * math.Abs(v)
			}
		}
	}
	for j := 1; j <= f.inputs; j++ {
		blames[f.lanes[j].index] += shares[j] * radii[j]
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
