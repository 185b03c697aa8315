package encoder

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/smtlib"
)

// An encoding is one script in the making.
type encoding struct {
	script
	*survey
	demands
	facts *Facts

	box       cells.Box
	discrete  *folder         // nil unless discrete variables count as constant factors
	intervals [][]cells.Range // what [encoding.interval] has found
	inputs    []*sum
	values    [][]*sum   // of each node's needed elements
	doubts    [][]string // for each node, formulas of which one holds wherever it is undefined
	lister    readLister
	row       []term
	steps     map[*curve.Curve]bool // what [encoding.stepwise] has found
	relaxer   curve.Relaxer

	// Of the node being lowered:
	prefix    string
	undefined []smtlib.Term
	element   nn.Element
	named     bool // the element's own name is taken
	parts     int  // the other names that it has used
}

func (s *survey) newEncoding(ctx context.Context, l layout, dialect Dialect, facts *Facts) *encoding {
	e := &encoding{
		script: script{layout: l, ctx: ctx, dialect: dialect, shared: map[string]smtlib.Term{}, fuse: dialect == DReal && facts != nil},
		survey: s, facts: facts, lister: readLister{graph: s.graph}, steps: map[*curve.Curve]bool{},
		values: make([][]*sum, len(s.needed)), doubts: make([][]string, len(s.needed)),
	}
	if e.fuse {
		e.store = stores.Get().(*store)
	}
	return e
}

func (e *encoding) lowerGraph(box cells.Box, foldDiscrete bool) {
	for i, side := range box {
		e.inputs = append(e.inputs, e.declareWithin(InputName(i), side).sum())
	}
	if e.fuse && e.facts.Folded != nil {
		e.lowerFolded(e.facts.Folded)
		return
	}
	if e.box = box; foldDiscrete {
		e.discrete = e.constants.over(box)
	}
	for id := range nn.NodeID(len(e.needed)) {
		if e.needed[id] != nil && e.failure() == nil {
			e.lowerNode(id)
		}
	}
}

func (e *encoding) lowerNode(id nn.NodeID) {
	n := &e.graph.Nodes[id]
	e.prefix, e.undefined = e.prefixes[id], nil
	e.values[id] = make([]*sum, n.Size)
	e.eachNeeded(id, func(el nn.Element, folded cells.Interval) {
		if e.element, e.named, e.parts = el, false, 0; known(folded) {
			e.values[id][el.Index] = constant(folded)
		} else if e.failure() == nil {
			e.values[id][el.Index] = e.settle(e.lower(n, el))
		}
	})
	e.endScope()
	e.recordDoubts(id)
}

// prefix starts the names of a node's elements, in a way that all solvers read.
func prefix(n *nn.Node, id nn.NodeID) string {
	letter := func(r rune) bool { return (r >= 'a' && r <= 'z') || (r >= 'A' && r <= 'Z') }
	words := strings.FieldsFunc(n.Layer, func(r rune) bool { return !letter(r) && (r < '0' || r > '9') })
	if len(words) > 0 && words[0][0] <= '9' {
		words[0] = "layer" + words[0]
	}
	words = append(words, strings.FieldsFunc(n.Name(), func(r rune) bool { return !letter(r) })...)
	return fmt.Sprintf("%s%d_", strings.Join(words, "_"), id)
}

// name returns the current element's name the first time, and then those of parts.
func (e *encoding) name() string {
	if e.named {
		return e.part("part")
	}
	e.named = true
	return e.prefix + strconv.Itoa(int(e.element.Index))
}

// part returns a new name for a part of the current element.
func (e *encoding) part(kind string) string {
	e.parts++
	return e.prefix + strconv.Itoa(int(e.element.Index)) + "_" + kind + strconv.Itoa(e.parts)
}

func (e *encoding) value(el nn.Element) *sum { return e.values[el.Node][el.Index] }

func (e *encoding) lower(n *nn.Node, el nn.Element) *sum {
	switch reads := e.lister.list(el); n.Op {
	case nn.Input:
		return e.inputs[n.Offset+int(el.Index)]
	case nn.Gather, nn.Concat:
		return e.value(reads[0].Element)
	case nn.Linear, nn.Add, nn.Neg:
		return e.linear(n, el, reads)
	case nn.Noise:
		return e.noise(el)
	case nn.Mul, nn.Dot:
		return e.products(reads)
	case nn.Div:
		return e.quotient(reads[0].Element, reads[1].Element)
	case nn.Max:
		y := e.Max(e.value(reads[0].Element), e.value(reads[1].Element))
		if e.graph.IsAbs(el.Node) {
			return y.signed(nonNegative)
		}
		return y
	case nn.Curve:
		x, xs := reads[0].Element, cells.Unbounded()
		if e.facts != nil {
			xs = lookUp(e.facts.Neurons, el)
		} else if n.Curve != curve.ReLU && e.stepwise(n.Curve) {
			xs = e.interval(x)
		}
		return e.apply(n.Curve, e.value(x), xs)
	}
	panic("encoder: no rule for " + n.Name())
}

// linear returns an element's weighted sum, for [encoding.settle].
func (e *encoding) linear(n *nn.Node, el nn.Element, reads []read) *sum {
	total := newSum()
	if n.Bias != nil {
		total = number(n.Bias[el.Index])
	}
	// Unless it waits, a sum of several terms is written at once, and its memory serves the next.
	if total.terms = e.row[:0]; e.defersSums() {
		total.terms = e.newTerms(len(reads))
	}
	for _, r := range reads {
		total.plus(factor{float: r.weight}, e.value(r.Element))
	}
	if !e.defersSums() {
		if e.row = total.terms; len(total.terms) <= 1 {
			total.terms = slices.Clone(total.terms)
		}
	}
	return total
}

// settle names an element's value. Each variable slows dReal, so a multiple of a
// call, such as a sigmoid, takes only one.
func (e *encoding) settle(y *sum) *sum {
	if len(y.terms) != 1 || y.terms[0].of.call == nil {
		return e.define(e.name(), y)
	}
	value := join("+", append(e.offset(y), e.multiple(y.terms[0].factor, *y.terms[0].of.call))...)
	return e.equate(e.name(), value).sum().signed(y.sign)
}

// interval encloses an element over the box by plain interval arithmetic.
func (e *encoding) interval(el nn.Element) cells.Range {
	if e.intervals == nil {
		e.intervals = nn.ComputeAll(curve.Ranges{}, e.graph, e.box.Ranges(), e.roots...)
	}
	return lookUp(e.intervals, el)
}
