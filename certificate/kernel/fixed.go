package kernel

import (
	"math"
	"math/bits"
	"sync"
)

// This file is the sum in fixed point, where the time goes. A fraction is an int64
// that counts units of 2^−62. In a row, an image and a sum the magnitudes of all the
// fractions add up to at most 1, so nothing overflows, and an error of a unit in a
// factor costs at most a unit. Each rounding is counted into the slack.

// An image is a line that is ready to be added. In fixed point it is 2^scale times
//
//	constant ± slack + own·variable + gain·Σ units·variables.
type image struct {
	constant, slack, own, gain int64
	scale                      int32 // or zeroScale, or unknownScale
	variable, first            int32
	from, to                   int32 // it reads no variable outside these
	*vector
	line *line // in rationals
}

const (
	zeroScale    = -1 << 24
	unknownScale = 1 << 24
)

// times multiplies two fractions, and loses under a unit.
func times(a, b int64) int64 {
	hi, lo := product(a, b)
	return hi<<2 | int64(lo>>fractionBits)
}

func abs(x int64) int64 { return (x ^ x>>63) - x>>63 }

func bitLength(x int64) int { return bits.Len64(uint64(x)) }

// fraction encloses s/2^scale, which must be at most 1, as value ± doubt.
func (s span) fraction(scale int) (value, doubt int64) {
	a, b := arithmetic{}.adopt(s).ends()
	lo, hi := shift(a.m, int(a.e)+fractionBits-scale), -shift(b.m, int(b.e)+fractionBits-scale)
	value = lo>>1 + hi>>1 + lo&hi&1
	return value, hi - value
}

// A fixedSum is 2^scale·(constant ± slack + Σ cells·variables) + offset.
type fixedSum struct {
	cells           []int64
	from, to        int32 // the cells outside these are 0
	constant, slack int64
	size            int64 // bounds the sum of the magnitudes of all those
	scale           int
	offset          span

	// Scratch.
	terms   []term
	weights []int64
	chords  []int64
	picks   []pick
}

type term struct {
	weight int64
	*image
}

var spareSums sync.Pool

func newFixedSum(variables int32) *fixedSum {
	s, ok := spareSums.Get().(*fixedSum)
	if !ok || len(s.terms) <= int(variables) {
		s = &fixedSum{cells: make([]int64, variables+1), from: math.MaxInt32}
		s.terms, s.weights, s.picks = make([]term, variables+1), make([]int64, variables), make([]pick, variables)
	}
	return s
}

func (s *fixedSum) release() { spareSums.Put(s) }

func (*fixedSum) prepare(l line) image {
	im := image{from: math.MaxInt32}
	top, rowScale := l.own.log2(), 0
	if l.row != nil && !l.gain.isZero() {
		if l.offset = l.offset.add(l.gain.mul(l.row.offset)); l.row.vector != nil {
			im.first, im.vector, rowScale = l.row.first, l.row.vector, int(l.row.scale)
		}
	}
	if !l.offset.known() || !l.own.known() {
		return image{scale: unknownScale}
	} else if im.vector != nil {
		top = max(top, l.gain.log2()+rowScale)
	}
	scale := max(top, l.offset.log2()) + 2 // so each of the three parts is at most 1/4
	var gainDoubt, ownDoubt int64
	im.constant, im.slack = l.offset.fraction(scale)
	if im.own, ownDoubt = l.own.fraction(scale); im.vector != nil {
		im.gain, gainDoubt = l.gain.fraction(scale - rowScale)
	}
	im.slack += gainDoubt + ownDoubt
	size := abs(im.constant) + im.slack + abs(im.own) + abs(im.gain)
	if size == 0 {
		return image{scale: zeroScale, from: math.MaxInt32}
	}
	if im.gain != 0 {
		im.from, im.to = im.first, im.first+im.width
	}
	if im.own != 0 {
		im.variable, im.from, im.to = l.variable, min(im.from, l.variable), max(im.to, l.variable+1)
	}
	up := uint(fractionBits - bitLength(size))
	im.constant, im.slack, im.own, im.gain = im.constant<<up, im.slack<<up, im.own<<up, im.gain<<up
	im.scale = int32(scale - int(up))
	return im
}

func (s *fixedSum) add(weight span, im *image) {
	if !weight.known() {
		s.offset = unknown
		return
	}
	scale := weight.log2()
	value, doubt := weight.fraction(scale + 1)
	s.addTerms(append(s.terms[:0], term{value, im}), scale+1, doubt)
}

func (s *fixedSum) substitute(r *row, images []image, coarse *table) {
	if s.offset = s.offset.add(r.offset); r.vector == nil {
		return
	} else if coarse.usable() && r.columns == nil && r.entries == nil && r.doubt == 0 {
		s.addTable(coarse, int(r.first), r.units, int(r.scale))
		return
	}
	for _, e := range r.entries {
		s.add(e.weight, &images[e.variable])
	}
	terms := s.terms[:0]
	for i, u := range r.units {
		if im := &images[r.variable(i)]; u != 0 && im.scale != zeroScale {
			terms = append(terms, term{u, im})
		}
	}
	s.addTerms(terms, int(r.scale), r.doubt)
}

func (s *fixedSum) eliminate(first, count int32, lines [][2]*image, lower func(int32) *image, below *table) {
	from, to := max(first, s.from), min(first+count, s.to)
	if from >= to {
		return
	}
	cells, terms := s.cells[from:to], s.terms[:0]
	var all, replaced int64
	if lower == nil && below.usable() {
		weights := s.weights[:len(cells)]
		for i, c := range cells {
			all, replaced, weights[i], cells[i] = all+abs(c), replaced+max(c, 0), max(c, 0), 0
		}
		s.to, s.slack, s.size = from, s.slack+all-replaced, s.size-replaced
		s.addTable(below, int(from-first), weights, s.scale)
		return
	}
	for i := nonzero(cells, 0); i < len(cells); i = nonzero(cells, i+1) {
		c := cells[i]
		if all, cells[i] = all+abs(c), 0; lines == nil {
			continue
		}
		im := lines[int(from-first)+i][uint64(c)>>63]
		if lower != nil && c > 0 {
			im = lower(from - first + int32(i))
		}
		if im != nil {
			terms, replaced = append(terms, term{c, im}), replaced+abs(c)
		}
	}
	s.to, s.slack, s.size = from, s.slack+all-replaced, s.size-replaced
	s.addTerms(terms, s.scale, 0)
}

// nonzero returns the place of the first cell from i on that isn't 0, or the length. A
// convolution's patches leave long runs of zeros, which it crosses eight at a time.
func nonzero(cells []int64, i int) int {
	for ; i < len(cells) && cells[i] == 0; i++ {
		for i+9 <= len(cells) {
			if c := (*[8]int64)(cells[i+1:]); c[0]|c[1]|c[2]|c[3]|c[4]|c[5]|c[6]|c[7] != 0 {
				break
			}
			i += 8
		}
	}
	return i
}

// addTerms adds terms whose weights are fractions of 2^scale, with errors that add up
// to at most doubt.
func (s *fixedSum) addTerms(terms []term, scale int, doubt int64) {
	var mass int64 // bounds the terms' sizes, as a fraction of 2^(scale+top)
	top, from, to := int32(zeroScale), s.from, s.to
	for _, t := range terms {
		if t.scale > top {
			mass, top = down(mass, int64(t.scale-top))+1, t.scale
		}
		mass += down(abs(t.weight), int64(top-t.scale)) + 1
		from, to = min(from, t.from), max(to, t.to)
	}
	if top == unknownScale {
		s.offset = unknown
	}
	if top == unknownScale || top == zeroScale {
		return
	}
	mass += doubt
	s.makeRoom(scale + int(top) + bitLength(mass) - fractionBits)
	s.from, s.to = from, to
	up := scale - s.scale
	errors := shift(doubt, up+int(top)) + 1
	for _, t := range terms {
		weight := shift(t.weight, up+int(t.scale))
		s.constant += times(weight, t.constant)
		s.slack += times(abs(weight), t.slack)
		s.cells[t.variable] += times(weight, t.own)
		if errors += 5; t.gain != 0 {
			errors += s.addRow(times(weight, t.gain), t.image)
		}
	}
	s.slack += errors
	s.size += shift(mass, up+int(top)) + 2*errors
}

// addRow multiplies without signs, which is twice as fast. With w = |weight|, kept below 1, a mask
// and a carry turn a unit u into u + 2^63, or for a negative weight into −u + 2^63. The top
// half of 4w times that, less 2w, is within 2 of weight·u. It is 0 where u is, so rows stay sparse.
//
//go:noinline
func (s *fixedSum) addRow(weight int64, im *image) (errors int64) {
	cells, units := s.cells[im.first:][:im.width], im.units
	w, mask, carry := uint64(min(abs(weight), 1<<fractionBits-1)), uint64(weight>>63)^1<<63, uint64(weight)>>63
	if im.columns == nil {
		for i, u := range units[:len(cells)] {
			top, _ := bits.Mul64(4*w, uint64(u)^mask+carry)
			cells[i] += int64(top - 2*w)
		}
	} else {
		for i, column := range im.columns[:len(units)] {
			top, _ := bits.Mul64(4*w, uint64(units[i])^mask+carry)
			cells[column] += int64(top - 2*w)
		}
	}
	return 2*int64(len(units)) + 1
}

// makeRoom chooses a scale that holds what the sum has, and 2^need more.
func (s *fixedSum) makeRoom(need int) {
	if s.size == 0 {
		s.scale = need
		return
	}
	k := int64(max(need-s.scale, bitLength(s.size)-fractionBits) + 1)
	if k <= 0 {
		return
	}
	cells := s.cells[min(s.from, s.to):s.to]
	for i, c := range cells {
		cells[i] = down(c, k)
	}
	errors := int64(len(cells)) + 2
	s.constant, s.slack = down(s.constant, k), down(s.slack, k)+errors
	s.size, s.scale = down(s.size, k)+2*errors, s.scale+int(k)
}

// take scales the cells up, exactly, to fill a row, which is sparse if few aren't 0.
func (s *fixedSum) take() row {
	total := row{offset: s.offset.add(fractions(s.constant-s.slack, s.constant+s.slack, s.scale)), first: s.from}
	var size int64
	cells, count := s.cells[min(s.from, s.to):s.to], 0
	for i := nonzero(cells, 0); i < len(cells); i = nonzero(cells, i+1) {
		size, count = size+abs(cells[i]), count+1
	}
	switch up := fractionBits - bitLength(size); {
	case up < 0:
		s.makeRoom(s.scale)
		return s.take()
	case s.scale > maxExponent:
		total.offset = unknown
	case s.scale < -maxExponent:
		total.offset = total.offset.add(fractions(-size, size, s.scale))
	case count > 0 && total.offset.known():
		v := &vector{width: int32(len(cells)), size: size << up}
		if total.vector, total.scale = v, int32(s.scale-up); 3*count >= len(cells) {
			v.units = make([]int64, len(cells))
			for i, c := range cells {
				v.units[i] = c << up
			}
		} else {
			v.units, v.columns = make([]int64, 0, count), make([]int32, 0, count)
			for i := nonzero(cells, 0); i < len(cells); i = nonzero(cells, i+1) {
				v.units, v.columns = append(v.units, cells[i]<<up), append(v.columns, int32(i))
			}
		}
	}
	clear(cells)
	s.from, s.to, s.constant, s.slack, s.size, s.offset = math.MaxInt32, 0, 0, 0, 0, span{}
	return total
}
