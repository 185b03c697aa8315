package certificate

import (
	"context"
	"fmt"

	"proofmap/cells"
	"proofmap/certificate/kernel"
	"proofmap/internal/workers"
	"proofmap/nn"
	"proofmap/query"
)

// A Relation says how to close a leaf by comparing two evaluations.
type Relation struct {
	kernel.Pairing
	Comparisons []kernel.Comparison
	// Refined takes the neurons' ranges from backward passes, and not from intervals alone.
	Refined bool
}

// A Comparer applies a relation to boxes. What it finds depends only on the box, so an
// engine can ask it what [Check] will accept. It is safe for concurrent use, and a copy
// may be given other comparisons.
type Comparer struct {
	Relation
	query   *query.Query
	written *kernel.Relation
}

// NewComparer writes out a query by a relation's pairing.
func NewComparer(ctx context.Context, q *query.Query, r Relation) (*Comparer, error) {
	written, err := kernel.Relate(q, r.Pairing, proceeding(ctx))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("the proof compares two evaluations, but %w", err)
	}
	return &Comparer{r, q, written}, nil
}

// proceeding lets work go on until ctx ends, and pauses it between its turns.
func proceeding(ctx context.Context) func(int) bool {
	turn := workers.TurnOf(ctx)
	return func(int) bool {
		turn.Wait(ctx)
		return ctx.Err() == nil
	}
}

// Try reports whether the relation closes a box. If not, it returns the ranges that
// [kernel.Region.Compare] gave for each comparison.
func (c *Comparer) Try(ctx context.Context, box cells.Box) (closed bool, values [][]cells.Range) {
	err := kernel.Prove(query.Task{Query: c.query, Box: box}, func(whole *kernel.Region) (kernel.Theorem, error) {
		var r *region
		r, values = c.compare(&region{Region: whole, walk: &walk{outline: new(outline), ctx: ctx, query: c.query}})
		theorem, _ := r.Theorem()
		return theorem, nil
	})
	return err == nil, values
}

func (c *Comparer) compare(r *region) (_ *region, values [][]cells.Range) {
	r = r.with(r.Forget())
	if r.method = (method{precise: true, backward: true}); c.Refined {
		r.bound()
		r.close()
	}
	for _, comparison := range c.Comparisons {
		values = append(values, r.Compare(c.written, comparison, proceeding(r.walk.ctx)))
	}
	return r, values
}

// appendRelation writes each index that may be −1 as one more than it is.
func appendRelation(out []byte, r *Relation) []byte {
	out = appendCount(out, len(r.Twins))
	for _, t := range r.Twins {
		out = appendCount(appendCount(appendCount(out, int(t.Node)), int(t.Earlier)), len(t.Index))
		for _, i := range t.Index {
			out = appendCount(out, int(i)+1)
		}
	}
	out = appendCount(out, len(r.Steps))
	for _, s := range r.Steps {
		out = appendCount(appendCount(appendCount(out, int(s.Input)), int(s.Origin.Node)+1), int(s.Origin.Index))
	}
	out = appendCount(out, len(r.Comparisons))
	for _, c := range r.Comparisons {
		out = appendCount(appendCount(append(out, byte(c.Norm)), c.Squarings), len(c.Sums))
		for _, sum := range c.Sums {
			out = appendAtoms(out, sum)
		}
	}
	if r.Refined {
		return append(out, 1)
	}
	return append(out, 0)
}

func (r *reader) relation() *Relation {
	index := func() int32 { return int32(r.index()) }
	var relation Relation
	relation.Twins = list(r, r.index(), func() kernel.Twins {
		return kernel.Twins{Node: nn.NodeID(index()), Earlier: nn.NodeID(index()), Index: list(r, r.index(), func() int32 { return index() - 1 })}
	})
	relation.Steps = list(r, r.index(), func() kernel.Step {
		return kernel.Step{Input: index(), Origin: nn.Element{Node: nn.NodeID(index() - 1), Index: index()}}
	})
	relation.Comparisons = list(r, r.index(), func() kernel.Comparison {
		return kernel.Comparison{Norm: kernel.Norm(r.byte()), Squarings: r.index(), Sums: list(r, r.index(), r.atoms)}
	})
	relation.Refined = r.byte() != 0
	return &relation
}
