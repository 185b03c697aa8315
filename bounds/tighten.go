package bounds

import (
	"cmp"
	"context"
	"math"
	"slices"

	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/internal/workers"
	"proofmap/nn"
	"proofmap/nn/curve"
)

// Intervals lose a factor at each layer, so every range that a band rests on gets
// backward passes of its own, unless intervals have shown a ReLU to be stable.

// A claim is one end of a row's range, with the slopes of the pass that gave it.
type claim struct {
	stage *stage
	row   int32
	upper bool
	hints []slopeHint

	confined certificate.Combination // what the constraints add
}

type tightener struct {
	network *Network
	ctx     context.Context
	priors  Priors
	steps   int
	pieces  []curve.Piece
	bounded map[nn.NodeID]bool
	cores   Cores
	idle    chan *worker
}

// A worker is one core's memory.
type worker struct {
	Batch
	builder coneBuilder
}

// tighten narrows the ranges of some of a stage's rows, and claims them.
func (t *tightener) tighten(s *stage, rows []int32) {
	n, ranges := t.network, t.network.stages[s.index].rows
	if s.kind == affine {
		return
	}
	settled := t.inherit(s, rows)
	rows = slices.DeleteFunc(slices.Clone(rows), func(row int32) bool {
		_, named := n.program.element(s, row)
		return !named || settled(row) || t.straight(s, ranges[row].Range)
	})
	if positions := n.layout.positions[s.index]; positions != nil {
		slices.SortStableFunc(rows, func(i, j int32) int { return cmp.Compare(positions[i], positions[j]) })
	}
	// open lists both ends of each range that a band will rest on, the nearer to 0 first.
	open := func() (claims []claim) {
		for _, row := range rows {
			if r := &ranges[row]; s.curve != curve.ReLU || (r.Lo < 0 && r.Hi > 0) {
				claims = append(claims, claim{stage: s, row: row, upper: r.Hi < -r.Lo}, claim{stage: s, row: row, upper: r.Hi >= -r.Lo})
			}
		}
		return claims
	}
	claims := open()
	if n.constraints != nil {
		t.tightenWithin(s, claims)
		return
	}
	switch {
	case n.program.shallow(s):
	case s.curve == curve.ReLU && t.priors == nil:
		// Most will turn out stable, and once the nearer end has crossed 0 the other doesn't matter.
		for end := range 2 {
			var ends []claim
			for k := end; k < len(claims); k += 2 {
				if r := &ranges[claims[k].row]; r.Lo < 0 && r.Hi > 0 {
					ends = append(ends, claims[k])
				}
			}
			t.bound(ends, 0)
		}
		if claims = open(); t.steps > 0 {
			t.optimise(claims)
		}
	case s.curve == curve.ReLU:
		t.bound(claims, t.steps)
	default:
		t.bound(t.unknown(s, claims), 0)
	}
	for _, c := range claims {
		ranges[c.row].Range = shortened(ranges[c.row].Range)
	}
	n.claims = append(n.claims, claims...)
}

// minOtherShare is the least share of a range that lies beyond 0 from an end that is worth
// gradient steps. A band grows with that end by the square of the share.
const minOtherShare = 0.3

// optimise gives such ends their steps, and moves them to the front.
func (t *tightener) optimise(claims []claim) {
	var worthy, others []claim
	for _, c := range claims {
		r := t.network.stages[c.stage.index].rows[c.row].Range
		if c.upper {
			r = r.Neg()
		}
		if r.Hi >= minOtherShare*(r.Hi-r.Lo) {
			worthy = append(worthy, c)
		} else {
			others = append(others, c)
		}
	}
	copy(claims, append(worthy, others...))
	t.bound(claims[:len(worthy)], t.steps)
}

// unknown returns the claims on nodes that no earlier stage has read. Plain intervals
// have brought the ranges of the others.
func (t *tightener) unknown(s *stage, claims []claim) []claim {
	if !s.needsPlain() {
		return claims
	}
	var known []bool
	for _, id := range s.arguments {
		known = append(known, slices.Repeat([]bool{t.bounded[id]}, t.network.program.graph.Size(id))...)
		t.bounded[id] = true
	}
	return slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return int(c.row) < len(known) && known[c.row] })
}

// straight reports whether a stage's curve is one line throughout a range.
func (t *tightener) straight(s *stage, r cells.Range) bool {
	if s.kind != curved || s.curve == curve.ReLU || !r.Defined() || s.curve.Domain != curve.Everywhere {
		return false
	}
	t.pieces = s.curve.Pieces(t.pieces[:0], r)
	return len(t.pieces) == 1 && t.pieces[0].Shape == curve.Linear && t.pieces[0].Offset.Lo == t.pieces[0].Offset.Hi
}

// negligibleBand is the share of a stage's mean residual that a smaller box needn't shrink.
const negligibleBand = 0x1p-5

// inherit cuts a stage's ranges to the priors'. It returns a test for the curves whose
// bands were negligible already, as most of an image's saturated pixels are.
func (t *tightener) inherit(s *stage, rows []int32) (settled func(row int32) bool) {
	if t.priors == nil {
		return func(int32) bool { return false }
	}
	ranges, priors, total := t.network.stages[s.index].rows, t.priors[s.index], 0.0
	for _, row := range rows {
		ranges[row].Range, total = ranges[row].Meet(priors[row].Range), total+priors[row].radius
	}
	return func(row int32) bool {
		return s.kind == curved && s.curve != curve.ReLU && priors[row].radius <= negligibleBand*total/float64(len(rows))
	}
}

// shallow reports whether a stage reads the inputs through one matrix, and maybe a
// scaling, so that intervals are exact.
func (p *Program) shallow(s *stage) bool {
	if len(s.links) != 1 {
		return len(s.links) == 0
	}
	source := s.links[0].source
	return source.kind == input || (source.kind == affine && p.shallow(source) && source.depth <= 1)
}

// shortened rounds a range outward to float32, which is cheaper to store, unless that
// would change a sign or overflow.
func shortened(r cells.Range) cells.Range {
	down := func(x float64) float64 {
		if size := math.Abs(x); size < 0x1p-100 || size > 0x1p100 {
			return x
		}
		short := float32(x)
		if float64(short) > x {
			short = math.Nextafter32(short, -math.MaxFloat32)
		}
		return float64(short)
	}
	return cells.Range{Lo: down(r.Lo), Hi: -down(-r.Hi)}
}

// bound runs the claims' passes, on all spare cores, and narrows the ranges.
func (t *tightener) bound(claims []claim, steps int) {
	n, turn, ends := t.network, workers.TurnOf(t.ctx), make([]float64, len(claims))
	if t.idle == nil {
		t.idle = make(chan *worker, 1024)
	}
	// A wide layer takes seconds, so another engine's turn may come between its batches.
	batches := slices.Collect(slices.Chunk(claims, BatchSize))
	for turn.Wait(t.ctx); t.ctx.Err() == nil && slices.ContainsFunc(batches, func(b []claim) bool { return b != nil }); turn.Wait(t.ctx) {
		Share(t.cores, len(batches), func(k int) {
			if batches[k] == nil || turn.Paused() || t.ctx.Err() != nil {
				return
			}
			var w *worker
			select {
			case w = <-t.idle:
			default:
				w = &worker{Batch: *n.NewBatch()}
			}
			w.bound(batches[k], steps, ends[k*BatchSize:])
			batches[k] = nil
			t.idle <- w
		})
	}
	for k, c := range claims {
		if r := &n.stages[c.stage.index].rows[c.row]; t.ctx.Err() != nil {
			return
		} else if c.upper {
			r.Hi = -larger(ends[k], -r.Hi)
		} else {
			r.Lo = larger(ends[k], r.Lo)
		}
	}
}

func (w *worker) bound(claims []claim, steps int, ends []float64) {
	duals, rows := make([]*Dual, len(claims)), make([]int32, len(claims))
	for j, c := range claims {
		duals[j], rows[j] = &Dual{Lower: math.Inf(-1), weights: []weightedRow{{row: c.row, weight: 1}}}, c.row
		if c.upper {
			duals[j].weights[0].weight = -1
		}
	}
	slices.Sort(rows)
	w.cone = w.builder.build(w.network, claims[0].stage, slices.Compact(rows))
	if len(w.cone.unstable) == 0 {
		steps = 0
	}
	w.ascend(duals, Schedule{Steps: steps, SlopeRate: 0.5, Decay: 0.75}, false)
	for j, d := range duals {
		ends[j], claims[j].hints, claims[j].confined = d.Lower, d.hints, d.confined
	}
}
