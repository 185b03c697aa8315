package encoder

import (
	"math"
	"math/big"
)

// A factor is an exact number. Most are weights, which need no rational.
type factor struct {
	float float64
	exact *big.Rat // nil when float is the number
}

var plusOne, minusOne = factor{float: 1}, factor{float: -1}

func factorOf(x *big.Rat) factor {
	nearest, exact := x.Float64()
	if exact {
		return factor{float: nearest}
	}
	return factor{nearest, x}
}

func (f factor) rat() *big.Rat {
	if f.exact != nil {
		return f.exact
	}
	return rat(f.float)
}

func (f factor) isZero() bool { return f.exact == nil && f.float == 0 }

func (f factor) isUnit() bool { return f.exact == nil && math.Abs(f.float) == 1 }

func (f factor) times(g factor) factor {
	if f.exact == nil && g.exact == nil && (f.isUnit() || g.isUnit()) {
		return factor{float: f.float * g.float}
	}
	return factorOf(new(big.Rat).Mul(f.rat(), g.rat()))
}

// A symbol is a name of the script.
type symbol struct {
	name  string
	index int // in the order of making

	// For dReal, pending is a definition that hasn't been written, and inlined
	// says that it has stood in the name's place once.
	pending *sum
	inlined bool

	bounds Range  // of a variable
	band   bool   // a variable that is never declared, since fusing absorbs it
	hinge  *hinge // if it is an unstable ReLU, when fusing
}

// A hinge is the argument of a ReLU, and its range.
type hinge struct {
	argument *sum
	Range
}

// A term is a multiple of a symbol. With no symbol it is zero.
type term struct {
	factor
	of *symbol
}

// A sum is its terms plus a constant.
type sum struct {
	terms    []term
	constant enclosure
}

func newSum(terms ...term) *sum {
	s := &sum{constant: exactly(zero)}
	for _, t := range terms {
		s.add(plusOne, t)
	}
	return s
}

func (s *sum) add(scale factor, t term) {
	if t.of != nil && !scale.isZero() {
		s.terms = append(s.terms, term{scale.times(t.factor), t.of})
	}
}

func (s *sum) addConstant(scale factor, c enclosure) {
	if c.isZero() {
		return
	}
	if scale != plusOne {
		c = c.times(exactly(scale.rat()))
	}
	if !s.constant.isZero() {
		c = c.plus(s.constant)
	}
	s.constant = c
}

// plus adds a multiple of another sum, and returns s.
func (s *sum) plus(scale factor, other *sum) *sum {
	for _, t := range other.terms {
		s.add(scale, t)
	}
	s.addConstant(scale, other.constant)
	return s
}

// merge leaves one term for each symbol. dReal would add their factors in
// floating point.
func (s *sum) merge() {
	places := make(map[*symbol]int, len(s.terms))
	merged := s.terms[:0]
	for _, t := range s.terms {
		if i, seen := places[t.of]; seen {
			merged[i].factor = factorOf(new(big.Rat).Add(merged[i].rat(), t.rat()))
		} else {
			places[t.of], merged = len(merged), append(merged, t)
		}
	}
	s.terms = merged
}
