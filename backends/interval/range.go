package interval

import (
	"context"
	"math"
	"math/big"

	"proofmap/backends"
	"proofmap/backends/internal/tree"
	"proofmap/bounds"
	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/query"
)

// To bound a value from below, the search refutes "value < best − tolerance",
// where best is the least value that it has reached. As best falls, what was
// refuted stays so, and the same tree proves the last claim.

// An End is one side of a value's range in a box.
type End struct {
	// Limit is a proved bound, or infinite. Proof refutes the measure's
	// Beyond(query.Less, Limit) for a lower end, and Greater for an upper one.
	Limit float64
	Proof []byte
	// At is nil, or a point that meets the assumption and whose value is at
	// least as far out as Reached.
	At      cells.Point
	Reached float64
	Reason  string // why Limit isn't within the tolerance of Reached, if it isn't
}

// A Ranger finds the range of a measure in boxes. It is safe for concurrent use.
type Ranger struct{ lower, upper side }

// A side is the claim that a measure is beyond a limit, one way.
type side struct {
	measure  query.Measure
	relation query.Relation
	query    *query.Query // for the limit 0
}

// below returns the query whose signed value is below a level.
func (side side) below(level float64) *query.Query {
	return side.measure.Beyond(side.relation, new(big.Rat).SetFloat64(-float64(side.relation.Sign())*level))
}

// NewRanger returns the ranger of a measure.
func NewRanger(m query.Measure) *Ranger {
	return &Ranger{side{m, query.Less, m.Beyond(query.Less, new(big.Rat))}, side{m, query.Greater, m.Beyond(query.Greater, new(big.Rat))}}
}

// Lower bounds the measure from below, to within a positive tolerance unless ctx
// ends first. Start is a point of the box that meets the assumption, or nil.
func (r *Ranger) Lower(ctx context.Context, box cells.Box, start cells.Point, tolerance float64) End {
	return r.lower.minimise(ctx, box, start, tolerance)
}

// Upper is [Ranger.Lower] from above.
func (r *Ranger) Upper(ctx context.Context, box cells.Box, start cells.Point, tolerance float64) End {
	end := r.upper.minimise(ctx, box, start, tolerance)
	end.Limit, end.Reached = -end.Limit, -end.Reached
	return end
}

// A minimum is the state of a search for the least signed value of one atom.
type minimum struct {
	side
	task      query.Task
	atom      query.PartID
	tolerance float64
	best      float64
	at        cells.Point
	level     float64 // nothing in a closed box is below it
	proved    float64 // nor below this, which may be higher
	form      bounds.Form
}

// minimumBudget keeps jobs short, so that a timeout finds the lowest bounds
// worked on.
const minimumBudget = 32

func (side side) minimise(ctx context.Context, box cells.Box, start cells.Point, tolerance float64) End {
	task, c := query.Task{Box: box, Query: side.query}, side.query.Violation
	// The level starts far above any value that bounds can handle.
	m := &minimum{side: side, task: task, atom: c.Root(), tolerance: tolerance, best: math.Inf(1), level: math.MaxFloat32, proved: math.Inf(1)}
	if c[m.atom].Kind != query.Atom {
		m.atom--
	}
	s := newSearch(task, nil)
	s.minimum, s.forecasts = m, false
	b := s.program.Borrow()
	m.try(b, task.Box.Centre())
	if start != nil {
		m.try(b, start)
	}
	b.Return()
	// One core keeps the numbers independent of timing.
	t := tree.New(ctx, nil, s.whole, minimumBudget)
	answer := t.Run(s.work)

	end := End{Limit: max(m.level, m.withRoom(min(m.proved, m.best))), At: m.at, Reached: m.best}
	end.Proof = t.Finish(func(open *node) *certificate.Step {
		end.Limit = min(end.Limit, m.withRoom(open.Priority))
		return &certificate.Step{Backward: open.Region.narrowed}
	})
	if !(end.Limit > math.Inf(-1)) {
		end.Limit, end.Proof = math.Inf(-1), nil
	}
	if end.Limit < m.level {
		end.Reason = answer.Reason
	} else if m.query.Errors() > 0 && end.Limit < m.best-m.tolerance*(1-0x1p-7) {
		end.Reason = "the rounding errors of float32 are wider than the tolerance"
	}
	return end
}

// withRoom lowers a bound a little, since the checker derives it afresh.
func (m *minimum) withRoom(bound float64) float64 {
	if math.IsInf(bound, 0) {
		return math.Inf(-1)
	}
	return bound - (math.Abs(bound)*0x1p-30 + math.Abs(m.level-bound)/64)
}

// noteLeaf records what a closed box proves.
func (m *minimum) noteLeaf(w *worker) {
	m.proved = min(m.proved, max(m.level, m.lower(w)))
}

func (m *minimum) aim(b *bounds.Bounder) { b.Move(m.atom, m.level) }

// visit tries a box's worst corner and, under an assumption, its lowest point, which
// is usually on the assumption's edge. It returns a lower bound for the box.
func (m *minimum) visit(w *worker) float64 {
	estimate := func(shares []float64) (gain, distance float64) {
		m.aim(w.bounder)
		w.locate(shares)
		w.values[m.atom] += m.level - (m.best - m.tolerance/16)
		distance, _ = m.query.Violation.Nearest(w.values)
		return -w.values[m.atom], distance
	}
	if _, distance := estimate(w.corner); distance <= 0 || m.at == nil {
		if point, ok := backends.Nearest(m.task.Box, w.guess); ok {
			m.try(w.bounder, point)
		}
	}
	if m.query.Premise == nil {
		return m.lower(w)
	}
	if gain, _ := estimate(w.lowest); gain >= 0 && w.attempt() {
		if point, ok := w.project(m.query.Premise); ok && m.try(w.bounder, point) {
			w.misses, w.ties = 0, 0
		}
	}
	return m.lower(w)
}

// lower bounds the value in a box with no hints, and aims at the current level.
func (m *minimum) lower(w *worker) float64 {
	w.bounder.Move(m.atom, 0)
	lower := w.bounder.Lower(w.form, []bounds.Term{{Atom: m.atom, Weight: 1}}).Lower
	if m.aim(w.bounder); math.IsNaN(lower) {
		return math.Inf(-1)
	}
	return lower
}

// try takes a point as the best so far, if it is and surely meets the assumption.
func (m *minimum) try(b *bounds.Bounder, point cells.Point) bool {
	b.RelaxThoroughly(&m.form, point.Box().Ranges())
	values := b.Range(&m.form, m.atom)
	value := values.Hi
	if !(value < m.best) || (m.task.Query.Premise != nil && backends.Confirm(m.task.Premise(), point) != nil) {
		return false
	}
	// Stopping a little short leaves room to print both numbers outward.
	m.best, m.at, m.level = value, point, min(m.level, value-m.tolerance*(1-0x1p-6))
	if m.query.Errors() > 0 { // no bound can pass the lowest that the point's own value may be
		m.level = min(m.level, values.Lo-m.tolerance/8)
	}
	return true
}
