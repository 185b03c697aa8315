package bounds

import (
	"math"
	"slices"

	"proofmap/nn"
	"proofmap/nn/eval"
	"proofmap/query"
)

// Nothing in this file is rigorous. It tells a search where to look.

// Blame writes each input's share of what the last pass lost. A band is in
// proportion to its neuron's range, so what it costs passes back to the symbols
// that make up that range, and so on down to the inputs.
func (b *Bounder) Blame(f *Form, bound Bound, blames []float64) {
	costs := b.passCosts(f, nil)
	clear(blames)
	for i := 1; i <= f.inputs; i++ {
		blames[f.neurons[i].index] = costs[i] * f.radii[i]
		if f.Truncated() {
			blames[f.neurons[i].index] += f.causes[i] * bound.Error
		}
	}
}

// Sensitivities appends, for each row that costs the last pass something, how fast that cost
// grows with each input's radius, signed as the row is.
func (b *Bounder) Sensitivities(f *Form, dst [][]float64) [][]float64 {
	b.passCosts(f, func(rows table, shares []float64) {
		for k, share := range shares {
			if share > 0 {
				rates := make([]float64, len(f.box))
				for i := 1; i <= f.inputs; i++ {
					rates[f.neurons[i].index] = share * rows.Data[k*rows.Stride+i]
				}
				dst = append(dst, rates)
			}
		}
	})
	return dst
}

// passCosts returns what a unit of each symbol's radius costs by widening later rows. If
// visit isn't nil, it is shown each layer's rows, and what a unit of each one's radius costs.
func (b *Bounder) passCosts(f *Form, visit func(rows table, shares []float64)) []float64 {
	c := b.backward.coefficients
	b.spreads = resize(b.spreads, len(c))
	costs := b.spreads
	clear(costs)
	for k := len(f.layers) - 2; k >= 0; k-- {
		l := &f.layers[k]
		arguments := f.arguments(l)
		b.factors = resize(b.factors, len(arguments))
		shares := b.factors
		clear(shares)
		for i := range l.count {
			cost := costs[l.first+i] + math.Abs(c[l.first+i])
			if l.stage.kind == curved {
				shares[i] = cost * f.radii[l.first+i]
			}
			for _, pair := range l.summands(i) {
				half := cost * arguments[pair.A].radius * arguments[pair.B].radius / 2
				shares[pair.A] += half
				shares[pair.B] += half
			}
		}
		for i := range arguments {
			shares[i] *= 2 / (arguments[i].Hi - arguments[i].Lo + roundoff*arguments[i].size)
		}
		if f.rows(l).addAbsRows(costs, shares); visit != nil {
			visit(f.rows(l), shares)
		}
	}
	return costs
}

// Estimate writes each atom's signed value at a point of the form's box into
// values, by part.
func (b *Bounder) Estimate(f *Form, point, values []float64) {
	z, _ := b.startPoint(f)
	for i := 1; i <= f.inputs; i++ {
		z[i] = point[f.neurons[i].index] - f.neurons[i].mid
	}
	for k := range f.layers {
		l := &f.layers[k]
		arguments, out := f.arguments(l), z[l.first:][:l.count]
		b.ends = resize(b.ends, len(arguments))
		t := b.ends
		clear(t)
		f.rows(l).addDots(t, z)
		if l.stage.kind == curved {
			eval.Map(out, l.stage.curve, t)
			for i := range out {
				out[i] -= arguments[i].slope*t[i] + arguments[i].mid
			}
			continue
		}
		for i := range out {
			out[i] = -f.neurons[l.first+i].mid
			for _, pair := range l.summands(i) {
				out[i] += (t[pair.A] - arguments[pair.A].mid) * (t[pair.B] - arguments[pair.B].mid)
			}
		}
	}
	for id := range b.program.condition {
		if b.program.condition[id].Kind == query.Atom {
			values[id] = b.ends[b.program.rows[id]] - b.levelOf(query.PartID(id))
		}
	}
}

// Shift moves estimates of the atoms, by part, along their rows' slopes by one input.
func (b *Bounder) Shift(f *Form, input int, by float64, values []float64) {
	symbol := 1 + slices.IndexFunc(f.neurons[1:1+f.inputs], func(n neuron) bool { return int(n.index) == input })
	for id := range b.program.condition {
		if b.program.condition[id].Kind == query.Atom && symbol > 0 {
			values[id] += by * b.Row(f, query.PartID(id)).Data[symbol]
		}
	}
}

// startPoint returns room for each symbol's value, with the constant set, and for
// each row's, zeroed.
func (b *Bounder) startPoint(f *Form) (symbols, arguments []float64) {
	state := &b.backward
	state.point, state.arguments = resize(state.point, len(f.neurons)), resize(state.arguments, len(f.neurons))
	clear(state.arguments)
	state.point[0] = 1
	return state.point, state.arguments
}

// Obstacle says why the last pass, whose result is bound, left a sum of terms open.
// It names no input. The bound is that of the last atom, where the others hold.
func (b *Bounder) Obstacle(f *Form, sum []Term, bound Bound) query.Obstacle {
	o := query.NoObstacle()
	for _, t := range sum {
		if t.Atom > o.Atom && t.Weight > 0 {
			o.Atom, o.Lower = t.Atom, bound.Lower/t.Weight
		}
	}
	most := 0.0
	if f.overflowed != nil {
		o.Node, most = f.overflowed.node, bound.Error
	}
	for k := range f.layers {
		l, cost := &f.layers[k], 0.0
		for i := l.first; i < l.first+l.count; i++ {
			cost += math.Abs(b.backward.coefficients[i]) * f.radii[i]
		}
		if cost > most {
			o.Node, most = l.stage.node, cost
		}
	}
	if first := slices.Index(f.undefined, true); first >= 0 && !f.interrupted {
		o.Node = nn.NodeID(first)
	}
	return o
}
