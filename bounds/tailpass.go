package bounds

import (
	"math"
	"sync"

	"proofmap/internal/kernel"
	"proofmap/internal/sparse"
)

// These are the parts of a backward pass that read tails.

// addTails is product for the tails of a layer, which have at most so many entries.
func (b *Bounder) addTails(rows, factors kernel.Mat, tails []tail, count, entries int) {
	b.share(count, count*entries, func(from, to int) {
		for j := range tails { // each is read once for all the rows
			for i := from; i < to; i++ {
				if factor := factors.Data[i*factors.Stride+j]; factor != 0 {
					tails[j].addTo(rows.From(i, 0).Data, factor)
				}
			}
		}
	})
}

// A tailPass is one core's memory for passes through the local layers.
type tailPass struct {
	sum     tailSum
	terms   sparse.Terms
	factors []float64
}

var tailPasses = sync.Pool{New: func() any { return new(tailPass) }}

// run takes a multiple of a tail back through the local layers, and adds what that
// leaves of the earlier symbols to a head. It returns the local symbols' reach.
func (p *tailPass) run(f *Form, t *tail, sign float64, head kernel.Mat) (reach float64) {
	p.terms.Reset()
	factors := p.factors[:0]
	p.sum.add(t, sign)
	p.sum.takeDownward(func(symbol int, c float64) {
		if reach += math.Abs(c) * f.padded[symbol]; c > 0 && f.gains[symbol] != 0 {
			p.terms.Add(int32(len(factors)), int32(symbol-f.head))
			factors = append(factors, c*f.gains[symbol])
			p.sum.add(&f.tails[symbol-f.head], c*f.gains[symbol])
		}
	})
	if p.factors = factors; len(factors) > 0 {
		kernel.IndirectProduct(head, kernel.Mat{Data: factors}, f.localHeads(), &p.terms, 1, f.head, kernel.Accumulate)
	}
	return reach
}

// passTailsBack runs some tails and then their negatives into the heads of rows, and leaves
// their reaches in the spreads.
func (b *Bounder) passTailsBack(f *Form, tails []tail, batch []int32, rows table) {
	count := len(batch)
	b.share(count, count*f.listed, func(from, to int) {
		p := tailPasses.Get().(*tailPass)
		defer tailPasses.Put(p)
		p.sum.widen(len(f.neurons))
		for k := from; k < to; k++ {
			b.spreads[k] = p.run(f, &tails[batch[k]], 1, rows.From(k, 0))
			b.spreads[count+k] = p.run(f, &tails[batch[k]], -1, rows.From(count+k, 0))
		}
	})
}
