package lemma

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Topic says what a question shows.
type Topic uint8

// The topics.
const (
	Sum      Topic = iota // a bound, by Farkas' lemma
	Step                  // the lines around one neuron or product
	Leaf                  // that a region holds no violation
	Cover                 // that the leaves cover the box, or that it holds a point
	Envelope              // a piece of a curve
	ExpValue              // a value of exp
	ErfValue              // a value of erf
)

// Logic says which solvers can be asked.
type Logic string

// The logics.
const (
	Arithmetic   Logic = "QF_LRA"
	Polynomials  Logic = "QF_NRA"
	Exponentials Logic = "QF_NRAT"
	NoLogic      Logic = "" // it can't be written for Z3 or cvc5
)

// A Question is a formula that must have no model.
type Question struct {
	Topic Topic
	Logic Logic
	About string
	Key   string // the same for equal questions that proofs can share, and otherwise ""
	Piece *Piece // of an Envelope

	formula string
	names   []*Fact // that it uses
	needs   []*Question
	emitted bool
}

// Size is about the number of products that a solver works out for the question.
func (q *Question) Size() (size int) {
	for _, f := range q.names {
		if size++; f.form != nil {
			size += len(f.form.Vars)
		}
	}
	return size
}

var variablePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[vd]\d+`) })

// Script returns the commands, up to the check-sat, that ask whether any of some
// questions has a model.
func Script(questions []*Question) []byte {
	var facts []*Fact
	variables, reals := map[string]bool{}, map[Var]bool{}
	note := func(formula string) {
		for _, name := range variablePattern().FindAllString(formula, -1) {
			variables[name] = true
		}
	}
	var formulas []string
	for _, q := range questions {
		if facts, formulas = append(facts, q.names...), append(formulas, q.formula+"\n"); q.Topic != Sum {
			note(q.formula)
		}
	}
	slices.SortFunc(facts, func(a, b *Fact) int { return a.id - b.id })
	var definitions, script []byte
	for _, f := range slices.Compact(facts) {
		if f.form == nil {
			note(f.formula)
			definitions = fmt.Appendf(definitions, "(define-fun %s () Bool %s)\n", f.name(), f.formula)
			continue
		}
		for _, v := range f.form.Vars {
			reals[v] = true
		}
		definitions = fmt.Appendf(definitions, "(define-fun %s () Real %v)\n", f.name(), f.form)
	}
	for v := range reals {
		variables[v.String()] = true
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		script = fmt.Appendf(script, "(declare-fun %s () %s)\n", name, map[bool]string{false: "Real", true: "Bool"}[strings.HasPrefix(name, "d")])
	}
	return fmt.Appendf(append(script, definitions...), "(assert %s)\n(check-sat)\n", join("or", formulas...))
}
