package certificate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"proofmap/cells"
	"proofmap/certificate/kernel"
	"proofmap/query"
)

// The kernel's bounds differ a little from an engine's, so the driver halves a leaf
// that falls short. These limits make it give up on a forged proof within seconds.
const (
	quickSplits = 16 // for a leaf, before it starts afresh
	leafSplits  = 512
	exactSplits = 6
	maxHalvings = 64 // of one leaf, in a row

	proofSplits = 2048 // for a whole proof, and
	stepSplits  = 16   // for each of its steps

	// Products in rationals: about a minute's for a tie, and else a fraction of a second's.
	tieWork   = 1 << 25
	doubtWork = 1 << 16
)

var errShort = errors.New("the bounds fall short")

// RefuteExactly reports whether the leaf rule, in rationals, shows that no point
// of the box violates the query. If so, [Check] accepts a leaf on that box with
// those refutations. It is slow, and meant for ties that rounding can't settle.
func RefuteExactly(ctx context.Context, q *query.Query, box cells.Box, hints []Combination) bool {
	return kernel.Prove(query.Task{Query: q, Box: box}, func(whole *kernel.Region) (kernel.Theorem, error) {
		w, err := Checker{}.newWalk(ctx, q, Proof{{Refutations: hints}})
		if err != nil {
			return kernel.Theorem{}, err
		}
		r := &region{Region: whole, walk: w}
		r.owe(&w.Proof[0])
		theorem, _ := r.again(exactly(baseBits, tieWork)).close()
		return theorem, nil
	}) == nil
}

func exactly(bits, work int) method {
	return method{precise: true, intervals: true, bits: bits, work: &work}
}

// again returns the region bounded from the graph by another method. An engine that
// splits only inputs starts from the box alone, so then the known ranges are left out.
func (r *region) again(m method) *region {
	other := r.with(r.Region)
	if len(r.walk.pinned) == 0 && !r.method.unfolded {
		other.Region = r.Forget()
	}
	other.method = m
	other.bound()
	return other
}

// A search is the driver's own work on one leaf.
type search struct {
	splits   int // how many more it may make
	tied     bool
	pieces   []*region
	suspects []cells.Point // where it gave up
}

// closeLeaf closes a leaf by the cheapest means that works, and returns the pieces
// into which that cut it.
func closeLeaf(r *region) (kernel.Theorem, []*region, error) {
	if c := r.walk.comparer; c != nil {
		compared, _ := c.compare(r)
		if theorem, closed := compared.Theorem(); closed {
			return theorem, []*region{compared}, nil
		}
	}
	var s search
	exact := func() *region {
		if s.tied {
			return r.again(exactly(baseBits, tieWork))
		}
		return r.again(exactly(baseBits, doubtWork))
	}
	type means struct {
		region func() *region
		splits int
	}
	all := []means{
		{func() *region { return r }, quickSplits},
		{func() *region {
			return r.again(method{precise: true, backward: r.method.backward, sharp: r.method.sharp})
		}, quickSplits},
		{func() *region { return r.again(method{precise: true, backward: true, intervals: true}) }, leafSplits},
		{exact, exactSplits},
	}
	size := weights(r.walk.query)
	if size > maxHalvedWeights && len(freeInputs(r.Box())) > maxHalvedInputs {
		for i := range all {
			all[i].splits = 0
		}
	}
	if r.method.unfolded && size > maxFoldedWeights {
		all = []means{{all[0].region, 0}}
	} else if slices.ContainsFunc(r.pending, hasFraction) { // which only rationals can use
		all[0].splits, s.tied = 0, true
		all = slices.Insert(all, 1, means{exact, 0})
	}
	for _, m := range all {
		s = search{splits: m.splits, tied: s.tied}
		if theorem, ok := s.halve(m.region(), 0); ok {
			return theorem, s.pieces, nil
		} else if err := r.walk.ctx.Err(); err != nil {
			return theorem, nil, err
		}
		for _, point := range s.suspects {
			if violatedAt(r.walk.ctx, r.walk.query, point) {
				return kernel.Theorem{}, nil, fmt.Errorf("the claim is false at %s", describe(point))
			}
		}
	}
	return kernel.Theorem{}, nil, fmt.Errorf("%w near %s", errShort, describe(r.Box().Centre()))
}

const (
	// maxFoldedWeights is the largest network that the driver folds when a proof doesn't.
	maxFoldedWeights = 1 << 20
	// Halving one of many inputs gains next to nothing, so it is tried only where it is cheap.
	maxHalvedInputs  = 32
	maxHalvedWeights = 1 << 14
)

func weights(q *query.Query) (total int) {
	for i := range q.Graph.Nodes {
		total += q.Graph.Nodes[i].Work()
	}
	return total
}

func hasFraction(c *Combination) bool {
	return slices.ContainsFunc(c.Atoms, func(a AtomWeight) bool { return a.Exact != nil }) ||
		slices.ContainsFunc(c.Cuts, func(cut Cut) bool { return cut.Argument.Exact != nil || cut.Output.Exact != nil })
}

func describe(point cells.Point) string {
	const shown = 8
	var values []string
	for _, x := range point[:min(len(point), shown)] {
		values = append(values, x.FloatString(6))
	}
	if len(point) > shown {
		values = append(values, "…")
	}
	return "(" + strings.Join(values, ", ") + ")"
}

// halve closes a bounded region, or else its two halves.
func (s *search) halve(r *region, depth int) (kernel.Theorem, bool) {
	theorem, closed := r.close()
	if closed {
		s.pieces = append(s.pieces, r)
		return theorem, true
	}
	s.tied = s.tied || r.tied
	input, corners := r.blame(depth)
	violated := r.Truth(r.walk.query.Violation.Root()) == query.True
	if s.splits--; input < 0 || s.splits < 0 || depth == maxHalvings || violated || r.walk.splits.Add(-1) < 0 || r.walk.ctx.Err() != nil {
		s.suspects = append([]cells.Point{r.Box().Centre()}, corners...)
		return theorem, false
	}
	split, halves := r.splitInput(input, r.Box()[input].Middle())
	theorems, order := make([]kernel.Theorem, 2), [2]int{0, 1}
	if len(corners) > 0 && corners[0][input] == r.Box()[input].Hi { // the likelier violation first
		order = [2]int{1, 0}
	}
	for _, side := range order {
		halves[side].rebound()
		if theorems[side], closed = s.halve(halves[side], depth+1); !closed {
			return theorem, false
		}
	}
	theorem, err := split.Join(theorems...)
	return theorem, err == nil
}
