package lemma

import (
	"math/big"
	"slices"

	"proofmap/cells"
	"proofmap/query"
	"proofmap/smtlib"
)

// A proof is one in the making. It is not safe for concurrent use.
type proof struct {
	*Network
	parts       []*Fact // only their names are used: they are the condition's, in order
	sides       [][2]*Fact
	definitions []*Fact
	facts       int
	leaves      []*Region
	asked       map[string]bool // the keys of the shared questions so far
	emit        func([]*Question) error
}

// A Region is the points of the box that meet some hypotheses.
type Region struct {
	proof      *proof
	path       []*Region // from the whole box down to itself
	hypothesis *Fact
}

// Prove gives a planner the region of a whole box, to show that no point of it meets
// a condition. It passes the questions to emit, each after those that it rests on.
//
// An atom counts as true where its value may be undefined.
func Prove(n *Network, condition query.Condition, box cells.Box, emit func([]*Question) error, planner func(*Region) error) error {
	p := &proof{Network: n, definitions: make([]*Fact, len(n.Values)), asked: map[string]bool{}, emit: emit}
	root, given := p.whole(box)
	for _, part := range condition {
		p.parts = append(p.parts, root.fact(Fact{formula: p.spell(part)}))
	}
	if err := planner(root); err != nil {
		return err
	}
	// Some point meets the condition, and is in no leaf.
	outside, hypotheses := []string{p.violation()}, map[*Fact]bool{}
	var names []*Fact
	for _, leaf := range p.leaves {
		var all []string
		for _, r := range leaf.path[1:] {
			if all = append(all, r.hypothesis.statement()); !hypotheses[r.hypothesis] {
				hypotheses[r.hypothesis], names = true, append(names, r.hypothesis)
			}
		}
		outside = append(outside, not(join("and", all...)))
	}
	cover := root.ask(Cover, "that the leaves cover the box", given, join("and", outside...))
	cover.names = slices.Concat(cover.names, names, p.parts)
	return emit([]*Question{cover})
}

// whole returns the region of a box, and the facts that say what it is.
func (p *proof) whole(box cells.Box) (root *Region, given []*Fact) {
	root = &Region{proof: p}
	root.path = []*Region{root}
	for i, side := range box {
		lo, _ := NewForm([]Var{Var(i)}, []*big.Rat{big.NewRat(1, 1)}, new(big.Rat).Neg(side.Lo))
		hi, _ := NewForm([]Var{Var(i)}, []*big.Rat{big.NewRat(-1, 1)}, side.Hi)
		p.sides = append(p.sides, [2]*Fact{root.fact(Fact{form: &lo}), root.fact(Fact{form: &hi})})
		given = append(given, p.sides[i][:]...)
	}
	return root, given
}

// ShearCover asks whether some point of a box lies, after a shear, outside another.
func ShearCover(s query.Shear, old, sheared cells.Box) *Question {
	root, given := new(proof).whole(old)
	var inside []string
	for i, side := range sheared {
		terms := []string{Var(i).String(), "0.0"}
		for j := 0; i == s.Input && j < len(s.Weights); j++ {
			if j != i {
				terms = append(terms, call("*", number(s.Weights[j]), Var(j).String()))
			}
		}
		x := call("-", terms...)
		inside = append(inside, call("<=", smtlib.Rational(side.Lo).String(), x), call("<=", x, smtlib.Rational(side.Hi).String()))
	}
	return root.ask(Cover, "that the sheared box covers the box", given, not(join("and", inside...)))
}

func (p *proof) spell(part query.Part) string {
	var args []string
	for _, arg := range part.Args {
		args = append(args, p.parts[arg].name())
	}
	switch part.Kind {
	case query.And:
		return join("and", args...)
	case query.Or:
		return join("or", args...)
	case query.Atom:
		v := p.Atoms[part.Value]
		for _, partial := range p.Doubts[v] {
			args = append(args, not(defined(partial)))
		}
		return join("or", append(args, call(part.Relation.String(), v.String(), "0.0"))...)
	}
	panic("lemma: unknown kind of part")
}

func (p *proof) violation() string { return p.parts[len(p.parts)-1].name() }

// ProvePoint is like [Prove], to show that a point lies in a box and meets a condition:
// that its negation is false there, even if what may be undefined counts as true.
func ProvePoint(n *Network, condition query.Condition, box cells.Box, point cells.Point, emit func([]*Question) error, planner func(query.Condition, *Region) error) error {
	negation := slices.Clone(condition)
	for i := range negation {
		part := &negation[i]
		part.Kind, part.Relation = [...]query.Kind{query.Atom: query.Atom, query.And: query.Or, query.Or: query.And}[part.Kind], part.Relation.Not()
	}
	var sides []string
	for i, side := range box {
		x := smtlib.Rational(point[i]).String()
		sides = append(sides, call("<=", smtlib.Rational(side.Lo).String(), x), call("<=", x, smtlib.Rational(side.Hi).String()))
	}
	if err := emit([]*Question{{Topic: Cover, Logic: Arithmetic, About: "that the point lies in the box", formula: not(join("and", sides...))}}); err != nil {
		return err
	}
	return Prove(n, negation, point.Box(), emit, func(r *Region) error { return planner(negation, r) })
}

// Side returns the lower (0) or upper (1) bound of an input in the whole box.
func (r *Region) Side(input Var, side int) *Fact { return r.proof.sides[input][side] }

// holds reports whether inner is r, or lies within it.
func (r *Region) holds(inner *Region) bool {
	return len(r.path) <= len(inner.path) && inner.path[len(r.path)-1] == r
}

func (r *Region) narrow(hypothesis Fact) *Region {
	part := &Region{proof: r.proof}
	part.path = append(slices.Clip(r.path), part)
	part.hypothesis = part.fact(hypothesis)
	return part
}

// Assume returns the part of the region in which a form is at least 0, and that fact.
func (r *Region) Assume(form Form) (*Region, *Fact) {
	part := r.narrow(Fact{form: &form})
	return part, part.hypothesis
}

// Case returns the part of the region in which a part of the condition holds.
func (r *Region) Case(id query.PartID) *Region {
	return r.narrow(Fact{formula: r.proof.parts[id].name()})
}

// Refute makes the region a leaf: it claims that the condition can't hold there with the
// premises. It emits that question, after those of the lemmas that it needs.
func (r *Region) Refute(premises []*Fact) error {
	p := r.proof
	for _, outer := range r.path[1:] {
		premises = append(slices.Clip(premises), outer.hypothesis)
	}
	leaf := r.ask(Leaf, "a leaf", premises, p.violation())
	leaf.names, p.leaves = append(leaf.names, p.parts...), append(p.leaves, r)
	return p.emit(p.pending(nil, leaf))
}

// pending appends a question, after those that it needs, unless it has been emitted.
func (p *proof) pending(questions []*Question, q *Question) []*Question {
	if q.emitted || p.asked[q.Key] {
		return questions
	}
	if q.Key != "" {
		p.asked[q.Key] = true
	} else {
		q.emitted = true
	}
	for _, need := range q.needs {
		questions = p.pending(questions, need)
	}
	return append(questions, q)
}
