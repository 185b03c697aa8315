package reluplex

import (
	"math"
	"slices"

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
	centres, radii := s.spans(args, args.width)
	for i := range neurons {
		p, reach := &neurons[i], radii[i]+args.errors[i]
		if p.narrow(centres[i]-reach, centres[i]+reach); p.lo < 0 && p.hi > 0 {
			t.open = append(t.open, i)
		}
	}
	if !t.backward || len(s.pairs) == 0 || len(t.open) == 0 {
		return
	}
	t.memory.reset()
	count := len(t.open)
	sums, positive := t.memory.forms(2*count, args.width), t.memory.forms(2*count, args.width)
	for k, i := range t.open {
		sums.set(k, 1, args, i)
	}
	negated := sums.slice(count, count, sums.width)
	signs, zeros := s.work(count)
	for k := range signs {
		signs[k], negated.errors[k] = -1, sums.errors[k]
	}
	kernel.ScaleRows(negated.Mat, sums.Mat, signs, zeros, sums.width)
	for l := range slices.Backward(s.levels) {
		s.eliminate(sums, positive, &s.levels[l])
	}
	least := s.least(sums)
	for k, i := range t.open {
		neurons[i].narrow(least[k], -least[count+k])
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

// eliminate bounds from below the terms of one level's symbols in each sum: c·e
// is at least c·gap + max(c, 0)·floor. Positive is room for the max.
func (s *system) eliminate(sums, positive forms, l *level) {
	if l.floors.len() == 0 {
		s.makeFloors(l)
	}
	end := (sums.len()-1)*sums.Stride + l.width + l.len()
	kernel.ReLU(positive.Data[l.width:end], sums.Data[l.width:end])
	chords, _ := s.work(sums.len())
	kernel.AddDots(chords, sums.From(0, l.width), s.magnitude[l.width:][:l.len()])
	for i, chord := range chords {
		sums.row(i)[0] += chord
	}
	weights := positive.From(0, l.width)
	kernel.AddAbsDots(sums.errors, weights, l.floors.errors)
	kernel.Product(sums.Mat, weights, l.floors.Mat, sums.len(), l.width, l.len(), kernel.Accumulate)
}

// makeFloors writes (α − slope)·b − gap for each pair of a level.
func (s *system) makeFloors(l *level) {
	l.floors = s.memory.forms(l.len(), l.width)
	turns, shifts := s.work(l.len())
	for i := range turns {
		p := &s.pairs[l.first+i]
		turns[i], shifts[i] = p.defaultLean()-p.slope, -p.gap
		l.floors.errors[i] = (math.Abs(turns[i])*l.errors[i] + s.gamma*p.gap) * (1 + s.gamma)
	}
	kernel.ScaleRows(l.floors.Mat, l.Mat, turns, shifts, l.width)
}

// least returns a lower bound of each sum, whose pairs have been eliminated. Its
// terms are at most error/γ in size, so it can't have overflowed while that is small.
func (s *system) least(sums forms) []float64 {
	least, radii := s.spans(sums, s.column(0))
	for i, err := range sums.errors {
		if least[i] -= radii[i] + err*(1+s.gamma) + tiny; !(err < huge && least[i] < math.Inf(1)) {
			least[i] = math.Inf(-1)
		}
	}
	return least
}
