package certificate

import "math/big"

// A symbol names a function of the input point whose value lies in [−1, 1]
// throughout a region. Symbol 0 is the constant 1, the next ones are the scaled
// inputs, and each later one is a neuron's place in its band.
type symbol int32

const unity symbol = 0

// A form encloses a value: at each point of a region, the value is within the
// slack of Σ coefficient·symbol.
type form[N number[N]] interface {
	Len() int
	At(i int) (symbol, N) // in rising order of symbols
	Slack() N
	Prefix(n int) form[N] // the first n coefficients, with the same slack
	Bounds() span[N]
}

// A term is weight·form.
type term[N number[N]] struct {
	weight N
	form   form[N]
}

// last returns a form's highest symbol, which is unity for a constant.
func last[N number[N]](f form[N]) symbol {
	if f.Len() == 0 {
		return unity
	}
	s, _ := f.At(f.Len() - 1)
	return s
}

func varies[N number[N]](f form[N]) bool { return last(f) != unity }

// An algebra adds to a field the operations that are alike for both kinds.
type algebra[N number[N]] struct {
	field[N]
	zero, one N
	expLimit  N
	nothing   form[N] // exactly 0
	hillBits  int

	terms, floors []term[N] // scratch
}

func newAlgebra[N number[N]](f field[N]) *algebra[N] {
	a := &algebra[N]{field: f, one: f.FromFloat(1), expLimit: f.FromFloat(maxExp), hillBits: roughHills}
	a.nothing = f.Combine(nil, a.zero)
	return a
}

func (a *algebra[N]) enclose(lo, hi *big.Rat) span[N] {
	return span[N]{a.FromRat(lo, down), a.FromRat(hi, up)}
}

func (a *algebra[N]) sum(slack N, terms ...term[N]) form[N] {
	a.terms = append(a.terms[:0], terms...)
	return a.Combine(a.terms, slack)
}

// constant returns the form of a value that is known only to lie in s.
func (a *algebra[N]) constant(s span[N]) form[N] {
	centre, radius := s.ball()
	return a.sum(radius, term[N]{centre, a.Unit(unity)})
}

// line encloses slope·x + offset + scale·e, where x is a value in within that f
// encloses, and the three factors are any numbers of their spans.
func (a *algebra[N]) line(f form[N], within, slope, offset, scale span[N], e symbol) form[N] {
	k, kRadius := slope.ball()
	b, bRadius := offset.ball()
	c, cRadius := scale.ball()
	slack := kRadius.mul(within.largest(), up).add(bRadius, up).add(cRadius, up)
	return a.sum(slack, term[N]{k, f}, term[N]{b, a.Unit(unity)}, term[N]{c, a.Unit(e)})
}

// substitute puts images[s] in the place of each symbol s.
func (a *algebra[N]) substitute(f form[N], images []form[N]) form[N] {
	a.terms = a.terms[:0]
	for i := range f.Len() {
		s, coefficient := f.At(i)
		a.terms = append(a.terms, term[N]{coefficient, images[s]})
	}
	return a.Combine(a.terms, f.Slack())
}
