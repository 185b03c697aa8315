package lemma

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"proofmap/cells"
	"proofmap/nn/curve"
	"proofmap/smtlib"
)

// A point gives each variable an exact value.
type point map[string]*big.Rat

func (p point) value(t smtlib.Term) *big.Rat {
	if x := p[t.Text]; x != nil {
		return new(big.Rat).Set(x)
	} else if x, err := t.Rational(); err == nil {
		return x
	}
	x := p.value(t.Args()[0])
	for _, arg := range t.Args()[1:] {
		map[string]func(a, b *big.Rat) *big.Rat{"+": x.Add, "*": x.Mul, "/": x.Quo}[t.Head()](x, p.value(arg))
	}
	if t.Head() == "-" {
		x.Neg(x)
	}
	return x
}

func (p point) meets(t smtlib.Term) bool {
	switch args := t.Args(); t.Head() {
	case "not":
		return !p.meets(args[0])
	case "or":
		return slices.ContainsFunc(args, p.meets)
	case "and":
		return !slices.ContainsFunc(args, func(arg smtlib.Term) bool { return !p.meets(arg) })
	default:
		order := p.value(args[0]).Cmp(p.value(args[1]))
		return map[string]bool{"<=": order <= 0, ">=": order >= 0}[t.Head()]
	}
}

func parse(t *testing.T, formula string) smtlib.Term {
	term, err := smtlib.NewReader(strings.NewReader(formula)).Next()
	if err != nil {
		t.Fatal(err)
	}
	return term
}

func exactly(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }

// A false premise would let a solver prove anything.
func TestWhatIsGivenOfErfIsTrue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		s, lo, width := new(speller), 14*random.Float64()-7, math.Ldexp(8, -random.IntN(16))
		x := s.declare(cells.Range{Lo: lo, Hi: lo + width})
		y := s.Apply(curve.Erf, x)
		given := parse(t, join("and", s.given...))
		for _, at := range []float64{lo, lo + width*random.Float64(), lo - width, 0, -lo, 20*random.Float64() - 10} { // the range is only a guess
			truth, _ := curve.Erf.Exact(cells.Exactly(exactly(at)), 128)
			if !(point{x.text: exactly(at), y.text: truth.Middle()}).meets(given) {
				t.Errorf("what is given over %v rules out erf(%v)", x.guess, at)
			}
		}
		for _, off := range []float64{-1, 1} {
			if at := lo + width/3; (point{x.text: exactly(at), y.text: exactly(math.Erf(at) + off*width*width)}).meets(given) {
				t.Errorf("what is given over %v lets erf(%v) be off by %v", x.guess, at, off*width*width)
			}
		}
	}
}

func TestASeriesHoldsItsValueHoweverShort(t *testing.T) {
	for _, x := range []float64{0.25, 0.5, 1, 3} {
		for _, terms := range []int{1, 2, 5} {
			for factorials, y := range map[bool]float64{false: math.Atan(x), true: math.Erf(x) * math.SqrtPi / 2} {
				if !(point{"y": exactly(y)}).meets(parse(t, inSeries("y", number(x), terms, factorials))) {
					t.Errorf("%d terms at %v rule out %v", terms, x, y)
				}
			}
		}
	}
}
