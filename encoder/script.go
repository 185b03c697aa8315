package encoder

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"proofmap/cells"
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
	ctx     context.Context
	dialect Dialect
	shared  map[string]smtlib.Term // the constants that are declared once
	symbols []*symbol
	fuse    bool   // for dReal's assisted encoding
	rough   bool   // for a forecast, which may round freely and use lines that the script lacks
	store   *store // nil unless it fuses
	err     error
}

var zeroTerm = smtlib.Symbol("0.0")

func (s *script) failure() error {
	if s.pass == silent {
		return s.ctx.Err()
	}
	return cmp.Or(s.err, s.out.Err(), s.ctx.Err())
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

// compare returns "a relation b". dReal moves a strict bound to the next float,
// which loses the reals between, so it gets the weak relation.
func (s *script) compare(a smtlib.Term, relation string, b smtlib.Term) smtlib.Term {
	if s.dialect == DReal {
		relation = strings.TrimSuffix(relation, "=") + "="
	}
	return smtlib.Call(relation, a, b)
}

// smallestNormal is the least positive number that dReal reads.
const smallestNormal = 0x1p-1022

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// within compares a value with the finite ends of a range, which may be open. A
// subnormal end moves outward.
func (s *script) within(value smtlib.Term, r cells.Range, openLo, openHi bool) (sides []smtlib.Term) {
	relation := map[bool]string{false: "<=", true: "<"}
	outward := func(end, direction float64) smtlib.Term {
		if end != 0 && math.Abs(end) < smallestNormal {
			end = direction * smallestNormal
		}
		return smtlib.Float(end)
	}
	if finite(r.Lo) {
		sides = append(sides, s.compare(outward(r.Lo, -1), relation[openLo], value))
	}
	if finite(r.Hi) {
		sides = append(sides, s.compare(value, relation[openHi], outward(r.Hi, 1)))
	}
	return sides
}

func (s *script) newSymbol(name string) *symbol {
	v := s.keep(symbol{name: name, index: len(s.symbols), bounds: cells.Unbounded()})
	s.symbols = append(s.symbols, v)
	return v
}

func (v *symbol) text() smtlib.Term { return smtlib.Symbol(v.name) }

// declare adds a free variable.
func (s *script) declare(name string) *symbol {
	s.writeVariable("declare-fun", smtlib.Symbol(name), smtlib.Group(), smtlib.Symbol("Real"))
	return s.newSymbol(name)
}

// bound asserts a declared variable's range.
func (s *script) bound(v *symbol, r cells.Range) *symbol {
	if v.bounds = r; s.writesVariables() {
		for _, side := range s.within(v.text(), r, false, false) {
			s.writeVariable("assert", side)
		}
	}
	return v
}

// declareWithin adds a variable with exact bounds.
func (s *script) declareWithin(name string, bounds cells.Interval) *symbol {
	v := s.declare(name)
	if s.dialect == DReal {
		return s.bound(v, bounds.Range())
	}
	s.writeVariable("assert", smtlib.Call("<=", smtlib.Rational(bounds.Lo), v.text()))
	s.writeVariable("assert", smtlib.Call("<=", v.text(), smtlib.Rational(bounds.Hi)))
	return v
}

// equate adds a variable with the given value.
func (s *script) equate(name string, value smtlib.Term) *symbol {
	v := s.declare(name)
	s.assert(smtlib.Call("=", v.text(), value))
	return v
}

// defersSums reports whether a definition waits until its name is spelt.
func (s *script) defersSums() bool { return s.fuse || (s.dialect == DReal && s.pass != silent) }

// define returns a value as zero, a symbol or its negation.
func (s *script) define(name string, value *sum) *sum {
	switch {
	case value.isZero() || (len(value.terms) == 1 && value.terms[0].isUnit() && !value.hasOffset()):
		return value
	case s.defersSums():
		v := s.newSymbol(name)
		v.pending = value
		return v.sum().signed(value.sign)
	}
	s.bind(name, "Real", s.spell(value))
	return s.newSymbol(name).sum().signed(value.sign)
}

// spell returns the text of a sum, after writing the names that it needs.
func (s *script) spell(value *sum) smtlib.Term {
	switch {
	case s.pass == silent || (s.pass == variablesOnly && value.rational.IsPoint()):
		return zeroTerm
	case s.fuse:
		value = s.fused(value)
	case s.dialect == DReal:
		value = inline(newSum(), plusOne, value).merged()
	}
	operands := make([]smtlib.Term, 0, len(value.terms)+1)
	for _, t := range value.terms {
		if !t.isZero() {
			operands = append(operands, s.multiple(t.factor, s.nameOf(t.of)))
		}
	}
	// dReal would apply a function to a bare number in floating point.
	if s.dialect == DReal && len(operands) == 0 {
		return s.declareConstant(value.offset())
	}
	return join("+", append(operands, s.offset(value)...)...)
}

// inline adds scale·value to total. A sum of one or two terms takes in those of
// their definitions that have stood nowhere else, which keeps the size linear.
func inline(total *sum, scale factor, value *sum) *sum {
	for _, t := range value.terms {
		if t.of.pending != nil && !t.of.inlined && len(value.terms) <= 2 {
			t.of.inlined = true
			inline(total, scale.times(t.factor), t.of.pending)
		} else {
			total.terms = append(total.terms, term{scale.times(t.factor), t.of})
		}
	}
	if value.hasOffset() {
		total.addOffset(scale, value)
	}
	return total
}

// nameOf returns a symbol's text, after writing its definition if it has waited.
func (s *script) nameOf(v *symbol) smtlib.Term {
	if value := v.pending; value != nil {
		v.pending = nil
		s.equate(v.name, s.spell(value))
	} else if call := v.call; call != nil {
		v.call = nil
		s.equate(v.name, *call)
	}
	return v.text()
}

func (s *script) multiple(f factor, value smtlib.Term) smtlib.Term {
	switch {
	case f == plusOne:
		return value
	case f == minusOne:
		return smtlib.Call("-", value)
	case f.exact == nil && math.Abs(f.float) >= smallestNormal:
		return smtlib.Call("*", smtlib.Float(f.float), value)
	case s.reads(f.rat()):
		return smtlib.Call("*", smtlib.Rational(f.rat()), value)
	}
	return smtlib.Call("*", s.sharedConstant(f.rat().String(), cells.Exactly(f.rat())), value)
}

// offset returns the operand for a sum's constant, or none for zero.
func (s *script) offset(value *sum) []smtlib.Term {
	if isZero(value.rational) && math.Abs(value.float) > smallestNormal && finite(2*value.float) {
		return []smtlib.Term{smtlib.Float(value.float)}
	}
	c := value.offset()
	switch {
	case isZero(c):
		return nil
	case c.IsPoint() && s.reads(c.Lo):
		return []smtlib.Term{smtlib.Rational(c.Lo)}
	}
	return []smtlib.Term{s.declareConstant(c)}
}

// reads reports whether the dialect has a sound way to write x. dReal encloses
// a decimal within the range of normal floats, but rounds a quotient.
func (s *script) reads(x *big.Rat) bool {
	if s.dialect != DReal {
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
func (s *script) declareConstant(c cells.Interval) smtlib.Term {
	return s.declareWithin("constant"+strconv.Itoa(len(s.symbols)), c).text()
}

// sharedConstant declares a constant once for each key.
func (s *script) sharedConstant(key string, c cells.Interval) smtlib.Term {
	if _, declared := s.shared[key]; !declared {
		s.shared[key] = s.declareConstant(c)
	}
	return s.shared[key]
}
