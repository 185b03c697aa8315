package encoder

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/big"
	"strconv"

	"proofmap/smtlib"
)

// A script writes names, sums and numbers as its dialect needs them.
//
// Z3 and cvc5 compute exactly, and inline definitions. dReal makes each name a
// variable to split, and simplifies in floating point. So for dReal a sum gets a
// name only when it must, holds each variable once and one constant, and is
// compared only with zero or with a variable that it doesn't hold.
type script struct {
	layout
	ctx       context.Context
	dialect   Dialect
	constants map[string]smtlib.Term
	symbols   []*symbol
	fuse      bool // for dReal's assisted encoding
	sketch    bool // keep every definition pending, and spell nothing
	err       error
}

func newScript(ctx context.Context, l layout, dialect Dialect) *script {
	return &script{ctx: ctx, layout: l, dialect: dialect, constants: map[string]smtlib.Term{}}
}

var zeroTerm = smtlib.Symbol("0.0")

func (s *script) failure() error { return cmp.Or(s.err, s.out.Err(), s.ctx.Err()) }

// assertBound asserts a ≤ b, of a variable and a number.
func (s *script) assertBound(a, b smtlib.Term) {
	s.writeVariable(smtlib.Call("assert", smtlib.Call("<=", a, b)))
}

// join returns an "and", "or" or "+" of any number of operands.
func join(head string, operands ...smtlib.Term) smtlib.Term {
	switch len(operands) {
	case 0:
		return smtlib.Symbol(map[string]string{"and": "true", "or": "false", "+": "0.0"}[head])
	case 1:
		return operands[0]
	}
	return smtlib.Call(head, operands...)
}

// declare adds a free variable.
func (s *script) declare(name string) term {
	s.writeVariable(smtlib.Call("declare-fun", smtlib.Symbol(name), smtlib.Group(), smtlib.Symbol("Real")))
	return s.newSymbol(name, nil)
}

func (s *script) newSymbol(name string, pending *sum) term {
	s.symbols = append(s.symbols, &symbol{name: name, index: len(s.symbols), pending: pending, bounds: unbounded})
	return term{plusOne, s.symbols[len(s.symbols)-1]}
}

// declareWithin adds a variable with bounds.
func (s *script) declareWithin(name string, bounds enclosure) term {
	v := s.declare(name)
	if s.dialect == DReal {
		s.bound(v, bounds.floats())
		return v
	}
	s.assertBound(smtlib.Rational(bounds.lo), smtlib.Symbol(name))
	s.assertBound(smtlib.Symbol(name), smtlib.Rational(bounds.hi))
	return v
}

// smallestNormal is the least positive number that dReal reads.
const smallestNormal = 0x1p-1022

// bound asserts the finite ends of a declared variable's range.
func (s *script) bound(v term, r Range) {
	if v.of.bounds = r; s.sketch || s.pass == nestedBody {
		return
	}
	outward := func(end, direction float64) smtlib.Term {
		if end != 0 && math.Abs(end) < smallestNormal {
			end = direction * smallestNormal
		}
		return smtlib.Float(end)
	}
	if finite(r.Lo) {
		s.assertBound(outward(r.Lo, -1), smtlib.Symbol(v.of.name))
	}
	if finite(r.Hi) {
		s.assertBound(smtlib.Symbol(v.of.name), outward(r.Hi, 1))
	}
}

// equate adds a variable with the given value.
func (s *script) equate(name string, value smtlib.Term) term {
	v := s.declare(name)
	s.assert(smtlib.Call("=", smtlib.Symbol(name), value))
	return v
}

// define returns a term that equals a sum, which it takes over.
func (s *script) define(name string, value *sum) term {
	switch bare := value.constant.isZero(); {
	case bare && len(value.terms) == 0:
		return term{}
	case bare && len(value.terms) == 1 && value.terms[0].isUnit():
		return value.terms[0]
	case s.dialect == DReal:
		return s.newSymbol(name, value)
	}
	s.bind(name, "Real", s.spell(value))
	return s.newSymbol(name, nil)
}

// defineFormula names a formula.
func (s *script) defineFormula(name string, formula smtlib.Term) smtlib.Term {
	s.bind(name, "Bool", formula)
	s.endScope()
	return smtlib.Symbol(name)
}

// spell returns the text of a sum, after writing the names that it needs.
func (s *script) spell(value *sum) smtlib.Term {
	if s.sketch {
		return zeroTerm
	}
	if s.fuse {
		value = s.fused(value)
	} else if s.dialect == DReal {
		value = inline(newSum(), plusOne, value)
		value.merge()
	}
	operands := make([]smtlib.Term, 0, len(value.terms)+1)
	for _, t := range value.terms {
		if !t.isZero() {
			operands = append(operands, s.spellTerm(t))
		}
	}
	// dReal would apply a function to a bare number in floating point.
	bare := s.dialect == DReal && len(operands) == 0
	switch c := value.constant; {
	case bare || !c.exact() || !s.reads(c.lo):
		operands = append(operands, s.declareConstant(c))
	case !c.isZero():
		operands = append(operands, smtlib.Rational(c.lo))
	}
	return join("+", operands...)
}

// inline adds scale·value to total. A sum of one or two terms takes in those of
// their definitions that have stood nowhere else, which keeps the size linear.
func inline(total *sum, scale factor, value *sum) *sum {
	for _, t := range value.terms {
		if t.of.pending != nil && !t.of.inlined && len(value.terms) <= 2 {
			t.of.inlined = true
			inline(total, scale.times(t.factor), t.of.pending)
		} else {
			total.add(scale, t)
		}
	}
	total.addConstant(scale, value.constant)
	return total
}

func (s *script) spellTerm(t term) smtlib.Term {
	if value := t.of.pending; value != nil {
		t.of.pending = nil
		s.equate(t.of.name, s.spell(value))
	}
	name := smtlib.Symbol(t.of.name)
	switch {
	case t.factor == plusOne || s.pass == variablesOnly:
		return name
	case t.factor == minusOne:
		return smtlib.Call("-", name)
	case t.exact == nil && math.Abs(t.float) >= smallestNormal:
		return smtlib.Call("*", smtlib.Float(t.float), name)
	case s.reads(t.rat()):
		return smtlib.Call("*", smtlib.Rational(t.rat()), name)
	}
	return smtlib.Call("*", s.sharedConstant(t.rat().String(), exactly(t.rat())), name)
}

// reads reports whether the dialect has a sound way to write x. dReal encloses
// a decimal within the range of normal floats, but rounds a quotient.
func (s *script) reads(x *big.Rat) bool {
	if s.dialect != DReal || x.Sign() == 0 {
		return true
	}
	_, decimal := x.FloatPrec()
	nearest, _ := x.Float64()
	if !finite(2 * nearest) {
		s.err = errors.New("a constant is too large for dReal")
	}
	return decimal && math.Abs(nearest) > smallestNormal
}

// declareConstant adds a variable that stands for a constant.
func (s *script) declareConstant(c enclosure) smtlib.Term {
	return s.spellTerm(s.declareWithin("constant"+strconv.Itoa(len(s.symbols)), c))
}

// sharedConstant declares a constant once for each key.
func (s *script) sharedConstant(key string, c enclosure) smtlib.Term {
	if _, declared := s.constants[key]; !declared {
		s.constants[key] = s.declareConstant(c)
	}
	return s.constants[key]
}
