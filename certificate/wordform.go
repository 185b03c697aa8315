package certificate

import (
	"context"
	"math"
	"math/bits"
)

// A wordForm is a form in fixed point: its coefficients and its slack count
// units of 2^scale, and their sizes add up to at most 2^62.
type wordForm struct {
	symbols []symbol
	units   []int64
	spare   int64 // the slack
	scale   int64
	dense   int // the first symbols are 0, 1, 2 and so on, up to here
}

func (f *wordForm) Len() int { return len(f.symbols) }

// At is exact, because no coefficient is past 2^61.
func (f *wordForm) At(i int) (symbol, word) { return f.symbols[i], floorWord(f.units[i], f.scale) }

func (f *wordForm) Slack() word { return floorWord(-f.spare, f.scale).neg() }

func (f *wordForm) Prefix(n int) form[word] {
	return &wordForm{f.symbols[:n], f.units[:n], f.spare, f.scale, min(f.dense, n)}
}

func (f *wordForm) Bounds() span[word] {
	centre, radius, units := int64(0), f.spare, f.units
	if len(units) > 0 && f.symbols[0] == unity {
		centre, units = units[0], units[1:]
	}
	for _, u := range units {
		radius += max(u, -u)
	}
	return span[word]{floorWord(centre-radius, f.scale), floorWord(-centre-radius, f.scale).neg()}
}

// A wide is a signed integer of 128 bits.
type wide struct {
	lo uint64
	hi int64
}

func (w *wide) addProduct(a, b int64) {
	hi, lo := product(a, b)
	lo, carry := bits.Add64(w.lo, lo, 0)
	sum, _ := bits.Add64(uint64(w.hi), uint64(hi), carry)
	w.lo, w.hi = lo, int64(sum)
}

// over returns w/2^n rounded down, which must fit.
func (w *wide) over(n int) int64 {
	if n >= 64 {
		return w.hi >> (n - 64)
	}
	return w.hi<<(64-n) | int64(w.lo>>n)
}

// blockSize is how many symbols share a mark, so that a sparse sum needn't
// look at them all.
const blockSize = 4

// words is the field of words.
type words struct {
	ctx     context.Context
	units   []*wordForm
	sums    []wide // by symbol, and 0 between calls
	touched []bool // by block
	used    []symbol
}

func newWords(ctx context.Context) *algebra[word] { return newAlgebra[word](&words{ctx: ctx}) }

func (w *words) Unit(s symbol) form[word] {
	for int(s) >= len(w.units) {
		w.units = append(w.units, &wordForm{[]symbol{symbol(len(w.units))}, []int64{1 << wordBits}, 0, -wordBits, 0})
	}
	return w.units[s]
}

// Combine brings the weights to one scale, and adds their products with the
// coefficients exactly. The scale leaves room for the sizes of all the products
// to add up to under 2^126. Scaling moves a weight by under 1, and so its term
// by under 2^62, which goes into the slack.
func (w *words) Combine(terms []term[word], slack word) form[word] {
	if err := w.ctx.Err(); err != nil {
		panic(halt{err})
	}
	top, blocks, dense, count := int64(math.MinInt64), 0, 0, 0
	for _, t := range terms {
		if f := t.form.(*wordForm); t.weight.m != 0 && (len(f.units) > 0 || f.spare > 0) {
			terms[count], count = t, count+1
			top, dense = max(top, t.weight.e+f.scale), max(dense, f.dense)
			if len(f.units) > 0 {
				blocks = max(blocks, int(f.symbols[len(f.units)-1])/blockSize+1)
			}
		}
	}
	if slack.m != 0 {
		top = max(top, slack.e-wordBits)
	} else if count == 0 {
		return &wordForm{}
	}
	top += int64(max(bits.Len(uint(count+1))-3, 0))
	if blocks > len(w.touched) {
		w.touched, w.sums = make([]bool, 2*blocks), make([]wide, 2*blocks*blockSize)
	}

	var spare wide
	spare.addProduct(int64(count), 1<<62)
	if slack.m != 0 {
		spare.addProduct(slack.m>>uint64(top-slack.e+wordBits)+1, 1<<wordBits)
	}
	for _, t := range terms[:count] {
		f := t.form.(*wordForm)
		weight := t.weight.m >> uint64(top-t.weight.e-f.scale)
		spare.addProduct(max(weight, -weight), f.spare)
		accumulate(w.sums, weight, f.units[:f.dense])
		for i := f.dense; i < len(f.units); i++ {
			s := uint32(f.symbols[i])
			w.sums[s].addProduct(weight, f.units[i])
			w.touched[s/blockSize] = true
		}
	}
	for block := range (dense + blockSize - 1) / blockSize {
		w.touched[block] = true
	}
	return w.collect(blocks, spare, top)
}

// accumulate is the innermost loop. On its own it keeps its values in registers.
//
//go:noinline
func accumulate(sums []wide, weight int64, units []int64) {
	sums = sums[:len(units)]
	for i, u := range units {
		sums[i].addProduct(weight, u)
	}
}

// collect cuts the sums to 61 bits in all, at the cost of a unit of slack each.
func (w *words) collect(blocks int, spare wide, scale int64) *wordForm {
	used, size := w.used[:0], spare.hi+1
	for block, touched := range w.touched[:blocks] {
		if !touched {
			continue
		}
		w.touched[block] = false
		for s := block * blockSize; s < (block+1)*blockSize; s++ {
			if sum := w.sums[s]; sum != (wide{}) {
				used = append(used, symbol(s))
				size += max(sum.hi, -sum.hi) + 1
			}
		}
	}
	w.used = used
	cut := 64 + bits.Len64(uint64(size)) - wordBits
	f := &wordForm{
		symbols: append([]symbol(nil), used...), units: make([]int64, len(used)),
		spare: spare.over(cut) + 1 + int64(len(used)), scale: scale + int64(cut),
	}
	for i, s := range used {
		if f.units[i], w.sums[s] = w.sums[s].over(cut), (wide{}); int(s) == i {
			f.dense++
		}
	}
	limitScale(f.scale) // only now, so that a halt leaves the sums cleared
	return f
}
