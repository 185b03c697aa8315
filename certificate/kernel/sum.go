package kernel

import (
	"maps"
	"slices"
)

// A line encloses a value as gain·row + offset + own·variable. The row may be nil.
type line struct {
	gain     span
	row      *row
	offset   span
	own      span
	variable int32
}

// A sum adds up lines, over variables that lie in [−1, 1]. Every bound is made by
// one: a [fixedSum] in words, or an [exactSum]. It starts at 0, and is not safe for
// concurrent use.
type sum interface {
	// prepare puts a line in the form that this kind of sum adds.
	prepare(line) image
	// add adds weight·image.
	add(weight span, im *image)
	// substitute adds a row, with images[v] in the place of each variable v. It may
	// read them from a table of them, which may be nil.
	substitute(r *row, images []image, coarse *table)
	// eliminate replaces the sum's last variables, count of them from first on. A
	// variable gives way to lines[·][0] if its coefficient is positive, else to
	// lines[·][1], and to [−1, 1] if that is nil. Both enclose it, so the choice
	// can't be unsound. If lower isn't nil it gives the first line, by the variable's place.
	// Otherwise the sum may use only a table of the first lines, which may be nil.
	eliminate(first, count int32, lines [][2]*image, lower func(int32) *image, below *table)
	// take returns the total, and starts again at 0.
	take() row
	// release ends the use of a sum that is 0.
	release()
}

// newSum returns a sum over so many variables, for the caller to take and release. In
// rationals it tells proceed of its products, and becomes unknown if that says no.
func (a arithmetic) newSum(variables int32, proceed func(products int) bool) sum {
	if a.bits == 0 {
		return newFixedSum(variables)
	}
	return &exactSum{proceed: proceed, coefficients: map[int32]span{}}
}

// An exactSum is in rationals.
type exactSum struct {
	proceed      func(products int) bool
	offset       span
	coefficients map[int32]span
}

func (*exactSum) prepare(l line) image {
	if l.row != nil {
		l.row = new(*l.row)
	}
	return image{line: &l}
}

func (*exactSum) release() {}

func (s *exactSum) add(weight span, im *image) {
	l, weight := im.line, arithmetic{1}.adopt(weight)
	if !s.proceed((1 + l.row.length()) * l.offset.cost()) {
		s.offset = unknown
	}
	if s.offset = s.offset.add(weight.mul(l.offset)); !s.offset.known() {
		return
	}
	if !l.own.isZero() {
		s.coefficients[l.variable] = s.coefficients[l.variable].add(weight.mul(l.own))
	}
	if l.row != nil && !l.gain.isZero() {
		weight = weight.mul(l.gain)
		s.offset = s.offset.add(weight.mul(l.row.offset))
		for variable, coefficient := range l.row.terms {
			s.coefficients[variable] = s.coefficients[variable].add(weight.mul(coefficient))
		}
	}
}

func (s *exactSum) substitute(r *row, images []image, _ *table) {
	s.offset = s.offset.add(arithmetic{1}.adopt(r.offset))
	for variable, weight := range r.terms {
		s.add(weight, &images[variable])
	}
}

func (s *exactSum) eliminate(first, count int32, lines [][2]*image, _ func(int32) *image, _ *table) {
	for i := range count {
		c := s.coefficients[first+i]
		delete(s.coefficients, first+i)
		sign, _ := c.signs()
		if side := max(-sign, 0); lines != nil && lines[i][side] != nil && !c.isZero() {
			s.add(c, lines[i][side])
		} else {
			s.offset = s.offset.add(c.mul(symmetric))
		}
	}
}

func (s *exactSum) take() row {
	var entries []entry
	for _, variable := range slices.Sorted(maps.Keys(s.coefficients)) {
		if c := s.coefficients[variable]; !c.isZero() {
			entries = append(entries, entry{variable, c})
		}
	}
	total := listed(s.offset, entries...)
	s.offset = span{}
	clear(s.coefficients)
	return total
}
