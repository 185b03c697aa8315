package encoder

import (
	"context"
	"io"
	"slices"

	"proofmap/query"
	"proofmap/smtlib"
)

// Forecast says, without a solver, what a task's assisted script will show:
// False if it will be unsat, and True if every point of the box is a model.
//
// It bounds each atom by one backward pass over the script's own definitions,
// with a line in place of each unstable ReLU, so a solver can only do better. It
// rounds freely: it guides the splitting of boxes, and never gives a verdict.
func Forecast(ctx context.Context, task query.Task, facts *Facts) query.Truth {
	if Check(task.Query, DReal, true) != nil {
		return query.Open
	}
	// Fusing keeps the definitions that a backward pass needs.
	e := newEncoding(newScript(ctx, layout{out: smtlib.NewPrinter(io.Discard), pass: variablesOnly}, DReal), task.Query, facts)
	e.sketch = true
	e.lowerGraph(task.Box)
	truths := make([]query.Truth, len(task.Query.Violation))
	for id, part := range task.Query.Violation {
		if e.failure() != nil {
			return query.Open
		}
		if part.Kind != query.Atom || len(e.doubts[part.Value.Node]) > 0 {
			continue
		}
		value, sign := e.sumOf(part.Value), float64(part.Relation.Sign())
		if highest := e.highest(sign, value); highest < 0 || (highest == 0 && part.Relation.Strict()) {
			truths[id] = query.False
		} else if e.highest(-sign, value) < 0 {
			truths[id] = query.True
		}
	}
	return task.Query.Violation.Evaluate(truths)
}

// highest bounds scale·value from above.
func (s *script) highest(scale float64, value *sum) float64 {
	weights, total := make([]float64, len(s.symbols)), 0.0
	addRange := func(weight float64, r Range) { total += max(weight*r.Lo, weight*r.Hi) }
	spread := func(weight float64, value *sum) {
		for _, t := range value.terms {
			weights[t.of.index] += weight * t.float
		}
		if !value.constant.isZero() {
			addRange(weight, value.constant.floats())
		}
	}
	spread(scale, value)
	for i, v := range slices.Backward(s.symbols) {
		switch weight := weights[i]; {
		case weight == 0:
		case v.pending != nil:
			spread(weight, v.pending)
		case v.hinge == nil:
			addRange(weight, v.bounds)
		default:
			h := v.hinge
			if weight > 0 { // the chord
				slope := h.Hi / (h.Hi - h.Lo)
				spread(weight*slope, h.argument)
				total -= weight * slope * h.Lo
			} else if h.Hi > -h.Lo { // the line y = x, in place of y = 0
				spread(weight, h.argument)
			}
		}
	}
	return total
}
