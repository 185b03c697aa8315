package crosscheck

import (
	"context"
	"errors"
	"slices"

	"proofmap/audit"
	"proofmap/backends/smt"
	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/encoder"
	"proofmap/nn"
	"proofmap/query"
)

// pieces cuts a leaf so that the encoder's envelopes, which are a little wider
// than the checker's, still refute each piece.
func pieces(ctx context.Context, format smt.Format, task query.Task, leaf *certificate.Obligation) []*certificate.Obligation {
	if format.Encoding == smt.Plain || encoder.PiecewiseLinear(task.Query) {
		return []*certificate.Obligation{leaf}
	}
	return leaf.WithRoom(ctx)
}

// cover cuts a task that has no certificate into the pieces that its encoding
// needs. The engine's bounds choose the cuts, and nothing rests on them.
func cover(ctx context.Context, format smt.Format, task query.Task) ([]*certificate.Obligation, error) {
	if err := format.Check(task.Query); err != nil {
		return nil, err
	}
	// In Z3's dialect the pieces suit a script that is made from ranges, as these are.
	boxes := smt.Format{Dialect: encoder.Z3, Encoding: format.For(task.Query).Encoding}.Pieces(ctx, task)
	if !smt.Covers(task.Box, boxes) {
		return nil, errors.New("the pieces of the cell don't cover it; please report this")
	}
	leaves := make([]*certificate.Obligation, len(boxes))
	for i := range boxes {
		task.Box = boxes[i]
		leaves[i] = certificate.Whole(task)
	}
	return leaves, nil
}

// ask turns a leaf into a question. Unless the plain encoding is asked for, the
// ranges in it are the exact checker's, rounded outward.
func ask(ctx context.Context, format smt.Format, task query.Task, leaf *certificate.Obligation) (smt.Question, error) {
	q := leaf.Query()
	if len(leaf.Cases) > 0 {
		all := query.Part{Kind: query.And, Args: append(slices.Clone(leaf.Cases), q.Violation.Root())}
		q = &query.Query{Graph: q.Graph, Domain: q.Domain, Violation: append(slices.Clip(q.Violation), all)}
	}
	question := smt.Question{Task: query.Task{ID: task.ID, Box: leaf.Box, Query: q}, Dialect: format.Dialect}
	if format.Encoding == smt.Plain && len(leaf.Phases) == 0 {
		return question, format.Check(q)
	}
	facts := &encoder.Facts{Imposed: map[nn.Element]cells.Range{}}
	question.Facts = facts
	for _, p := range leaf.Phases {
		side, split := facts.Imposed[p.Neuron]
		if !split {
			side = cells.Unbounded()
		}
		if p.Sign < 0 {
			side.Hi = min(side.Hi, p.At)
		} else {
			side.Lo = max(side.Lo, p.At)
		}
		facts.Imposed[p.Neuron] = side
	}
	if format.Encoding == smt.Plain {
		return question, nil
	}
	ranges, err := leaf.Ranges(ctx)
	facts.Neurons, facts.Operands = enclosed(q.Graph, ranges.Arguments), enclosed(q.Graph, ranges.Operands)
	return question, err
}

func enclosed(g *nn.Graph, exact map[nn.Element]cells.Interval) [][]cells.Range {
	ranges := make([][]cells.Range, len(g.Nodes))
	for el, v := range exact {
		if ranges[el.Node] == nil {
			ranges[el.Node] = slices.Repeat([]cells.Range{cells.Unbounded()}, g.Size(el.Node))
		}
		ranges[el.Node][el.Index] = v.Range()
	}
	return ranges
}

// questions gives emit a claim's leaves in order, as the exact checker accepts
// them. A claim with no certificate is asked in the pieces that its encoding needs.
func questions(ctx context.Context, s *audit.Subject, c *audit.Claim, format smt.Format, emit func(smt.Question) error) error {
	emitAll := func(leaves []*certificate.Obligation) error {
		for _, leaf := range leaves {
			question, err := ask(ctx, format, c.Task, leaf)
			if err == nil {
				err = emit(question)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	if c.Proof == nil {
		format = format.For(c.Task.Query)
		leaves, err := cover(ctx, format, c.Task)
		if err != nil {
			return err
		}
		return emitAll(leaves)
	}
	encoded, err := s.ReadProof(c.Proof)
	if err != nil {
		return err
	}
	return certificate.Checker{Leaf: func(leaf *certificate.Obligation) error {
		return emitAll(pieces(ctx, format, c.Task, leaf))
	}}.Check(ctx, c.Task, encoded)
}
