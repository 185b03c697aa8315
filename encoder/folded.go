package encoder

// An engine that has bounded a box has already multiplied out the linear layers. dReal's
// assisted script can start from its rows, which spares a pass over every weight.

import (
	"slices"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/query"
)

// Folded is a graph over one box, cut down to the values that aren't linear there. Every
// atom has a value throughout the box.
//
// Its quantities are the constant 1, each of Inputs less its centre, and then the
// residuals of some neurons.
type Folded struct {
	Inputs []FoldedInput
	Radii  []float64    // by quantity: each residual's size is at most this
	ReLUs  []FoldedReLU // in the order of their quantities
	Atoms  []Row        // by part of the violation: the value that an atom compares with 0
}

// A FoldedInput is an input of the graph that varies.
type FoldedInput struct {
	Index  int
	Centre float64
}

// A Row is a value, as a weighted sum of the first quantities, give or take an error.
type Row struct {
	Weights []float64
	Error   float64
}

// A FoldedReLU has the residual relu(argument) − Slope·argument − its radius.
type FoldedReLU struct {
	Element  nn.Element
	Quantity int
	Argument Row
	Range    cells.Range // of the argument
	Slope    float64
}

// Finite reports whether all its numbers are, as a script needs.
func (f *Folded) Finite() bool {
	all := func(numbers ...float64) bool {
		return !slices.ContainsFunc(numbers, func(x float64) bool { return !finite(x) })
	}
	broken := func(r Row) bool { return !all(r.Weights...) || !finite(r.Error) }
	return all(f.Radii...) && !slices.ContainsFunc(f.Atoms, broken) &&
		!slices.ContainsFunc(f.ReLUs, func(r FoldedReLU) bool { return broken(r.Argument) || !all(r.Slope, r.Range.Lo, r.Range.Hi) })
}

// Folds reports whether [Facts.Folded] serves a query as well as ranges do. It has no cases,
// so it would put a mere band around a curve of linear pieces.
func Folds(q *query.Query, dialect Dialect) bool {
	return dialect == DReal && Check(q, dialect, true) == nil && !surveyOf(q).plain[Z3]().hasCases
}

func (e *encoding) lowerFolded(f *Folded) {
	quantities, relus := make([]*symbol, len(f.Radii)), f.ReLUs
	defined := func(value *sum) *symbol {
		v := e.newSymbol("")
		v.pending = value
		return v
	}
	value := func(r Row) *sum {
		total := &sum{terms: e.newTerms(len(r.Weights)), float: r.Weights[0], rational: zero, sign: anySign}
		for i, weight := range r.Weights {
			if i > 0 && weight != 0 {
				total.terms = append(total.terms, term{factor{float: weight}, quantities[i]})
			}
		}
		total.terms = append(total.terms, term{plusOne, e.absorbed(cells.Range{Lo: -r.Error, Hi: r.Error})})
		return total
	}
	for i := 1; i < len(quantities) && e.failure() == nil; i++ {
		switch {
		case i <= len(f.Inputs):
			quantities[i] = defined(number(-f.Inputs[i-1].Centre).plus(plusOne, e.inputs[f.Inputs[i-1].Index]))
		case len(relus) > 0 && relus[0].Quantity == i:
			r := &relus[0]
			e.prefix, e.element, e.named = e.prefixes[r.Element.Node], r.Element, false
			z := defined(value(r.Argument)).sum()
			y := e.fusedReLU(z, r.Range, line(r.Slope, z, 2*f.Radii[i]))
			quantities[i], relus = defined(number(-f.Radii[i]).plus(plusOne, y).plus(factor{float: -r.Slope}, z)), relus[1:]
		default:
			quantities[i] = e.absorbed(cells.Range{Lo: -f.Radii[i], Hi: f.Radii[i]})
		}
	}
	for id, part := range e.violation {
		if part.Kind == query.Atom && e.failure() == nil {
			if e.values[part.Value.Node] == nil {
				e.values[part.Value.Node] = make([]*sum, e.graph.Size(part.Value.Node))
			}
			e.values[part.Value.Node][part.Value.Index] = value(f.Atoms[id])
		}
	}
}
