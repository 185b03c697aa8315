package bounds

import (
	"math"

	"proofmap/cells"
	"proofmap/internal/kernel"
)

// A parent's rows are affine in its symbols, and each of its symbols is, in a
// smaller box, a scaled row of the child plus at most one symbol of the child. So
// a child's row is the parent's, with the surviving symbols selected, plus the
// parent's row times the scaled rows. A neuron that has become linear leaves no
// symbol, and is never looked at again.

type refoldState struct {
	survivors []int32   // the parent's symbol of each of the child's
	errs      []float64 // by the parent's symbol
	rowErrs   []float64
	scaled    []float64
	sources   []scaledLayer

	// By the parent's symbol, from its head on:
	images []localImage
	store  tailStore // of their tails
	heads  int       // where their scaled heads start, which lie together
	tails  []tail    // of the layer at hand
}

// A localImage is what a local symbol of the parent is in the child, but for its head.
type localImage struct {
	tail
	factor float64 // of the tail
	symbol int32   // or noSymbol
}

// A scaledLayer holds the scaled heads that stand for a run of the parent's symbols.
type scaledLayer struct{ first, count, width, entry int }

func (b *Bounder) fromForm(f, parent *Form, box, ranges []cells.Range) {
	state := &b.refold
	f.start(box, 0)
	f.tailed, b.work = parent.tailed, 0
	g := gamma(len(parent.neurons))
	state.errs, state.scaled = resize(state.errs, len(parent.neurons)), resize(state.scaled, parent.scaledEntries())
	used := state.shiftInputs(f, parent, g)
	state.images = state.images[:0]
	state.store.reset()
	for i := range parent.layers {
		l := &parent.layers[i]
		priors, first, width, errs := parent.arguments(l), len(f.neurons), f.headOf(l.stage), state.errs[l.first:]
		if l.stage.kind == noise {
			copy(errs[:l.count], parent.radii[l.first:])
			continue
		}
		if parent.interrupted || b.stopped(len(priors)*l.head*width) {
			b.giveUp(f, box)
			return
		}
		y := b.substitute(f, parent, l)
		neurons := b.measure(f, y, priors, state.rowErrs, g)
		scaled := kernel.Mat{Data: state.scaled[used:], Stride: stride(width)}
		switch l.stage.kind {
		case affine:
			b.keepAtoms(f, l.stage, y, neurons)
			return
		case curved:
			b.impose(l.stage, neurons)
			if ranges == nil {
				b.narrow(f, l.stage, y, neurons)
			}
			for k := 0; ranges != nil && k < len(neurons); k++ {
				neurons[k].Range = neurons[k].Meet(ranges[l.first+k])
			}
			if !b.relax(l.stage.curve, neurons) { // only overflow can leave a parent's domain
				f.markUndefined(b.program.graph, l.stage.node)
			}
			b.rebase(neurons, priors, errs, g)
			b.prune(f, l.stage, neurons, errs)
			b.scaleRows(scaled, y.Mat, width)
			b.keepCurve(f, l.stage, y, neurons)
		case product:
			m := multiplication{rows: y, operands: neurons, oldPivots: priors, oldSums: parent.neurons[l.first:][:l.count], pairs: l.pairs}
			m.sums = b.relaxProducts(neurons, m.pairs, m.oldSums)
			b.rebaseProducts(scaled, m, errs, g)
			b.prune(f, l.stage, m.sums, errs)
			b.keepProducts(f, l.stage, m)
		default:
			panic("bounds: unknown kind of stage")
		}
		if y.tails != nil {
			state.noteImages(y.tails, b.factors, b.kept, first, used)
		}
		state.sources = append(state.sources, scaledLayer{l.first, l.count, width, used})
		used += l.count * stride(width)
		for _, k := range b.kept {
			state.survivors = append(state.survivors, int32(l.first)+k)
		}
	}
}

// noteImages records a local layer, whose kept neurons have the symbols from first on.
func (state *refoldState) noteImages(tails []tail, factors []float64, kept []int32, first, entry int) {
	if len(state.images) == 0 {
		state.heads = entry
	}
	images := extend(&state.images, len(tails))
	for i := range images {
		images[i] = localImage{tails[i], factors[i], noSymbol}
	}
	for k, i := range kept {
		images[i].symbol = int32(first + k)
	}
}

// scaledEntries is the room that the scaled rows of a child may need.
func (f *Form) scaledEntries() int {
	entries := stride(1 + f.inputs)
	for i := range f.layers {
		if f.layers[i].stage.kind != noise {
			entries += f.layers[i].count * stride(f.layers[i].head)
		}
	}
	return entries
}

// shiftInputs moves the inputs to the child's centre, and returns how many
// entries of scaled that takes.
func (state *refoldState) shiftInputs(f, parent *Form, g float64) int {
	state.survivors, state.sources = append(state.survivors[:0], 0), state.sources[:0]
	state.scaled[0], state.errs[0] = 0, g
	for i := 1; i <= parent.inputs; i++ {
		centre, radius := f.box[parent.neurons[i].index].Ball()
		if radius != 0 {
			state.survivors = append(state.survivors, int32(i))
		}
		state.scaled[i] = centre - parent.neurons[i].mid
		state.errs[i] = g*(math.Abs(state.scaled[i])+radius) + tiny
	}
	return stride(1 + parent.inputs)
}

// substitute returns a layer's rows over the child's symbols, and leaves their
// errors in rowErrs.
func (b *Bounder) substitute(f, parent *Form, l *layer) table {
	arguments := parent.arguments(l)
	state, rows, y := &b.refold, parent.rows(l), f.reserve(len(arguments), f.headOf(l.stage))
	state.rowErrs = resize(state.rowErrs, len(arguments))
	if len(arguments) == 0 {
		return y
	}
	kernel.SelectColumns(y.Mat, rows.Mat, state.survivors[:y.head], len(arguments))
	kernel.Product(y.Mat, rows.Mat, kernel.Mat{Data: state.scaled, Stride: 1}, len(arguments), 1, 1+parent.inputs, kernel.Accumulate)
	for _, source := range state.sources {
		if source.first < rows.head {
			scaled := kernel.Mat{Data: state.scaled[source.entry:], Stride: stride(source.width)}
			b.product(y.Mat, rows.From(0, source.first), scaled, len(arguments), source.width, source.count)
		}
	}
	if rows.tails != nil {
		y.tails = b.substituteTails(f, parent, y, rows.tails[:len(arguments)])
	} else if len(state.images) > 0 {
		for i := range arguments {
			state.addLocalTails(y.From(i, 0).Data, rows.From(i, parent.head).Data)
		}
	}
	for i := range state.rowErrs {
		state.rowErrs[i] = arguments[i].err
	}
	rows.addAbsDots(state.rowErrs, state.errs)
	return y
}

// addLocalTails adds to a whole row the tails that stand for the parent's local symbols.
func (state *refoldState) addLocalTails(row, coefficients []float64) {
	for k, c := range coefficients[:len(state.images)] {
		if image := &state.images[k]; c != 0 && image.factor != 0 {
			image.addTo(row, c*image.factor)
		}
	}
}

// substituteTails adds to y's heads what the parent's tails give them, and returns y's tails.
func (b *Bounder) substituteTails(f, parent *Form, y table, tails []tail) []tail {
	state, terms := &b.refold, &b.backward.terms
	state.tails = resize(state.tails, len(tails))
	heads := kernel.Mat{Data: state.scaled[state.heads:], Stride: stride(y.head)}
	b.sum.widen(len(f.neurons))
	for i, t := range tails {
		terms.Reset()
		for k, column := range t.columns {
			place := column - int32(parent.head)
			image := &state.images[place]
			if terms.Add(int32(k), place); image.symbol != noSymbol {
				b.sum.addEntry(image.symbol, t.values[k])
			}
			if image.factor != 0 {
				b.sum.add(&image.tail, t.values[k]*image.factor)
			}
		}
		kernel.IndirectProduct(y.From(i, 0), kernel.Mat{Data: t.values}, heads, terms, 1, y.head, kernel.Accumulate)
		state.tails[i] = b.sum.take(&state.store)
	}
	return state.tails
}
