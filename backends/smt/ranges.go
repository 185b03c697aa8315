package smt

import (
	"cmp"
	"context"
	"math/big"
	"slices"

	"proofmap/bounds"
	"proofmap/encoder"
	"proofmap/nn"
	"proofmap/query"
)

// survey finds the facts of a piece of a task, unless it has them.
func (f Format) survey(ctx context.Context, task query.Task, p *piece) {
	if task.Box = p.box; p.facts == nil && encoder.Folds(task.Query, f.Dialect) {
		p.fold(ctx, task.Query)
	}
	if p.facts == nil {
		p.facts = rangesOf(ctx, task)
	}
}

// factsOf returns what an assisted script is given of a task's box.
func (f Format) factsOf(ctx context.Context, task query.Task) *encoder.Facts {
	p := piece{box: task.Box}
	f.survey(ctx, task, &p)
	return p.facts
}

// rangesOf returns the engine's ranges over a task's box.
func rangesOf(ctx context.Context, task query.Task) *encoder.Facts {
	ranger := query.Derive(task.Query, func(q *query.Query) bounds.Ranger {
		return bounds.NewRanger(q, slices.Concat(encoder.Operands(q), q.Violation.Nodes())...)
	})
	ranges := ranger.Over(ctx, task.Box.Ranges())
	return &encoder.Facts{Neurons: ranges.Arguments, Operands: ranges.Values}
}

// nearness is how much of an atom's range may lie between the engine's bounds and a script's.
const nearness = 1.0 / 16

// forecast is [encoder.Forecast] of a piece, which costs ten times what its facts do. So it is
// made only where the engine's own ranges of the atoms are near to changing the answer.
func (p *piece) forecast(ctx context.Context, task query.Task) query.Truth {
	if p.foreseen != nil {
		return *p.foreseen
	}
	task.Box = p.box
	condition, facts := task.Query.Violation, p.facts
	if slices.ContainsFunc(condition.Nodes(), func(id nn.NodeID) bool { return facts.Operands[id] == nil }) {
		return encoder.Forecast(ctx, task, facts)
	}
	judge := func(widening float64) query.Truth {
		truths := make([]query.Truth, len(condition))
		for id, part := range condition {
			if part.Kind != query.Atom {
				continue
			}
			r := facts.Operands[part.Value.Node][part.Value.Index].Scaled(float64(part.Relation.Sign()))
			if room := widening * (r.Hi - r.Lo); r.Hi+room < 0 {
				truths[id] = query.False
			} else if r.Lo-room > 0 {
				truths[id] = query.True
			}
		}
		return condition.Evaluate(truths)
	}
	if loose := judge(nearness); loose == judge(-nearness) {
		return loose
	}
	return encoder.Forecast(ctx, task, facts)
}

// looseness stands for the widths of a task's bands: each is about the square of
// its argument's.
func looseness(q *query.Query, facts *encoder.Facts) (total float64) {
	const unboundedWidth = 1e30
	operands := encoder.Operands(q)
	for id, arguments := range facts.Neurons {
		if q.Graph.Nodes[id].Splits() {
			arguments = nil
		}
		if slices.Contains(operands, nn.NodeID(id)) {
			arguments = slices.Concat(arguments, facts.Operands[id])
		}
		for _, r := range arguments {
			width := min(r.Hi-r.Lo, unboundedWidth)
			total += width * width
		}
	}
	return total
}

// maxTrialSplits limits how many inputs are tried for one split. Each trial
// costs two passes over the network.
const maxTrialSplits = 16

// halve splits a piece across the input that is most to blame for its bands, or with no such
// input, across the one that leaves the tightest. It returns nil for a point.
func halve(ctx context.Context, task query.Task, p piece) []piece {
	box := p.box
	if len(p.blames) > 0 && slices.Max(p.blames) > 0 {
		if input := slices.Index(p.blames, slices.Max(p.blames)); !box[input].IsPoint() {
			below, above := box.Split(input, box[input].Middle())
			return []piece{{box: below}, {box: above}}
		}
	}
	var inputs []int
	shares := make([]float64, len(box))
	for i, side := range box {
		if !side.IsPoint() {
			inputs = append(inputs, i)
			shares[i], _ = new(big.Rat).Quo(side.Width(), task.Box[i].Width()).Float64()
		}
	}
	slices.SortStableFunc(inputs, func(i, j int) int { return cmp.Compare(shares[j], shares[i]) })
	var best []piece
	var least float64
	for _, input := range inputs[:min(len(inputs), maxTrialSplits)] {
		below, above := box.Split(input, box[input].Middle())
		halves := []piece{{box: below, facts: rangesOf(ctx, within(task, below))}, {box: above, facts: rangesOf(ctx, within(task, above))}}
		if total := looseness(task.Query, halves[0].facts) + looseness(task.Query, halves[1].facts); best == nil || total < least {
			best, least = halves, total
		}
		if ctx.Err() != nil {
			break
		}
	}
	for i := 0; p.facts.Folded != nil && i < len(best); i++ {
		best[i].facts = nil // they may fold too
	}
	return best
}
