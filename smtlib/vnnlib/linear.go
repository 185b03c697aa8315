package vnnlib

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"slices"

	"proofmap/cells"
	"proofmap/smtlib"
)

// maxNumberBits limits a computed coefficient. It admits any written number,
// and stops a long product from filling the memory.
const maxNumberBits = 1 << 16

var errTooLarge = errors.New("a number here is past the range of float64, or has too many digits")

// A term is coefficient × variable.
type term struct {
	variable
	coefficient *big.Rat
}

// A linear is constant + Σ terms. Its numbers never change.
type linear struct {
	terms    []term
	constant *big.Rat
}

func (s *script) linears(ts []smtlib.Term) ([]linear, error) {
	forms := make([]linear, len(ts))
	for i, t := range ts {
		var err error
		if forms[i], err = s.linear(t); err != nil {
			return nil, err
		}
	}
	return forms, nil
}

func (s *script) linear(t smtlib.Term) (linear, error) {
	if t.Kind == smtlib.Atom {
		return s.leaf(t)
	}
	head := t.Head()
	if len(t.Args()) == 0 || !slices.Contains([]string{"+", "-", "*", "/"}, head) {
		return linear{}, t.Errorf("%.40q isn't a linear term; use numbers, variables, +, -, * and /, as in (+ Y_0 (* 2 Y_1))", t.String())
	}
	args, err := s.linears(t.Args())
	if err != nil {
		return linear{}, err
	}
	if len(args) == 1 && head == "-" {
		return args[0].negated(), nil
	}
	result := args[0]
	for _, arg := range args[1:] {
		if result, err = combine(head, result, arg); err != nil {
			return result, t.Errorf("%v", err)
		}
	}
	return result, nil
}

func (s *script) leaf(t smtlib.Term) (linear, error) {
	if v, ok := parseVariable(t.Text); ok {
		if _, declared := s.declared[v]; !declared {
			return linear{}, t.Errorf("%v isn't declared; add (declare-const %[1]v Real) above", v)
		}
		return linear{terms: []term{{v, big.NewRat(1, 1)}}, constant: new(big.Rat)}, nil
	}
	x, err := cells.ParseNumber(t.Text)
	if err != nil {
		return linear{}, t.Errorf("expected a variable or a finite number: %.200v", err)
	}
	return linear{constant: x}, nil
}

// combine applies an operator. It may reuse the storage of a's terms.
func combine(operator string, a, b linear) (linear, error) {
	if operator == "*" && len(b.terms) > 0 {
		a, b = b, a
	}
	switch {
	case operator == "-":
		return combine("+", a, b.negated())
	case operator == "+":
		sum := linear{append(a.terms, b.terms...), new(big.Rat).Add(a.constant, b.constant)}
		return sum, checkLength(sum.constant)
	case len(b.terms) > 0:
		return a, errors.New("the term isn't linear: a variable may be multiplied or divided only by a number")
	case operator == "*":
		return a.scaled(b.constant)
	case b.constant.Sign() == 0:
		return a, errors.New("division by zero")
	}
	return a.scaled(new(big.Rat).Inv(b.constant))
}

func (l linear) negated() linear {
	negated := linear{make([]term, len(l.terms)), new(big.Rat).Neg(l.constant)}
	for i, t := range l.terms {
		negated.terms[i] = term{t.variable, new(big.Rat).Neg(t.coefficient)}
	}
	return negated
}

func (l linear) scaled(factor *big.Rat) (linear, error) {
	scaled := linear{make([]term, len(l.terms)), new(big.Rat).Mul(l.constant, factor)}
	for i, t := range l.terms {
		scaled.terms[i] = term{t.variable, new(big.Rat).Mul(t.coefficient, factor)}
		if err := checkLength(scaled.terms[i].coefficient); err != nil {
			return scaled, err
		}
	}
	return scaled, checkLength(scaled.constant)
}

// difference returns a − b with each variable at most once, in order, and no
// zero coefficient.
func difference(a, b linear) (*linear, error) {
	d := &linear{constant: new(big.Rat).Sub(a.constant, b.constant)}
	all := append(b.negated().terms, a.terms...)
	slices.SortFunc(all, func(s, t term) int { return cmp.Compare(s.rank(), t.rank()) })
	for _, t := range all {
		if last := len(d.terms) - 1; last >= 0 && d.terms[last].variable == t.variable {
			t.coefficient, d.terms = new(big.Rat).Add(t.coefficient, d.terms[last].coefficient), d.terms[:last]
		}
		if err := checkRange(t.coefficient); err != nil {
			return nil, err
		}
		if t.coefficient.Sign() != 0 {
			d.terms = append(d.terms, t)
		}
	}
	if d.boundsInput() {
		return d, cmp.Or(checkRange(d.constant), checkRange(d.root()))
	}
	return d, checkRange(d.constant)
}

// rank orders the inputs before the outputs.
func (v variable) rank() int64 {
	if v.output {
		return int64(v.index) + math.MaxInt32
	}
	return int64(v.index)
}

// boundsInput reports whether the form's only variable is an input.
func (l *linear) boundsInput() bool { return len(l.terms) == 1 && !l.terms[0].output }

// root returns the value of the only variable at which the form is 0.
func (l *linear) root() *big.Rat {
	x, c := new(big.Rat).Neg(l.constant), l.terms[0].coefficient
	if c.IsInt() && c.Num().IsInt64() && c.Num().Int64() == 1 {
		return x
	}
	return x.Quo(x, c)
}

func checkLength(x *big.Rat) error {
	if x.Num().BitLen()+x.Denom().BitLen() > maxNumberBits {
		return errTooLarge
	}
	return nil
}

func checkRange(x *big.Rat) error {
	if x.Num().BitLen()-x.Denom().BitLen() > 1000 {
		if nearest, _ := x.Float64(); math.IsInf(nearest, 0) {
			return errTooLarge
		}
	}
	return checkLength(x)
}
