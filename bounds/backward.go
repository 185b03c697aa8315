package bounds

import (
	"math"
	"slices"

	"proofmap/internal/kernel"
	"proofmap/internal/sparse"
	"proofmap/nn/curve"
	"proofmap/query"
)

// A zonotope puts the same slope above and below a ReLU. But for any a in
// [0, 1], relu(t) ≥ a·t, so the residual is at least (a − slope)·t − radius. A
// backward pass, from the last layer to the first, puts that in the place of
// each residual with a positive coefficient c, and so adds c·(a − slope) times
// t's row. We call a − slope the gain.
//
// A gain is at most 1 in size, so the row's error and its share of the sums'
// rounding cost at most |c| times its noise. That is the padding of its radius.

// A Term is an atom's signed value, times a weight that is at least 0.
type Term struct {
	Atom   query.PartID
	Weight float64
}

// A Bound is the result of a backward pass. With exact arithmetic and exact
// neurons, the least value would lie between Lower and Lower + 2·Error + Slack.
type Bound struct {
	Lower float64
	Error float64 // the part lost to rounding and to residuals without a symbol
	Slack float64 // the part lost to bands, twice over
	Noise float64 // the part lost to those of the networks' rounding errors that have symbols
	Swing float64 // how far the inputs move the bounding plane from its centre
}

type backwardState struct {
	coefficients []float64 // of the last pass, by symbol
	gains        []float64 // of the last pass, by symbol
	cuts         []float64 // likewise, or nil
	rows         []float64
	factors      []float64
	reaches      [3]float64
	terms        sparse.Terms
	point        []float64 // by symbol
	arguments    []float64 // by symbol
}

// noise bounds the error of a row, with that of adding it to other rows and of
// summing the result.
func (b *Bounder) noise(n *neuron) float64 { return n.err + 3*b.program.gamma*n.size }

// passBack runs count rows of coefficients back through the layers whose symbols their heads hold.
func (b *Bounder) passBack(f *Form, gains []float64, rows table, count int) {
	for k := range slices.Backward(f.layers) {
		if l := &f.layers[k]; l.stage.curve == curve.ReLU && l.first < rows.head {
			b.backward.factors = resize(b.backward.factors, count*stride(l.count))
			factors := kernel.Mat{Data: b.backward.factors, Stride: stride(l.count)}
			kernel.ScalePositive(factors, rows.From(0, l.first), gains[l.first:][:l.count], count)
			arguments := f.rows(l)
			b.product(rows.Mat, factors, arguments.Mat, count, l.head, l.count)
			if arguments.tails != nil {
				b.addTails(rows.Mat, factors, arguments.tails[:l.count], count, f.listed)
			}
		}
	}
}

// narrowBatch is how many neurons share one backward pass. It bounds the memory.
const narrowBatch = 48

// narrow bounds each unstable ReLU's argument, whose row is in y, and its
// negation by a backward pass. In a deep network that takes ten times fewer boxes.
func (b *Bounder) narrow(f *Form, s *stage, y table, neurons []neuron) {
	if s.curve != curve.ReLU || !f.narrowed || f.unstable == 0 {
		return
	}
	state, width := &b.backward, y.head
	state.rows = resize(state.rows, 2*min(narrowBatch, len(neurons))*stride(width))
	rows := table{Mat: kernel.Mat{Data: state.rows, Stride: stride(width)}, head: width}
	for next := 0; next < len(neurons) && !b.stopped(int(2*narrowBatch*s.density*float64(f.Entries()))); {
		batch := b.kept[:0]
		for ; next < len(neurons) && len(batch) < narrowBatch; next++ {
			if n := &neurons[next]; n.Lo < 0 && n.Hi > 0 {
				copy(rows.From(len(batch), 0).Data[:width], y.From(next, 0).Data)
				batch = append(batch, int32(next))
			}
		}
		count := len(batch)
		if b.kept = batch; count == 0 {
			return
		}
		kernel.ScaleRows(rows.From(count, 0), rows.Mat, minusOnes[:count], zeros[:], width)
		b.spreads = resize(b.spreads, 2*count)
		clear(b.spreads)
		if y.tails != nil {
			b.passTailsBack(f, y.tails, batch, rows)
		}
		b.passBack(f, f.gains, rows, 2*count)
		rows.addAbsDots(b.spreads, f.padded)
		for k, i := range batch {
			n := &neurons[i]
			n.Lo = larger(b.least(rows.Data[k*rows.Stride], b.spreads[k], b.noise(n)), n.Lo)
			n.Hi = -larger(b.least(rows.Data[(count+k)*rows.Stride], b.spreads[count+k], b.noise(n)), -n.Hi)
		}
	}
}

var (
	minusOnes = filled(narrowBatch, -1)
	zeros     [narrowBatch]float64
)

// least ends a pass: it is the constant, less the symbols' reach and the noise of
// the rows that the pass began with. Those two were rounded as they were summed.
func (b *Bounder) least(constant, reach, noise float64) float64 {
	return constant - (reach+noise)*(1+b.program.gamma) - tiny
}

// Lower bounds a sum of terms over a form's box, with the default slopes. The
// bounder remembers the pass, for the methods that look into it.
func (b *Bounder) Lower(f *Form, sum []Term) Bound {
	b.backward.gains, b.backward.cuts = append(b.backward.gains[:0], f.gains...), nil
	return b.pass(f, sum)
}

func (b *Bounder) pass(f *Form, sum []Term) Bound {
	state, atoms := &b.backward, f.last()
	state.coefficients, state.factors = resize(state.coefficients, atoms.first), resize(state.factors, len(sum))
	c := kernel.Mat{Data: state.coefficients}
	var noise, level float64
	state.terms.Reset()
	for k, t := range sum {
		row := b.program.rows[t.Atom]
		if noise += t.Weight * b.noise(&atoms.operands[row]); !b.defined(f, t.Atom) {
			noise = math.NaN()
		}
		state.factors[k], level = t.Weight, level+t.Weight*b.levelOf(t.Atom)
		state.terms.Add(int32(k), row)
	}
	noise = checked(noise + b.program.gamma*math.Abs(level))
	kernel.IndirectProduct(c, kernel.Mat{Data: state.factors}, f.rows(atoms).Mat, &state.terms, 1, atoms.first, kernel.Overwrite)
	if state.cuts != nil {
		highest, more := b.addCuts(f, c)
		level, noise = level+highest, checked(noise+more)
	}
	b.passBack(f, state.gains, table{Mat: c, head: atoms.first}, 1)
	state.reaches = [3]float64{}
	reaches, split := state.reaches[:], 1+f.inputs
	kernel.AddAbsDots(reaches[:1], c, f.radii[:split])
	kernel.AddAbsDots(reaches[1:2], c.From(0, split), f.radii[split:atoms.first])
	kernel.AddAbsDots(reaches[2:], c, f.padded[:atoms.first])
	swing, slack, reach := reaches[0], reaches[1], reaches[2]
	var rounding float64
	if b.program.Noisy() {
		rounding = f.noiseReach(c.Data)
	}
	return Bound{
		Lower: b.least(c.Data[0]-level, reach, noise),
		Error: math.Abs(reach-swing-slack) + noise + b.program.gamma*reach + tiny, Slack: 2 * max(slack-rounding, 0), Noise: rounding, Swing: swing,
	}
}

// Plane writes how far each input moves the last pass's bounding plane, from
// the centre of its range to the top.
func (b *Bounder) Plane(f *Form, swings []float64) {
	clear(swings)
	for i := 1; i <= f.inputs; i++ {
		swings[f.neurons[i].index] = b.backward.coefficients[i] * f.radii[i]
	}
}
