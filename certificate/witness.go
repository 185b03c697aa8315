package certificate

import (
	"context"
	"slices"

	"proofmap/cells"
	"proofmap/certificate/kernel"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/query"
)

// The precision of irrational values in rationals, in bits: at first, and at most.
const (
	baseBits = 128
	maxBits  = 2048
)

// CheckWitness confirms that a point lies in a task's box and meets its
// violation condition. An atom that divides by zero there is neither true nor false.
func CheckWitness(task query.Task, point cells.Point) error {
	return kernel.Confirm(task, point, func(at *kernel.Region) *kernel.Region {
		q := task.Query
		if q.Errors() > 0 {
			return evaluateNoisy(q, at)
		}
		r := evaluate(context.Background(), q, at, method{precise: true})
		if r.Truth(q.Violation.Root()) == query.Open { // plain intervals round no sum of a binarised network
			r = evaluate(context.Background(), q, at, method{precise: true, intervals: true})
		}
		for bits := baseBits; r.Truth(q.Violation.Root()) == query.Open && bits <= maxBits; bits *= 4 {
			m := exactly(bits, tieWork)
			if r = evaluate(context.Background(), q, at, m); *m.work < 0 || !slices.ContainsFunc(q.Graph.Nodes, mayBeIrrational) {
				break
			}
		}
		return r
	})
}

func mayBeIrrational(n nn.Node) bool { return n.Op == nn.Curve && n.Curve != curve.ReLU }

func evaluate(ctx context.Context, q *query.Query, at *kernel.Region, m method) *kernel.Region {
	r := region{Region: at, walk: &walk{ctx: ctx, query: q, outline: &outline{}}, method: m}
	r.bound()
	return r.Region
}

// violatedAt reports whether words can tell that a point meets the violation condition.
func violatedAt(ctx context.Context, q *query.Query, point cells.Point) bool {
	return kernel.Confirm(query.Task{Query: q, Box: point.Box()}, point, func(at *kernel.Region) *kernel.Region {
		return evaluate(ctx, q, at, method{precise: true})
	}) == nil
}
