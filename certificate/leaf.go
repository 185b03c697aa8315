package certificate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/query"
)

// The checker's bounds differ a little from an engine's, so it may halve a leaf
// that falls short: this many times in all, and to this depth.
const (
	wordSplits     = 512
	rationalSplits = 6
	extraDepth     = 64
)

// RefuteExactly reports whether the leaf rule, in rationals, shows that no point
// of the box violates the query. If so, [Check] accepts a leaf on that box with
// those refutations. It is slow, and meant for ties that rounding can't settle.
func RefuteExactly(ctx context.Context, q *query.Query, box cells.Box, hints []Combination) bool {
	proof := Proof{{Refutations: hints}}
	return attempt(func() error {
		outline, err := newOutline(q, proof)
		if err != nil {
			return err
		}
		r := start(newRationals(ctx, basePrecision), q, box)
		r.pinned = outline.pinned
		r.owe(&proof[0])
		if !r.visitGraph(nil, nil).closes() {
			return errShort
		}
		return nil
	}) == nil
}

var errShort = errors.New("the bounds fall short")

func (r *region[N]) owe(step *Step) {
	r.hints = slices.Clip(r.hints)
	for i := range step.Refutations {
		c := &step.Refutations[i]
		r.hints, r.pending = append(r.hints, c), append(r.pending, c)
	}
}

// closeLeaf closes a leaf by the cheapest means that works, and returns the
// closed regions that cover it.
func closeLeaf(ctx context.Context, r *region[word]) ([]piece, error) {
	if r.closes() {
		return []piece{r}, nil
	}
	// An engine that splits only inputs has started afresh from the box alone,
	// and tighter ranges would give other chords than it had.
	var known map[nn.Element]cells.Interval
	fractions := slices.ContainsFunc(r.pending, hasExactWeight)
	if len(r.pinned) > 0 || fractions {
		known = r.ranges(Phase{})
	}
	var s search
	fine := newWords(ctx)
	fine.hillBits = fineHills
	means := []func() error{
		func() error { return halve(&s, r.narrow(fine, r.box, Phase{}, r.backward), wordSplits) },
		func() error { // afresh, as an engine does now and then
			return halve(&s, inherit(fine, r, r.box, r.backward).visitGraph(wordConstants(r.query), known), wordSplits)
		},
		func() error {
			exact := inherit(newRationals(ctx, basePrecision), r, r.box, false)
			exact.mirror = false
			return halve(&s, exact.visitGraph(nil, known), rationalSplits)
		},
	}
	if fractions {
		slices.Reverse(means)
	}
	var err error
	for _, try := range means {
		s = search{suspects: []cells.Point{r.box.Centre()}}
		if err = attempt(try); err == nil {
			return s.pieces, nil
		} else if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for _, point := range s.suspects {
			if truthAt(r.query, point) == query.True {
				return nil, fmt.Errorf("the claim is false at %s", describe(point))
			}
		}
	}
	return nil, fmt.Errorf("%w near %s", err, describe(s.suspects[0]))
}

func hasExactWeight(c *Combination) bool {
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

// A search is the state of the checker's own splitting of one leaf.
type search struct {
	splits, depth int
	pieces        []piece
	suspects      []cells.Point // where it gave up
}

func halve[N number[N]](s *search, r *region[N], limit int) error {
	if r.closes() {
		s.pieces = append(s.pieces, r)
		return nil
	}
	input := r.blame(s.depth)
	if s.splits++; input < 0 || s.splits > limit || s.depth == extraDepth {
		s.suspects = r.suspects()
		return errShort
	}
	below, above := r.box.Split(input, r.box[input].Middle())
	halves := []*region[N]{r.narrow(r.algebra, below, Phase{}, false), r.narrow(r.algebra, above, Phase{}, false)}
	for _, h := range halves {
		if !h.closed && h.truth() == query.True {
			s.suspects = h.suspects()
			return errShort
		}
	}
	s.depth++
	for _, h := range halves {
		if err := halve(s, h, limit); err != nil {
			return err
		}
	}
	s.depth--
	return nil
}

// maxSuspects limits the points that are tried to explain a failure.
const maxSuspects = 4

// suspects returns the centre, and the corners that most favour the open atoms.
// A violation there ends a hopeless leaf early, and with a better message.
func (r *region[N]) suspects() []cells.Point {
	points := []cells.Point{r.box.Centre()}
	for id, live := range r.live() {
		if f := r.atoms[id]; live && f != nil && r.truths[id] == query.Open && len(points) < maxSuspects {
			corner := slices.Clone(points[0])
			for i := range f.Len() {
				if s, coefficient := f.At(i); s != unity && r.owner(s) == nil {
					if corner[s-1] = r.box[s-1].Lo; coefficient.sign() == r.parts[id].Relation.Sign() {
						corner[s-1] = r.box[s-1].Hi
					}
				}
			}
			points = append(points, corner)
		}
	}
	return points
}

// blame chooses the input to halve, or returns −1 if all are fixed. Each
// symbol's share of the open atoms passes back to the symbols of its argument.
// With nothing to go by, the inputs take turns.
func (r *region[N]) blame(turn int) int {
	shares := make([]N, 1+len(r.inputs)+len(r.owners))
	spread := func(f form[N], share N) {
		if width := f.Bounds().width(); share.sign() > 0 && width.sign() > 0 {
			share = r.Shorten(share.quo(width, down), down)
			for i := range f.Len() {
				s, coefficient := f.At(i)
				shares[s] = r.Shorten(shares[s].add(abs(coefficient).mul(share, down), down), down)
			}
		}
	}
	for id, live := range r.live() {
		if live && r.atoms[id] != nil && r.truths[id] == query.Open {
			spread(r.atoms[id], r.one)
		}
	}
	for _, n := range slices.Backward(r.owners) {
		spread(n.argument, shares[n.symbol].shift(1)) // the width is twice the coefficients
	}
	var free []int
	best := -1
	for i, x := range r.inputs {
		if x.symbol != unity {
			if free = append(free, i); best < 0 || shares[1+best].less(shares[1+i]) {
				best = i
			}
		}
	}
	if best >= 0 && (r.partial || shares[1+best].sign() == 0) {
		return free[turn%len(free)]
	}
	return best
}
