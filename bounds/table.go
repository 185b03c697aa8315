package bounds

import (
	"math"
	"math/bits"
	"slices"

	"proofmap/internal/kernel"
	"proofmap/internal/memory"
)

// A row of a convolution reads the inputs and the first layers' residuals, but of the later
// ones only those in its own patch. So a row has a head, which is dense and goes through
// the kernels, and may have a tail, which lists the entries past that.

// A table is some rows over a form's symbols.
type table struct {
	kernel.Mat        // the heads
	head       int    // how many columns those have
	tails      []tail // by row; nil if the heads are whole
}

// A tail lists entries by rising column. Tails may share their columns.
type tail struct {
	columns []int32
	values  []float64
}

// from returns the rows from one on.
func (t table) from(row int) table {
	if t.Mat = t.From(row, 0); t.tails != nil {
		t.tails = t.tails[row:]
	}
	return t
}

// addDots adds Σ t[i][j]·x[j] to each dst[i].
func (t table) addDots(dst, x []float64) {
	kernel.AddDots(dst, t.Mat, x[:t.head])
	for i := 0; t.tails != nil && i < len(dst); i++ {
		sum, values := 0.0, t.tails[i].values
		for k, column := range t.tails[i].columns[:len(values)] {
			sum += values[k] * x[column]
		}
		dst[i] += sum
	}
}

// addAbsDots adds Σ |t[i][j]|·x[j] to each dst[i].
func (t table) addAbsDots(dst, x []float64) {
	kernel.AddAbsDots(dst, t.Mat, x[:t.head])
	for i := 0; t.tails != nil && i < len(dst); i++ {
		sum, values := 0.0, t.tails[i].values
		for k, column := range t.tails[i].columns[:len(values)] {
			sum += math.Abs(values[k]) * x[column]
		}
		dst[i] += sum
	}
}

// addAbsRows adds Σ factors[i]·|t[i][j]| to each dst[j].
func (t table) addAbsRows(dst, factors []float64) {
	kernel.AddAbsRows(dst[:t.head], t.Mat, factors)
	for i := 0; t.tails != nil && i < len(factors); i++ {
		factor, values := factors[i], t.tails[i].values
		for k, column := range t.tails[i].columns[:len(values)] {
			dst[column] += factor * math.Abs(values[k])
		}
	}
}

// addTo adds a multiple of the tail to a whole row.
func (t *tail) addTo(row []float64, factor float64) {
	values := t.values
	for k, column := range t.columns[:len(values)] {
		row[column] += factor * values[k]
	}
}

// tailStore is memory for tails.
type tailStore struct{ tail }

func (s *tailStore) reset() { s.columns, s.values = s.columns[:0], s.values[:0] }

// reserve makes room for a tail of up to n entries. It leaves the earlier ones where they are.
func (s *tailStore) reserve(n int) {
	if len(s.values)+n > cap(s.values) {
		size := max(n, 2*cap(s.values))
		s.columns, s.values = memory.Make[int32](0, size), memory.Make[float64](0, size)
	}
}

// since returns the entries from one on.
func (s *tailStore) since(start int) tail { return tail{s.columns[start:], s.values[start:]} }

func (s *tailStore) clone(t tail) tail {
	s.reserve(len(t.values))
	start := len(s.values)
	s.columns, s.values = append(s.columns, t.columns...), append(s.values, t.values...)
	return s.since(start)
}

// A tailSum adds up tails. It is 0 between uses.
type tailSum struct {
	values []float64 // by column
	marks  []uint64  // a bit for each column that has been added to
}

// widen makes room for so many columns.
func (s *tailSum) widen(width int) {
	words := (width + 63) / 64
	s.marks = slices.Grow(s.marks[:0], words)[:words]
	s.values = slices.Grow(s.values[:0], 64*words)[:64*words]
}

func (s *tailSum) addEntry(column int32, value float64) {
	s.values[column] += value
	s.marks[column>>6] |= 1 << (column & 63)
}

func (s *tailSum) add(t *tail, factor float64) {
	sums, marks, values := s.values, s.marks, t.values
	for k, column := range t.columns[:len(values)] {
		sums[column] += factor * values[k]
		marks[column>>6] |= 1 << (column & 63)
	}
}

// mark marks a tail's columns, and adds nothing to them.
func (s *tailSum) mark(t *tail) {
	for _, column := range t.columns {
		s.marks[column>>6] |= 1 << (column & 63)
	}
}

// takeMarks appends the marked columns from first on, counted from that, and clears them.
func (s *tailSum) takeMarks(dst []int32, first int) []int32 {
	before := uint64(1)<<(first&63) - 1
	for i := first >> 6; i < len(s.marks); i, before = i+1, 0 {
		for word := s.marks[i] &^ before; word != 0; word &= word - 1 {
			dst = append(dst, int32(64*i+bits.TrailingZeros64(word)-first))
		}
		s.marks[i] &= before
	}
	return dst
}

// take moves the sum to a store.
func (s *tailSum) take(store *tailStore) tail {
	store.reserve(len(s.values))
	start := len(store.values)
	columns, values, n := store.columns[start:cap(store.columns)], store.values[start:cap(store.values)], 0
	for i, word := range s.marks {
		if word == 0 {
			continue
		}
		sums := (*[64]float64)(s.values[64*i:])
		for s.marks[i] = 0; word != 0; word &= word - 1 {
			bit := bits.TrailingZeros64(word) & 63
			columns[n], values[n], sums[bit] = int32(64*i+bit), sums[bit], 0
			n++
		}
	}
	store.columns, store.values = store.columns[:start+n], store.values[:start+n]
	return store.since(start)
}

// takeDownward empties the sum from its last column to its first. Visit may add to
// the columns before the one that it is shown.
func (s *tailSum) takeDownward(visit func(column int, value float64)) {
	for i := range slices.Backward(s.marks) {
		for s.marks[i] != 0 {
			bit := (bits.Len64(s.marks[i]) - 1) & 63
			column := 64*i + bit
			value := s.values[column]
			s.marks[i], s.values[column] = s.marks[i]&^(1<<bit), 0
			visit(column, value)
		}
	}
}
