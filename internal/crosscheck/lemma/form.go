package lemma

import (
	"math/big"
	"strconv"
	"strings"

	"proofmap/smtlib"
)

// A Var stands for one value of a network. The inputs come first.
type Var int32

func (v Var) String() string { return "v" + strconv.Itoa(int(v)) }

// A Form is a linear function with whole coefficients, which solvers multiply far
// sooner than fractions. It never changes.
type Form struct {
	Vars     []Var
	Factors  []*big.Int
	ExpValue *big.Int
}

// NewForm returns a positive multiple of Σ factor·variable + constant, and the multiplier.
func NewForm(vars []Var, factors []*big.Rat, constant *big.Rat) (Form, *big.Int) {
	scale, common := new(big.Int).Set(constant.Denom()), new(big.Int)
	for _, x := range factors {
		if common.Rem(scale, x.Denom()).Sign() != 0 {
			scale.Mul(scale, common.Quo(x.Denom(), common.GCD(nil, nil, scale, x.Denom())))
		}
	}
	whole := func(x *big.Rat) *big.Int {
		n := new(big.Int).Quo(scale, x.Denom())
		return n.Mul(n, x.Num())
	}
	f := Form{vars, make([]*big.Int, len(factors)), whole(constant)}
	for i, x := range factors {
		f.Factors[i] = whole(x)
	}
	return f, scale
}

func (f Form) String() string {
	text := []byte("(+ ")
	for i, v := range f.Vars {
		text = append(appendWhole(append(text, "(* "...), f.Factors[i]), " v"...)
		text = append(strconv.AppendInt(text, int64(v), 10), ") "...)
	}
	if len(f.Vars) == 0 {
		return whole(f.ExpValue)
	}
	return string(append(appendWhole(text, f.ExpValue), ')'))
}

func appendWhole(text []byte, n *big.Int) []byte {
	if n.Sign() < 0 {
		return append(new(big.Int).Neg(n).Append(append(text, "(- "...), 10), ".0)"...)
	}
	return append(n.Append(text, 10), ".0"...)
}

func whole(n *big.Int) string { return string(appendWhole(nil, n)) }

func number(x float64) string { return smtlib.Float(x).String() }

func call(head string, args ...string) string {
	return "(" + head + " " + strings.Join(args, " ") + ")"
}

// join returns an "and" or an "or" of any number of formulas.
func join(head string, formulas ...string) string {
	switch len(formulas) {
	case 0:
		return strconv.FormatBool(head == "and")
	case 1:
		return formulas[0]
	}
	return call(head, formulas...)
}

func not(formula string) string { return call("not", formula) }
