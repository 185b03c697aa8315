package bounds

import (
	"math"
	"slices"

	"proofmap/internal/kernel"
	"proofmap/internal/sparse"
	"proofmap/nn"
)

// A link multiplies its source's rows, skipping dead neurons. A neuron's own
// symbol is a unit vector, so its image is just a column of the weights.

// applyLinks computes the rows of a stage's arguments, and their errors.
func (b *Bounder) applyLinks(f *Form, s *stage, out *output) {
	state, g := &b.forward, gamma(s.depth+len(s.links))
	rows, head := len(s.bias), f.headOf(s)
	state.allocate(out, rows, head+b.program.errorColumns(f, s))
	if out.width, out.rows.head = len(f.neurons), head; f.hasTails(s) {
		out.rows.tails = make([]tail, rows)
	}
	if rows*head < minShared {
		s.startRows(out, g, 0, rows)
	} else {
		b.shareRows(rows, head, func(from, to int) { s.startRows(out, g, from, to) })
	}
	for k := range s.links {
		l := &s.links[k]
		source := &state.outputs[l.source.index]
		dense, isDense := l.matrix.(*nn.Dense)
		work := l.entries() * source.rows.head
		switch b.work += work + rows*head; {
		case isDense && !s.wrote(source.width+len(source.kept), k, state.outputs):
			b.applyDense(out, dense, source)
		case work < 2*minShared:
			state.terms.applyBlocks(out, l.matrix.Weights(), l.matrix.Blocks(false), source)
		default:
			blocks := l.matrix.Blocks(false)
			b.shareUntilDone(len(blocks), work, func(from, to int) {
				new(termLists).applyBlocks(out, l.matrix.Weights(), blocks[from:to], source)
			})
		}
		if source.rows.tails != nil {
			b.applyTails(out, l.matrix, source)
		}
		l.addAbs(out.errs, source.errs)
		for i, slack := range l.slack {
			out.errs[i] += slack * source.largest
		}
	}
	for i := range out.errs {
		out.errs[i] *= 1 + g
	}
}

// wrote reports whether a link before link k may have written the symbols of k's
// source, which end at end.
func (s *stage) wrote(end, k int, outputs []output) bool {
	return slices.ContainsFunc(s.links[:k], func(l link) bool {
		earlier := &outputs[l.source.index]
		return earlier.width+len(earlier.kept) >= end
	})
}

// startRows sets some rows to their biases.
func (s *stage) startRows(out *output, g float64, from, to int) {
	clear(out.rows.Data[from*out.rows.Stride : to*out.rows.Stride])
	for i := from; i < to; i++ {
		out.rows.Data[i*out.rows.Stride], out.errs[i] = s.bias[i], s.biasErr[i]+g*math.Abs(s.bias[i])
	}
}

func (b *Bounder) applyDense(out *output, m *nn.Dense, source *output) {
	live := &b.forward.terms.live
	live.Reset()
	for k, symbol := range source.symbols {
		if symbol != dead {
			live.Add(int32(k), int32(k))
		}
	}
	if work := len(m.W) * source.rows.head; work >= 2*minShared {
		b.shareUntilDone(m.Rows, work, func(from, to int) { applyRows(out, m, source, live, from, to) })
	} else if m.Rows > 0 {
		applyRows(out, m, source, live, 0, m.Rows)
	}
}

func applyRows(out *output, m *nn.Dense, source *output, live *sparse.Terms, from, to int) {
	weights := kernel.Mat{Data: m.W[from*m.Cols:], Stride: m.Cols}
	kernel.IndirectProduct(out.rows.From(from, 0), weights, source.rows.Mat, live, to-from, source.rows.head, kernel.Accumulate)
	if len(source.kept) > 0 {
		kernel.SelectColumns(out.rows.From(from, source.width), weights, source.kept, to-from)
	}
}

// termLists holds a block's terms that read a live neuron, and those that read a symbol.
type termLists struct{ live, symbols sparse.Terms }

func (t *termLists) applyBlocks(out *output, weights []float64, blocks []nn.Block, source *output) {
	for _, block := range blocks {
		rows := kernel.Mat{Data: out.rows.Data[block.Row*out.rows.Stride:], Stride: block.RowStride * out.rows.Stride}
		factors := kernel.Mat{Data: weights[block.Weight:], Stride: block.WeightStride}
		t.live.Reset()
		t.symbols.Reset()
		for _, term := range block.Terms.List() {
			col := int32(block.Col) + term.B
			if symbol := source.symbols[col]; symbol != dead {
				if t.live.Add(term.A, col); symbol != noSymbol && int(symbol) < out.rows.head {
					t.symbols.Add(term.A, symbol)
				}
			}
		}
		kernel.IndirectProduct(rows, factors, source.rows.Mat, &t.live, block.Rows, source.rows.head, kernel.Accumulate)
		for i := range block.Rows {
			for _, term := range t.symbols.List() {
				rows.Data[i*rows.Stride+int(term.B)] += factors.Data[i*factors.Stride+int(term.A)]
			}
		}
	}
}

// addTail adds a multiple of a neuron's tail to a sum, with its own symbol unless a head of
// the given width holds that.
func (out *output) addTail(sum *tailSum, i int32, factor float64, head int) {
	if sum.add(&out.rows.tails[i], factor); int(out.symbols[i]) >= head {
		sum.addEntry(out.symbols[i], factor)
	}
}

// addTail adds a tail to row i.
func (t table) addTail(sum *tailSum, store *tailStore, i int, other tail) {
	switch {
	case t.tails == nil:
		other.addTo(t.From(i, 0).Data, 1)
	case len(t.tails[i].values) == 0:
		t.tails[i] = other
	default:
		sum.add(&t.tails[i], 1)
		sum.add(&other, 1)
		t.tails[i] = sum.take(store)
	}
}

// applyTails adds the products of a matrix with its source's tails. The rows of a block
// read the same neurons, so those neurons' tails are spread over the columns that any of them
// has, and multiplied as a dense matrix.
func (b *Bounder) applyTails(out *output, m nn.Matrix, source *output) {
	blocks, listed := m.Blocks(false), 0
	for _, t := range source.rows.tails {
		listed += 1 + len(t.values)
	}
	work := (&link{matrix: m}).entries() * (listed / max(1, len(source.rows.tails)))
	b.work += work
	b.shareUntilDone(len(blocks), work, func(from, to int) {
		var (
			sum    tailSum
			store  tailStore
			live   sparse.Terms
			read   []int32
			spread []float64
		)
		sum.widen(out.width)
		places := make([]int32, out.width)
		for _, block := range blocks[from:to] {
			live.Reset()
			read = read[:0]
			for _, term := range block.Terms.List() {
				if i := int32(block.Col) + term.B; source.symbols[i] != dead {
					live.Add(term.A, int32(len(read)))
					source.addTail(&sum, i, 0, out.rows.head)
					read = append(read, i)
				}
			}
			columns := sum.take(&store).columns
			width := len(columns)
			for k, column := range columns {
				places[column] = int32(k)
			}
			spread = resize(spread, len(read)*width)
			clear(spread)
			for k, i := range read {
				row, t := spread[k*width:], source.rows.tails[i]
				for j, column := range t.columns {
					row[places[column]] = t.values[j]
				}
				if symbol := source.symbols[i]; int(symbol) >= out.rows.head {
					row[places[symbol]] = 1
				}
			}
			values, factors := make([]float64, block.Rows*width), kernel.Mat{Data: m.Weights()[block.Weight:], Stride: block.WeightStride}
			kernel.IndirectProduct(kernel.Mat{Data: values, Stride: width}, factors, kernel.Mat{Data: spread, Stride: width}, &live, block.Rows, width, kernel.Overwrite)
			for i := range block.Rows {
				out.rows.addTail(&sum, &store, block.Row+i*block.RowStride, tail{columns, values[i*width:][:width]})
			}
		}
	})
}
