package bounds

import (
	"math"
	"slices"

	"proofmap/internal/kernel"
	"proofmap/nn"
)

// A pick is the only entry of its row.
type pick struct {
	row, col int32
	weight   float64
}

// picking returns the matrix of some picks, which are in order of rows.
func picking(rows, cols int, picks []pick) nn.Matrix {
	m := nn.NewSparse(cols)
	for row := range int32(rows) {
		if len(picks) > 0 && picks[0].row == row {
			m.AddRow(nn.Entry{Col: picks[0].col, Weight: picks[0].weight})
			picks = picks[1:]
		} else {
			m.AddRow()
		}
	}
	return m
}

// thinned stores a large dense matrix as a sparse one if that is cheaper, as where a
// layer only takes maxima.
func thinned(m nn.Matrix) nn.Matrix {
	dense, ok := m.(*nn.Dense)
	if !ok || len(dense.W) < smallCost {
		return m
	}
	entries := 0
	for _, w := range dense.W {
		if w != 0 {
			if entries++; 2*sparseCost(dense.Rows, entries) > len(dense.W) {
				return m
			}
		}
	}
	thin := nn.NewSparse(dense.Cols)
	var row []nn.Entry
	for i := range dense.Rows {
		row = slices.DeleteFunc(dense.AppendRow(row[:0], i), func(e nn.Entry) bool { return e.Weight == 0 })
		thin.AddRow(row...)
	}
	return thin
}

func gathering(index []int32, cols int) nn.Matrix {
	m := nn.NewSparse(cols)
	for _, from := range index {
		m.AddRow(nn.Entry{Col: from, Weight: 1})
	}
	return m
}

// shifting returns the matrix that moves element i to i + offset, or nil if
// that is the identity.
func shifting(rows, cols, offset int) nn.Matrix {
	if rows == cols && offset == 0 {
		return nil
	}
	var picks []pick
	for col := max(0, -offset); col < min(cols, rows-offset); col++ {
		picks = append(picks, pick{int32(col + offset), int32(col), 1})
	}
	return picking(rows, cols, picks)
}

// A scaling is a diagonal matrix, whose weights are its diagonal.
type scaling struct{ nn.Matrix }

func diagonal(factors []float64) nn.Matrix {
	m := nn.NewSparse(len(factors))
	for i, factor := range factors {
		m.AddRow(nn.Entry{Col: int32(i), Weight: factor})
	}
	return scaling{m}
}

func filled(n int, value float64) []float64 { return slices.Repeat([]float64{value}, n) }

func negating(size int) nn.Matrix { return diagonal(filled(size, -1)) }

// prepare makes a link ready for use.
func (l *link) prepare() {
	if l.matrix == nil {
		l.matrix = diagonal(filled(l.source.size, 1))
	}
	if _, dense := l.matrix.(*nn.Dense); !dense && l.magnitudes == nil {
		l.magnitudes = slices.Clone(l.matrix.Weights())
		for i, w := range l.magnitudes {
			l.magnitudes[i] = math.Abs(w)
		}
	}
}

// addAbs adds |matrix|·x to dst, for a prepared link.
func (l *link) addAbs(dst, x []float64) {
	switch m := l.matrix.(type) {
	case *nn.Dense:
		kernel.AddAbsDots(dst, kernel.Mat{Data: m.W, Stride: m.Cols}, x)
	case scaling:
		for i, w := range l.magnitudes {
			dst[i] += w * x[i]
		}
	default:
		addBlocks(dst, m, l.magnitudes, x)
	}
}

// addBlocks adds m·x to dst, with other weights in the place of m's.
func addBlocks(dst []float64, m nn.Matrix, weights, x []float64) {
	blocks := m.Blocks(false)
	for k := range blocks {
		b := &blocks[k]
		if b.Rows > 1 {
			kernel.IndirectProduct(kernel.Mat{Data: dst[b.Row:], Stride: b.RowStride},
				kernel.Mat{Data: weights[b.Weight:], Stride: b.WeightStride},
				kernel.Mat{Data: x[b.Col:], Stride: 1}, b.Terms, b.Rows, 1, kernel.Accumulate)
			continue
		}
		sum, row, read := dst[b.Row], weights[b.Weight:], x[b.Col:]
		for _, t := range b.Terms.List() {
			sum += row[t.A] * read[t.B]
		}
		dst[b.Row] = sum
	}
}

// depth returns the most terms that a row of m has.
func depth(m nn.Matrix) int {
	if _, ok := m.(scaling); ok {
		return 1
	}
	most := 0
	for _, b := range m.Blocks(false) {
		most = max(most, len(b.Terms.List()))
	}
	return most
}

// entries estimates how many weights a link multiplies by.
func (l *link) entries() int {
	switch m := l.matrix.(type) {
	case nil:
		return l.source.size
	case *nn.Conv:
		if m.Transposed {
			return m.Batch * m.Y.In * m.X.In * len(m.W)
		}
		return m.Batch * m.Y.Out * m.X.Out * len(m.W)
	default:
		return len(m.Weights())
	}
}

// sparseCost is what a sparse matrix costs, in multiply-adds of a dense one.
func sparseCost(rows, entries int) int { return 16*rows + 4*entries }

func (l *link) cost() int {
	switch m := l.matrix.(type) {
	case nil:
		return sparseCost(l.source.size, l.source.size)
	case *nn.Dense, *nn.Conv:
		return l.entries()
	default:
		rows, _ := m.Dims()
		return sparseCost(rows, l.entries())
	}
}
