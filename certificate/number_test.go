package certificate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// anyWord favours the ends of the mantissa's range, and exponents that are close.
func anyWord(rng *rand.Rand) word {
	m := []int64{0, 1 << 60, 1<<61 - 1, 1 << 61, rng.Int64N(1 << 61), rng.Int64N(1 << 61), rng.Int64N(100)}[rng.IntN(7)]
	w := floorWord(m, int64(rng.NormFloat64()*math.Pow(5, float64(rng.IntN(4))))-60)
	return w.facing(rng.IntN(2) == 0)
}

func encloses[N number[N]](s span[N], x *big.Rat) bool {
	return s.lo.rat().Cmp(x) <= 0 && x.Cmp(s.hi.rat()) <= 0
}

func TestWordsRoundOutwardAndBarely(t *testing.T) {
	rng, field := rand.New(rand.NewPCG(1, 1)), newWords(t.Context())
	for range 20_000 {
		a, b := anyWord(rng), anyWord(rng)
		check := func(name string, op func(rounding) word, exact *big.Rat, scale word) {
			s := span[word]{op(down), op(up)}
			if !encloses(s, exact) || scale.shift(-58).less(s.width()) {
				t.Fatalf("%s of %v and %v gives %v", name, a, b, s)
			}
		}
		check("add", func(r rounding) word { return a.add(b, r) }, new(big.Rat).Add(a.rat(), b.rat()), most(abs(a), abs(b)))
		check("mul", func(r rounding) word { return a.mul(b, r) }, new(big.Rat).Mul(a.rat(), b.rat()), abs(a.mul(b, up)))
		if b.sign() != 0 {
			exact := new(big.Rat).Quo(a.rat(), b.rat())
			check("quo", func(r rounding) word { return a.quo(b, r) }, exact, abs(a.quo(b, up)))
			check("fromRat", func(r rounding) word { return field.FromRat(exact, r) }, exact, abs(a.quo(b, up)))
		}
		if a.less(b) != (a.rat().Cmp(b.rat()) < 0) || a.sign() != a.rat().Sign() {
			t.Fatalf("wrong order of %v and %v", a, b)
		}
		if x := math.Float64frombits(rng.Uint64() >> (12 * rng.IntN(2))); finite(x) && field.FromFloat(x).rat().Cmp(new(big.Rat).SetFloat64(x)) != 0 {
			t.Fatalf("%g isn't read exactly", x)
		}
	}
}

func TestExpAndSqrt(t *testing.T) {
	// The digits of e are the oracle for the rationals, and they for the words.
	exact := newRationals(t.Context(), basePrecision)
	below, _ := new(big.Rat).SetString("2.718281828459045235360287471352662497")
	above, _ := new(big.Rat).SetString("2.718281828459045235360287471352662498")
	if e := exact.Exp(exact.one); e.lo.rat().Cmp(below) < 0 || e.hi.rat().Cmp(above) > 0 || e.empty() {
		t.Fatalf("e is in [%v, %v]", e.lo.rat().FloatString(40), e.hi.rat().FloatString(40))
	}
	rng, fast, finer := rand.New(rand.NewPCG(2, 2)), newWords(t.Context()), newRationals(t.Context(), 2*basePrecision)
	for range 1500 {
		x := anyWord(rng)
		if !abs(x).less(fast.expLimit) {
			x = fast.FromFloat((2*rng.Float64() - 1) * maxExp)
		}
		got, want, finest := fast.Exp(x), exact.Exp(rational{x.rat()}), finer.Exp(rational{x.rat()})
		if !encloses(want, finest.lo.rat()) || !encloses(want, finest.hi.rat()) {
			t.Fatalf("the precisions disagree on exp(%v)", x)
		}
		if !encloses(got, want.lo.rat()) || !encloses(got, want.hi.rat()) || got.lo.shift(-42).less(got.width()) {
			t.Fatalf("exp(%v) is not in %v, or that is wide", x, got)
		}
		root := fast.value(root, abs(x))
		if !encloses(span[rational]{rational{root.lo.rat()}.mul(rational{root.lo.rat()}, down), rational{root.hi.rat()}.mul(rational{root.hi.rat()}, up)}, abs(x).rat()) {
			t.Fatalf("the root of %v is not in %v", x, root)
		}
	}
}

func TestWordFormsEncloseExactSums(t *testing.T) {
	rng, fast := rand.New(rand.NewPCG(3, 3)), newWords(t.Context())
	const symbols = 12
	for range 100 {
		// Each form comes with its exact value at one corner.
		corner, forms, values := []word{fast.one}, []form[word]{fast.Unit(unity)}, []*big.Rat{big.NewRat(1, 1)}
		for s := range symbol(symbols) {
			e := fast.one.facing(rng.IntN(2) == 0)
			corner, forms, values = append(corner, e), append(forms, fast.Unit(s+1)), append(values, e.rat())
		}
		for range 10 {
			slack := abs(anyWord(rng)).shift(-40 * rng.IntN(3))
			exact := slack.facing(rng.IntN(2) == 0).rat()
			var terms []term[word]
			for range rng.IntN(40) {
				weight, i := anyWord(rng), rng.IntN(len(forms))
				terms = append(terms, term[word]{weight, forms[i]})
				exact.Add(exact, new(big.Rat).Mul(weight.rat(), values[i]))
			}
			f := fast.Combine(terms, slack)
			miss := new(big.Rat).Set(exact)
			for i := range f.Len() {
				s, c := f.At(i)
				miss.Sub(miss, new(big.Rat).Mul(c.rat(), corner[s].rat()))
			}
			if miss.Abs(miss).Cmp(f.Slack().rat()) > 0 || !encloses(f.Bounds(), exact) {
				t.Fatalf("%v misses its value", f)
			}
			forms, values = append(forms, f), append(values, exact)
		}
	}
}

func TestBandsHoldAndAreTight(t *testing.T) {
	t.Run("words", func(t *testing.T) { testBands(t, newWords(t.Context()), 3000) })
	t.Run("rationals", func(t *testing.T) { testBands(t, newRationals(t.Context(), basePrecision), 200) })
}

func testBands[N number[N]](t *testing.T, a *algebra[N], rounds int) {
	functions := []func(float64) float64{
		relu: func(x float64) float64 { return max(x, 0) }, sigmoid: func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
		exponential: math.Exp, square: func(x float64) float64 { return x * x },
		root: math.Sqrt, reciprocal: func(x float64) float64 { return 1 / x },
	}
	float := func(x N) float64 { f, _ := x.rat().Float64(); return f }
	rng := rand.New(rand.NewPCG(4, 4))
	for round := range rounds {
		f := curve(round % len(functions))
		lo := rng.NormFloat64() * math.Pow(10, 2*rng.Float64()-1)
		if f == root || f == reciprocal {
			lo = math.Abs(lo)
		}
		hi := lo + math.Pow(10, 4.5*rng.Float64()-3)
		slope, rest, image := a.band(f, span[N]{a.FromFloat(lo), a.FromFloat(hi)}, false)
		s, lowest, highest, noise := float(slope), math.Inf(1), math.Inf(-1), 0.0
		bottom, top := float(image.lo), float(image.hi)
		for i := range 1001 {
			x := lo + (hi-lo)*math.Pow(float64(i)/1000, 2)
			y := functions[f](x)
			if noise = max(noise, 1e-13*(math.Abs(y)+math.Abs(s*x))); y < bottom-noise || y > top+noise {
				t.Fatalf("curve %d leaves its range at %g", f, x)
			}
			lowest, highest = min(lowest, y-s*x), max(highest, y-s*x)
		}
		if lowest < float(rest.lo)-noise || highest > float(rest.hi)+noise || (f != relu && float(rest.width()) > 1.02*(highest-lowest)+noise) {
			t.Fatalf("curve %d on [%g, %g]: the rest is [%g, %g], and samples give [%g, %g]", f, lo, hi, float(rest.lo), float(rest.hi), lowest, highest)
		}
	}
}
