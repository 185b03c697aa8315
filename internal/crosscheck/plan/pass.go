package plan

// A backward pass bounds a sum from below. It replaces each variable, from the last to the
// first, by its line on the side that its factor asks for. A ReLU that may have either sign
// has two lower lines, z and 0, and a share α of its factor goes to the first.

import (
	"math"
	"math/big"
	"slices"
	"sync"

	"proofmap/cells"
	"proofmap/internal/crosscheck/lemma"
)

// A use is a multiple of a line of a value that isn't folded.
type use struct {
	of     lemma.Var
	line   *line
	weight float64
	factor float64 // all that the variable had
}

// A pass has shown that its sum is at least Σ terms + constant.
type pass struct {
	terms    []term
	constant float64
	uses     []use // by falling variable
}

type scratch struct {
	factors, shares, point []float64
}

func newScratch(n int) scratch {
	return scratch{make([]float64, n), slices.Repeat([]float64{math.NaN()}, n), make([]float64, n)}
}

// roundoff allows for the errors of a pass in floats, relative to the size of its sums.
const roundoff = 0x1p-45

// backward goes down to a constant, or if it only folds, to the values that aren't folded.
// Its constant is −∞ or NaN if a value has no bounds.
func (r *region) backward(sum []term, onlyFolds bool) (p pass) {
	factors, top, size := r.scratch.factors, lemma.Var(-1), 0.0
	for _, t := range sum {
		factors[t.of], top = factors[t.of]+t.factor, max(top, t.of)
	}
	spread := func(weight float64, l *line) {
		for _, t := range l.terms {
			factors[t.of] += weight * t.factor
		}
		p.constant, size = p.constant+weight*l.constant, size+weight*l.size
	}
	for v := top; v >= 0; v-- {
		factor := factors[v]
		if factor == 0 {
			continue
		}
		x, side, weight := &r.values[v], lower, math.Abs(factor)
		if factors[v] = 0; factor < 0 {
			side = upper
		}
		if x.folded {
			spread(weight, x.lines[side])
			continue
		}
		if size += weight * x.size(); onlyFolds {
			p.terms = append(p.terms, term{v, r.short(factor)})
			p.constant -= math.Abs(factor-r.short(factor)) * x.size()
			continue
		}
		u := use{of: v, line: x.lines[side], factor: factor}
		if u.line != nil {
			u.weight = rounded(weight*r.share(v, side), r.bits, math.Floor)
			spread(u.weight, u.line)
		}
		p.constant, p.uses = p.constant+(weight-u.weight)*x.end(side), append(p.uses, u)
	}
	p.constant = rounded(p.constant-roundoff*size, r.bits+8, math.Floor)
	return p
}

func (r *region) hasChoice(v lemma.Var, side int) bool {
	return side == lower && r.Values[v].Kind == lemma.ReLU && r.values[v].lines[lower] != nil
}

// share returns α. At first it is whichever of 0 and 1 leaves the smaller area.
func (r *region) share(v lemma.Var, side int) float64 {
	if !r.hasChoice(v, side) {
		return 1
	} else if share := r.scratch.shares[v]; !math.IsNaN(share) {
		return share
	} else if z := r.values[r.Values[v].Args[0]].extent(); z.Hi > -z.Lo {
		return 1
	}
	return 0
}

// lowest bounds a sum by the best of some passes, and stops at a bound that is enough.
func (r *region) lowest(sum []term, steps int, enough float64) pass {
	p := r.backward(sum, false)
	best, stride := p, 0.5
	var moved []lemma.Var
	for ; steps > 0 && best.constant <= enough && finite(p.constant); steps-- {
		// The bound's slope in α is the neuron's argument at the point that reaches the bound.
		point, before := r.minimiser(p), len(moved)
		for _, u := range p.uses {
			if u.factor > 0 && r.hasChoice(u.of, lower) {
				r.scratch.shares[u.of] = min(max(r.share(u.of, lower)+math.Copysign(stride, point(r.Values[u.of].Args[0])), 0), 1)
				moved = append(moved, u.of)
			}
		}
		if len(moved) == before {
			break
		}
		if p, stride = r.backward(sum, false), stride*0.75; p.constant > best.constant {
			best = p
		}
	}
	for _, v := range moved {
		r.scratch.shares[v] = math.NaN()
	}
	return best
}

// minimiser returns the values at which each line that a pass has used is met.
func (r *region) minimiser(p pass) func(lemma.Var) float64 {
	point := r.scratch.point
	for i := range point {
		point[i] = math.NaN()
	}
	var at func(lemma.Var) float64
	along := func(l *line) float64 {
		total := l.constant
		for _, t := range l.terms {
			total += t.factor * at(t.of)
		}
		return total
	}
	at = func(v lemma.Var) float64 {
		if x := &r.values[v]; !math.IsNaN(point[v]) {
			return point[v]
		} else if point[v] = 0; x.folded {
			point[v] = along(x.lines[lower])
		} else if middle := x.end(lower)/2 - x.end(upper)/2; finite(middle) {
			point[v] = middle
		}
		if math.IsNaN(point[v]) {
			point[v] = 0
		}
		return point[v]
	}
	for _, u := range slices.Backward(p.uses) {
		side, share := lower, u.weight/math.Abs(u.factor)
		if u.factor < 0 {
			side = upper
		}
		total := (1 - share) * r.values[u.of].end(side)
		if share > 0 {
			total += share * along(u.line)
		}
		point[u.of] = sign(side) * total
	}
	return at
}

// maxGrowth is how many times longer folding may make a line.
const maxGrowth = 3

// fold writes a Linear value in terms of those that aren't folded, so that later
// questions, here and in smaller regions, needn't go through the stable neurons again.
func (r *region) fold(v lemma.Var) {
	x := &r.values[v]
	if !x.folded {
		x.folded, x.lines = true, r.equation(v)
	}
	if !slices.ContainsFunc(x.lines[lower].terms, func(t term) bool { return r.values[t.of].folded }) {
		return
	}
	lines := x.lines
	for side, old := range x.lines {
		p := r.backward(old.terms, true)
		if !finite(p.constant) || len(p.terms) > maxGrowth*len(old.terms) {
			return
		}
		l := r.newLine(rounded(p.constant+old.constant-roundoff*old.size, r.bits+8, math.Floor), p.terms...)
		l.prove = sync.OnceValue(func() *lemma.Fact { return r.combine(v, l.sum(v, side), []use{{v, old, 1, sign(side)}}) })
		lines[side] = l
	}
	x.lines = lines
}

// equation returns a Linear value's own lines. Their factors may be rounded, but not their fact.
func (r *region) equation(v lemma.Var) (lines [2]*line) {
	form := &r.Values[v].Equation
	lead := new(big.Float).SetInt(form.Factors[0])
	quotient := func(n *big.Int) float64 {
		x, _ := new(big.Float).SetPrec(53).Quo(new(big.Float).SetInt(n), lead).Float64()
		return x
	}
	var terms [2][]term
	for i, of := range form.Vars[1:] {
		factor := quotient(form.Factors[i+1])
		terms[lower], terms[upper] = append(terms[lower], term{of, -factor}), append(terms[upper], term{of, factor})
	}
	for side := range lines {
		lines[side] = r.newLine(-sign(side)*quotient(form.ExpValue), terms[side]...)
		lines[side].prove = func() *lemma.Fact { return r.Definition(v) }
	}
	return lines
}

// findEnd bounds a folded value on one side. It stops once the sign is known, unless a
// curve needs the range.
func (r *region) findEnd(v lemma.Var, side, steps int) {
	x, enough := &r.values[v], math.Inf(1)
	if steps > curveSteps {
		if enough = 0; x.end(1-side) > 0 {
			steps = 0
		}
	}
	if p := r.lowest([]term{{v, sign(side)}}, steps, enough); finite(p.constant) {
		end := r.newLine(p.constant)
		end.prove = sync.OnceValue(func() *lemma.Fact { return r.combine(v, end.sum(v, side), p.uses) })
		x.narrow(side, end)
	}
	if end := r.plainEnd(v, side); end != nil && end.constant > x.end(side) {
		x.ends[side] = end
	}
}

// maxPlainTerms keeps the question of a plain end easy.
const maxPlainTerms = 16

// plainEnd bounds a short sum by its terms' ends, exactly. That keeps ties, such as that a
// sum of squares isn't negative.
func (r *region) plainEnd(v lemma.Var, side int) *line {
	form := &r.Values[v].Equation
	if r.Values[v].Kind != lemma.Linear || len(form.Vars) > maxPlainTerms {
		return nil
	}
	total := new(big.Rat).SetInt(form.ExpValue) // the equation less its first term, at its highest for the side
	if side == upper {
		total.Neg(total)
	}
	var ends []*line
	for i, of := range form.Vars[1:] {
		factor := form.Factors[i+1]
		if factor.Sign() == 0 {
			continue
		}
		end := r.values[of].ends[map[bool]int{true: upper, false: lower}[(factor.Sign() > 0) == (side == lower)]]
		if end == nil {
			return nil
		}
		product := new(big.Rat).SetInt(new(big.Int).Abs(factor))
		ends, total = append(ends, end), total.Sub(total, product.Mul(product, rational(end.constant)))
	}
	total.Quo(total.Neg(total), new(big.Rat).SetInt(form.Factors[0]))
	end := r.newLine(cells.Exactly(total).Range().Lo)
	if !finite(end.constant) {
		return nil
	}
	end.prove = sync.OnceValue(func() *lemma.Fact { return r.Deduce(v, r.given(v, ends...)(), end.form(v, side))[0] })
	return end
}
