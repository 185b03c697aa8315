package bounds

import (
	"math"

	"proofmap/internal/kernel"
	"proofmap/nn"
)

// A product of two values lies between two planes through the centres p and q of
// their ranges, halfway between McCormick's:
//
//	ab = q·a + p·b − pq + (a − p)(b − q)
//
// The last term is within the product of the radii, and isn't negative if a is b.
// A sum of products has one residual: the sum of those terms, less a mid.
//
// An operand is a neuron whose mid and radius are those of its range.

// summands returns the products of a layer's symbol i, if it has any.
func (l *layer) summands(i int) []nn.Pair {
	depth := len(l.pairs) / l.count
	return l.pairs[i*depth:][:depth]
}

// relaxProducts gives each sum its band, and lists those that have a residual.
// It centres the operands, whose elements the pairs name.
func (b *Bounder) relaxProducts(operands []neuron, pairs []nn.Pair, priors []neuron) []neuron {
	for i := range operands {
		operands[i].mid, operands[i].radius = operands[i].Ball()
	}
	b.sums, b.kept = resize(b.sums, len(priors)), b.kept[:0]
	depth := len(pairs) / max(1, len(priors))
	for i := range b.sums {
		var mixed, squares float64
		for _, pair := range pairs[i*depth:][:depth] {
			if reach := operands[pair.A].radius * operands[pair.B].radius; pair.A == pair.B {
				squares += reach
			} else {
				mixed += reach
			}
		}
		radius := checked((mixed+squares/2)*(1+2*gamma(depth)) + tiny)
		b.sums[i] = neuron{band: band{mid: squares / 2, radius: radius}, index: priors[i].index}
		b.kept = append(b.kept, int32(i))
	}
	return b.sums
}

// A multiplication is the operands and sums of one layer, with their priors.
type multiplication struct {
	rows                table // of the operands; they are whole
	operands, oldPivots []neuron
	sums, oldSums       []neuron
	pairs               []nn.Pair
}

// rebaseProducts is [Bounder.rebase] for sums of products, and writes their rows
// to out. With p₀, q₀ and mid₀ from the priors, what each passes on is
//
//	Σ ((q − q₀)·a + (p − p₀)·b + p₀q₀ − pq) + (mid − mid₀) + residual.
func (b *Bounder) rebaseProducts(out kernel.Mat, m multiplication, errs []float64, g float64) (largest float64) {
	depth, terms := len(m.pairs)/max(1, len(m.sums)), &b.backward.terms
	g += gamma(2 * depth)
	b.factors = resize(b.factors, 2*depth)
	for i := range m.sums {
		sum := &m.sums[i]
		shift, size, err := sum.mid-m.oldSums[i].mid, sum.mid+m.oldSums[i].mid+sum.radius, 0.0
		terms.Reset()
		for k, pair := range m.pairs[i*depth:][:depth] {
			first, second := &m.operands[pair.A], &m.operands[pair.B]
			p0, q0 := m.oldPivots[pair.A].mid, m.oldPivots[pair.B].mid
			b.factors[2*k], b.factors[2*k+1] = second.mid-q0, first.mid-p0
			terms.Add(int32(2*k), pair.A)
			terms.Add(int32(2*k+1), pair.B)
			shift += p0*q0 - first.mid*second.mid
			j, k := math.Abs(second.mid-q0), math.Abs(first.mid-p0)
			size += j*first.size + k*second.size + math.Abs(p0*q0) + math.Abs(first.mid*second.mid)
			err += j*first.err + k*second.err
		}
		row := out.From(i, 0)
		kernel.IndirectProduct(row, kernel.Mat{Data: b.factors}, m.rows.Mat, terms, 1, m.rows.head, kernel.Overwrite)
		row.Data[0] += shift
		sum.size = checked(size * (1 + g))
		errs[i], largest = err*(1+g)+g*sum.size+tiny, larger(sum.size, largest)
	}
	return largest
}

// keepProducts makes a layer of the kept sums, with the rows of their operands.
func (b *Bounder) keepProducts(f *Form, s *stage, m multiplication) {
	if len(b.kept) == 0 {
		return
	}
	depth, firstPair := len(m.pairs)/len(m.sums), len(f.pairs)
	b.places = resize(b.places, len(m.operands)) // one more than each one's row
	clear(b.places)
	used := b.used[:0]
	for _, i := range b.kept {
		for _, pair := range m.pairs[int(i)*depth:][:depth] {
			b.places[pair.A], b.places[pair.B] = 1, 1
		}
	}
	// In order, so that rows which are already in the form move only up.
	for i, wanted := range b.places {
		if wanted != 0 {
			used = append(used, int32(i))
			b.places[i] = int32(len(used))
		}
	}
	b.used = used
	f.addOperands(s, m.rows, used, m.operands)
	for _, i := range b.kept {
		for _, pair := range m.pairs[int(i)*depth:][:depth] {
			f.pairs = append(f.pairs, nn.Pair{A: b.places[pair.A] - 1, B: b.places[pair.B] - 1})
		}
	}
	f.last().pairs = f.pairs[firstPair:]
	b.addSymbols(f, s, m.sums)
}
