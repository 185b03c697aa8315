package lemma

// No solver has erf. Its slope is (2/√π)·exp(−x²), so it rises from −1 to 1, is convex up
// to 0, and is concave from there on. Z3 gets that much at a few constants c, and bounds
// each erf(c) by the series that defines it.

import (
	"fmt"
	"math"
	"slices"

	"proofmap/cells"
	"proofmap/nn/curve"
)

// ErfSteps is how many steps the constants of a range make.
const ErfSteps = 4

// erfReach is where erf is as near to 1 as its values are precise.
const erfReach = 5

// A knot is a point of erf's graph, with terms that are at most and at least its height.
type knot struct{ x, low, high string }

func (s *speller) giveErf(x, y spelt) {
	s.usesErf, s.given = true, append(s.given, between(y.text, cells.Range{Lo: -1, Hi: 1}, false, false))
	span, found := onGrid(x.guess, erfReach)
	if !found {
		return
	}
	var constants []float64
	for i := range ErfSteps + 1 {
		constants = append(constants, span.Lo+(span.Hi-span.Lo)*float64(i)/ErfSteps)
	}
	here, previous := knot{x.text, y.text, y.text}, knot{}
	for i, c := range slices.Compact(constants) {
		next := s.erfAt(c)
		s.given = append(s.given,
			implies(call("<=", next.x, here.x), call("<=", next.low, here.high)),
			implies(call("<=", here.x, next.x), call("<=", here.low, next.high)))
		if i > 0 {
			s.given = append(s.given, bends(here, previous, next), bends(previous, here, next), bends(previous, next, here))
		}
		previous = next
	}
}

func implies(premise, conclusion string) string { return join("or", not(premise), conclusion) }

// bends says of three knots in order, on one side of 0, which side of the outer ones' chord
// the middle one is on. No weight is negative, so each height may give way to its bound.
func bends(p, q, r knot) string {
	weighted := func(from, to knot, height string) string {
		return call("*", call("+", to.x, call("-", from.x)), height)
	}
	ordered := join("and", call("<=", p.x, q.x), call("<=", q.x, r.x))
	return implies(ordered, join("and",
		implies(call("<=", "0.0", p.x), call(">=", weighted(p, r, q.high), call("+", weighted(q, r, p.low), weighted(p, q, r.low)))),
		implies(call("<=", r.x, "0.0"), call("<=", weighted(p, r, q.low), call("+", weighted(q, r, p.high), weighted(p, q, r.high))))))
}

// erfAt returns the knot at c, with bounds that a question of their own confirms.
func (s *speller) erfAt(c float64) knot {
	if c == 0 {
		return knot{"0.0", "0.0", "0.0"}
	}
	bounds := loosened(curve.Erf.Enclose(cells.Only(math.Abs(c))))
	s.constants = append(s.constants, erfQuestion(math.Abs(c), bounds))
	if c < 0 { // it is odd
		bounds = bounds.Neg()
	}
	return knot{number(c), number(bounds.Lo), number(bounds.Hi)}
}

// erfQuestion asks whether erf(c) may be out of bounds, where √π·erf(c) = 2·∫₀ᶜ exp(−t²) dt
// and π = 4·(atan ½ + atan ⅓).
func erfQuestion(c float64, bounds cells.Range) *Question {
	const atanTerms = 28 // 4^−28 is far below the precision of a value
	integral, first, second, root, value := Var(0).String(), Var(1).String(), Var(2).String(), Var(3).String(), Var(4).String()
	terms := 1
	for size := 1.0; size > 0x1p-16/(1<<valueBits); terms++ {
		size *= c * c / float64(terms)
	}
	about := fmt.Sprintf("the value of erf(%v)", c)
	return &Question{Topic: ErfValue, Logic: Polynomials, About: about, Key: about, formula: join("and",
		inSeries(integral, number(c), terms, true), inSeries(first, "0.5", atanTerms, false), inSeries(second, "(/ 1.0 3.0)", atanTerms, false),
		call(">", root, "0.0"), call("=", call("*", root, root), call("*", "4.0", call("+", first, second))),
		call("=", call("*", root, value), call("*", "2.0", integral)), not(between(value, bounds, false, false)))}
}

// inSeries puts y between two successive partial sums of Σ (−1)ⁿ·x^(2n+1)/(2n + 1), which is
// atan x, or of that with each term over n!, which is ∫₀ˣ exp(−t²) dt. For every x ≥ 0 those
// that end by adding are above the value and the others below, as is so of the integrands.
func inSeries(y, x string, terms int, factorials bool) string {
	partial := func(last int) string {
		sum := "0.0"
		for n := last; n >= 0; n-- { // by Horner's rule
			if factorials {
				sum = call("/", sum, number(float64(n+1)))
			}
			sum = call("+", call("/", "1.0", number(float64(2*n+1))), call("-", call("*", x, x, sum)))
		}
		return call("*", x, sum)
	}
	odd := terms | 1
	return join("and", call("<=", partial(odd), y), call("<=", y, partial(odd+1)))
}
