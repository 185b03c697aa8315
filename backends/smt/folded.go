package smt

import (
	"context"
	"math"
	"slices"
	"sync"

	"proofmap/bounds"
	"proofmap/encoder"
	"proofmap/nn"
	"proofmap/query"
)

var forms = sync.Pool{New: func() any { return new(bounds.Form) }}

// fold gives a piece the engine's rows as its facts. It leaves it alone where a value may be
// undefined or has overflowed, and where the engine had no room for every residual.
func (p *piece) fold(ctx context.Context, q *query.Query) {
	program := bounds.ForBox(q, p.box)
	b, form := program.Borrow(), forms.Get().(*bounds.Form)
	defer b.Return()
	defer forms.Put(form)
	defer form.Release()
	b.Done = ctx.Done()
	if !program.Local() {
		b.Relax(form, nil, p.box.Ranges())
	}
	if program.Local() || form.Truncated() {
		b.RelaxForBranching(form, p.box.Ranges())
	}
	if form.Truncated() || form.Interrupted() {
		return
	}

	folded, truths := foldNeurons(form), make([]query.Truth, len(q.Violation))
	folded.Atoms = make([]encoder.Row, len(q.Violation))
	blames, shares := make([]float64, len(p.box)), make([]float64, len(p.box))
	for id, part := range q.Violation {
		if part.Kind != query.Atom {
			continue
		}
		// A pass's error holds that of the atom's row, and is NaN if the atom may be undefined.
		atom := query.PartID(id)
		bound := b.Lower(form, []bounds.Term{{Atom: atom, Weight: 1}})
		folded.Atoms[id] = atomRow(form, b.Row(form, atom).Data, len(folded.Radii), bound.Error)
		for i := range folded.Atoms[id].Weights { // the engine's is at most 0 where the atom holds
			folded.Atoms[id].Weights[i] *= -float64(part.Relation.Sign())
		}
		if bound.Lower > 0 {
			truths[id] = query.False
			continue
		} else if b.Truth(form, atom) == query.True {
			truths[id] = query.True
		}
		b.Blame(form, bound, shares)
		for i, share := range shares {
			blames[i] += share
		}
	}
	if folded.Finite() {
		p.facts, p.blames, p.foreseen = &encoder.Facts{Folded: folded}, blames, new(q.Violation.Evaluate(truths))
	}
}

// foldNeurons lists a form's symbols up to that of its last ReLU.
func foldNeurons(form *bounds.Form) *encoder.Folded {
	f := new(encoder.Folded)
	_, last := form.Symbols()
	for i := range last {
		input := form.Symbol(1 + i)
		centre, _ := input.Ball()
		f.Inputs = append(f.Inputs, encoder.FoldedInput{Index: input.Index, Centre: centre})
	}
	for l := range form.Layers() {
		for i := l.First; l.Orientation != 0 && i < l.First+l.Count; i++ {
			s := form.Symbol(i)
			f.ReLUs, last = append(f.ReLUs, encoder.FoldedReLU{
				Element: nn.Element{Node: l.Node, Index: int32(s.Index)}, Quantity: i, Range: s.Range, Slope: s.Slope,
				Argument: encoder.Row{Weights: slices.Clone(l.Rows.From(i-l.First, 0).Data[:l.First]), Error: s.Error},
			}), i
		}
	}
	f.Radii = make([]float64, last+1)
	for i := range f.Radii {
		f.Radii[i] = form.Symbol(i).Radius
	}
	return f
}

// atomRow keeps the first weights of a row. No ReLU reads the later symbols, so they have
// nothing to cancel with, and join the error. Each step of that sum of terms that aren't
// negative loses at most 2^−52 of it, or an underflow, and the margin is twice as much.
func atomRow(form *bounds.Form, weights []float64, kept int, err float64) encoder.Row {
	width, _ := form.Symbols()
	for i := kept; i < width; i++ {
		err += math.Abs(weights[i]) * form.Symbol(i).Radius
	}
	return encoder.Row{Weights: slices.Clone(weights[:kept]), Error: err*(1+float64(width+1)*0x1p-51) + 0x1p-1000}
}
