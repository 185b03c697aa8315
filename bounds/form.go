package bounds

import (
	"proofmap/cells"
	"proofmap/internal/kernel"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/query"
)

// A Form is a query's network over one box, cut down to the neurons that aren't
// linear there.
//
// Its quantities are called symbols: first the constant 1, then each input less
// its centre, then each neuron's residual, in order. A neuron's argument is a
// row, an affine function of the symbols before its layer. The atoms' rows come
// last. The zero value is ready to be filled.
type Form struct {
	layers  []layer
	neurons []neuron  // by symbol
	radii   []float64 // bounds the size of each symbol; 0 for the constant
	padded  []float64 // each radius, plus the error of a backward pass through the symbol
	gains   []float64 // each ReLU's default lower slope, less its band's
	entries []float64 // of the heads
	inputs  int       // symbols 1 to inputs are inputs
	box     []cells.Range

	tailed bool   // local stages' rows have tails
	head   int    // how many symbols come before the first such stage, or 0
	tails  []tail // of the rows of those stages' symbols
	store  tailStore
	listed int // the entries of the tails

	operands []neuron // the rows that have no symbols: those of products, and the atoms
	pairs    []nn.Pair

	unstable  int  // how many symbols are ReLUs'
	narrowed  bool // see Narrowed; Relax sets it before the pass
	spent     bool // a child has taken its memory
	thorough  bool
	causes    []float64 // nil unless residuals found no room; then each input symbol's share of the errors
	undefined []bool    // by node; nil unless some may have no value

	overflowed  *stage // the first whose residuals found no room, if any
	interrupted bool
	crowded     bool // and that was for its size
	above       int  // the entries that its ancestors hold
}

// A layer is what one stage keeps. A curve has a row for each of its symbols. A
// product has one for each operand, and the atoms have no symbols.
type layer struct {
	stage *stage
	first int // its first symbol, which is also the width of its rows
	count int // of symbols
	entry int // where its rows start
	head  int // the width of their heads

	operands []neuron  // by row, unless it is a curve
	pairs    []nn.Pair // of operands, for each symbol in turn
}

// A neuron describes a row, a symbol, or both. An input's mid is its centre.
type neuron struct {
	cells.Range // of the argument
	band
	err   float64 // bounds the true argument's distance from its row
	size  float64 // bounds the magnitudes of the row's terms, summed, plus err
	index int32   // in its stage

	imposed int8 // the sign of a split ReLU's argument
}

// stride pads rows to whole cache lines.
func stride(width int) int { return (width + 7) &^ 7 }

func (f *Form) rows(l *layer) table {
	t := table{Mat: kernel.Mat{Data: f.entries[l.entry:], Stride: stride(l.head)}, head: l.head}
	if f.hasTails(l.stage) {
		t.tails = f.tails[l.first-f.head:]
	}
	return t
}

func (f *Form) hasTails(s *stage) bool { return s.local && f.tailed }

// arguments describes a layer's rows.
func (f *Form) arguments(l *layer) []neuron {
	if l.stage.kind == curved {
		return f.neurons[l.first:][:l.count]
	}
	return l.operands
}

// last returns the latest layer, which in a whole form is that of the atoms.
func (f *Form) last() *layer { return &f.layers[len(f.layers)-1] }

// start empties the form and gives a symbol to each input whose radius is above least.
func (f *Form) start(box []cells.Range, least float64) {
	*f = Form{
		narrowed: f.narrowed, above: f.above, layers: f.layers[:0], entries: f.entries[:0], box: append(f.box[:0], box...),
		operands: f.operands[:0], pairs: f.pairs[:0], tails: f.tails[:0], store: f.store,
		neurons: append(f.neurons[:0], neuron{}), radii: append(f.radii[:0], 0),
		padded: append(f.padded[:0], 0), gains: append(f.gains[:0], 0),
	}
	f.store.reset()
	for i, v := range box {
		if centre, radius := v.Ball(); !(radius <= least) {
			f.neurons = append(f.neurons, neuron{Range: v, band: band{mid: centre}, index: int32(i)})
			f.radii, f.padded, f.gains = append(f.radii, checked(radius)), append(f.padded, radius), append(f.gains, 0)
			f.inputs++
		}
	}
}

// reserve returns room for the heads of count rows, after the others.
func (f *Form) reserve(count, head int) table {
	width, used := stride(head), len(f.entries)
	if need := used + count*width; need > cap(f.entries) {
		f.entries = append(allocate(need + need/4)[:0], f.entries...)
	}
	return table{Mat: kernel.Mat{Data: f.entries[used : used+count*width], Stride: width}, head: head}
}

// addRows starts a layer with some rows of y, which may be the reserved ones.
func (f *Form) addRows(s *stage, y table, rows []int32) {
	width := f.headOf(s)
	room := f.reserve(len(rows), width)
	f.layers = append(f.layers, layer{stage: s, first: len(f.neurons), entry: len(f.entries), head: width})
	f.entries = f.entries[:len(f.entries)+len(room.Data)]
	for i, from := range rows {
		if to, row := room.Data[i*room.Stride:][:width], y.Data[int(from)*y.Stride:]; &to[0] != &row[0] {
			copy(to, row)
		}
		if y.tails != nil {
			f.tails, f.listed = append(f.tails, f.store.clone(y.tails[from])), f.listed+len(y.tails[from].values)
		}
	}
}

// addOperands is addRows for rows that get no symbols.
func (f *Form) addOperands(s *stage, y table, rows []int32, neurons []neuron) {
	f.addRows(s, y, rows)
	operands := extend(&f.operands, len(rows))
	for i, from := range rows {
		operands[i] = neurons[from]
	}
	f.last().operands = operands
}

// addSymbols ends the latest layer with a symbol for each kept neuron.
func (b *Bounder) addSymbols(f *Form, s *stage, neurons []neuron) {
	count := len(b.kept)
	if f.last().count = count; s.curve == curve.ReLU {
		f.unstable += count
	}
	kept, radii, padded, gains := extend(&f.neurons, count), extend(&f.radii, count), extend(&f.padded, count), extend(&f.gains, count)
	for i, from := range b.kept {
		n := &neurons[from]
		kept[i], radii[i], padded[i], gains[i] = *n, n.radius, n.radius, 0
		if s.curve == curve.ReLU && n.imposed == 0 {
			padded[i], gains[i] = n.radius+b.noise(n), defaultSlope(s, n.Range)-n.slope
		}
	}
}

// keepCurve makes a layer of the kept neurons, whose rows are in y.
func (b *Bounder) keepCurve(f *Form, s *stage, y table, neurons []neuron) {
	if b.noteStable(s, neurons); len(b.kept) > 0 {
		f.addRows(s, y, b.kept)
		b.addSymbols(f, s, neurons)
	}
}

// keepAtoms ends a form.
func (b *Bounder) keepAtoms(f *Form, s *stage, y table, atoms []neuron) {
	b.kept = resize(b.kept, len(atoms))
	for i := range b.kept {
		b.kept[i] = int32(i)
	}
	f.addOperands(s, y, b.kept, atoms)
}

// Release says that the form won't be read again. It keeps a small form's memory
// for the next box.
func (f *Form) Release() {
	if cap(f.entries)+cap(f.store.values) >= largeBuffer {
		f.entries, f.tails, f.store = nil, nil, tailStore{}
	}
}

// Entries returns the form's size, which is in proportion to the work on it.
func (f *Form) Entries() int { return len(f.entries) + tailCost*f.listed }

// tailCost is what an entry of a tail counts for, beside one of a head.
const tailCost = 2

// Thorough reports whether the form's errors are as small as they can be.
func (f *Form) Thorough() bool { return f.thorough }

// Narrowed reports whether its neurons' ranges had backward passes.
func (f *Form) Narrowed() bool { return f.narrowed }

// Truncated reports whether the form's errors include residuals, which shrink
// with the box, and not rounding alone.
func (f *Form) Truncated() bool { return f.causes != nil }

// Range encloses an atom's value, signed to be at most 0 where the atom holds.
func (b *Bounder) Range(f *Form, atom query.PartID) cells.Range {
	if !b.defined(f, atom) {
		return cells.Undefined()
	}
	return f.last().operands[b.program.rows[atom]].Range
}

func (b *Bounder) defined(f *Form, atom query.PartID) bool {
	return f.undefined == nil || !f.undefined[b.program.condition[atom].Value.Node]
}

// Truth says what an atom's range settles.
func (b *Bounder) Truth(f *Form, atom query.PartID) query.Truth {
	return truthOf(b.Range(f, atom), b.levelOf(atom), b.program.condition[atom].Relation.Strict())
}

// truthOf says whether a value is at most a level, or below it if strict.
func truthOf(value cells.Range, level float64, strict bool) query.Truth {
	switch {
	case value.Lo > level || (value.Lo == level && strict):
		return query.False
	case value.Hi < level || (value.Hi == level && !strict):
		return query.True
	}
	return query.Open
}
