package reluplex

import (
	"math"

	"proofmap/internal/kernel"
)

// A tightener bounds neurons' arguments from their rows, exactly as the
// certificate's checker does, so that a proof need not list any range.
//
// A row is first bounded with every symbol free in its range. If that leaves its
// sign open, the symbols are eliminated from the last level to the first: c·e is
// at least c·gap when c < 0, and at least c·(α − slope)·b otherwise, for any α
// in [0, 1], since relu(b) ≥ α·b.
type tightener struct {
	backward bool
	neurons  []pair
	open     []int
	memory   arena
}

// defaultLean is the α of the checker, the one that cuts off less area. The odd
// ratio keeps a symmetric range off the tie.
func (p *pair) defaultLean() float64 { return step(p.hi > -p.lo*(1+0x1p-7)) }

// tighten narrows the ranges of neurons, whose arguments are args.
func (t *tightener) tighten(s *system, args forms, neurons []pair) {
	t.open = t.open[:0]
	for i := range neurons {
		p, span := &neurons[i], s.span(args, i)
		if p.narrow(span.Lo, span.Hi); p.lo < 0 && p.hi > 0 {
			t.open = append(t.open, i)
		}
	}
	if !t.backward || len(s.pairs) == 0 || len(t.open) == 0 {
		return
	}
	t.memory.reset()
	sums := t.memory.forms(2*len(t.open), args.width)
	for k, i := range t.open {
		sums.set(2*k, 1, args, i)
		sums.set(2*k+1, -1, args, i)
	}
	for l := len(s.levels) - 1; l >= 0; l-- {
		t.eliminate(s, sums, s.levels[l])
	}
	for k, i := range t.open {
		neurons[i].narrow(s.least(sums.row(2*k), sums.errors[2*k]), -s.least(sums.row(2*k+1), sums.errors[2*k+1]))
	}
}

// narrow intersects the range with another, whose ends may be NaN.
func (p *pair) narrow(lo, hi float64) {
	if lo > p.lo {
		p.lo = lo
	}
	if hi < p.hi {
		p.hi = hi
	}
}

// eliminate bounds from below the terms of one level's symbols in each sum.
func (t *tightener) eliminate(s *system, sums forms, l level) {
	count := l.len()
	weights, turns, gaps := t.memory.forms(sums.len(), count), t.memory.floats(count), t.memory.floats(count)
	for j := range count {
		p := &s.pairs[l.first+j]
		turns[j], gaps[j] = p.defaultLean()-p.slope, p.gap
	}
	for i := range sums.errors {
		row, passed := sums.row(i), weights.row(i)
		chords, err := 0.0, 0.0
		for j, c := range row[l.width:][:count] {
			positive := (c + math.Abs(c)) / 2
			passed[j] = positive * turns[j]
			chords += (c - positive) * gaps[j]
			err += math.Abs(passed[j]) * l.errors[j]
		}
		row[0] += chords
		sums.errors[i] += err
	}
	kernel.Product(sums.Mat, weights.Mat, l.Mat, sums.len(), l.width, count, kernel.Accumulate)
}

// least returns a lower bound of a sum whose pairs have been eliminated. Its
// terms are at most err/γ in size, so it can't have overflowed while err is small.
func (s *system) least(sum []float64, err float64) float64 {
	inputs := sum[:s.column(0)]
	bound := dot(inputs, s.middle) - absDot(inputs, s.radius) - err*(1+s.gamma) - tiny
	if err < huge && bound < math.Inf(1) {
		return bound
	}
	return math.Inf(-1)
}
