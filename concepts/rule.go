package concepts

import (
	"fmt"
	"slices"

	"proofmap/concepts/conspec"
	"proofmap/query"
)

// maxContests limits the comparisons of all expressions together. It admits
// predict for each of 4,000 classes.
const maxContests = 1 << 24

// A contest holds where one score is greater than another. A tie fails.
type contest struct{ winner, loser int }

// ordered returns the contest with its lower-numbered score first, and the
// relation of their difference to 0 where c holds.
func (c contest) ordered() (contest, query.Relation) {
	if c.winner > c.loser {
		return contest{c.loser, c.winner}, query.Less
	}
	return c, query.Greater
}

// A rule is an expression's meaning. An atom is the And of its contests.
type rule struct {
	op   conspec.Op // Not, And or Or
	own  []contest  // And
	args []*rule
}

// contests visits every contest of the rule.
func (r *rule) contests(visit func(contest)) {
	for _, c := range r.own {
		visit(c)
	}
	for _, arg := range r.args {
		arg.contests(visit)
	}
}

func (r *rule) isConjunction() bool {
	return r.op == conspec.And && !slices.ContainsFunc(r.args, func(arg *rule) bool { return !arg.isConjunction() })
}

// truth evaluates the rule, given the truth of its atoms.
func (r *rule) truth(atom func(*rule) bool) bool {
	switch {
	case r.args == nil:
		return atom(r)
	case r.op == conspec.Not:
		return !r.args[0].truth(atom)
	case r.op == conspec.Or:
		return slices.ContainsFunc(r.args, func(arg *rule) bool { return arg.truth(atom) })
	}
	return !slices.ContainsFunc(r.args, func(arg *rule) bool { return !arg.truth(atom) })
}

func (r *rule) holds(scores []float64) bool {
	return r.truth(func(atom *rule) bool {
		return !slices.ContainsFunc(atom.own, func(c contest) bool { return !(scores[c.winner] > scores[c.loser]) })
	})
}

// maxTabledAtoms limits a truth table.
const maxTabledAtoms = 10

// isTautology reports whether a truth table shows that the rule holds whatever
// its atoms do, as p v ~p does. A back end would meet an exact tie in each case.
func (r *rule) isTautology() bool {
	// A table's row gives the atoms their values in the order that they are asked for.
	for row := range 1 << maxTabledAtoms {
		var asked []*rule
		holds := r.truth(func(atom *rule) bool {
			i := slices.Index(asked, atom)
			if i < 0 && len(asked) <= maxTabledAtoms {
				i, asked = len(asked), append(asked, atom)
			}
			return i >= 0 && row>>i&1 == 1
		})
		if !holds || len(asked) > maxTabledAtoms {
			return false
		}
	}
	return true
}

func (r *rule) formula(atom func(contest) *query.Formula) *query.Formula {
	var parts []*query.Formula
	for _, c := range r.own {
		parts = append(parts, atom(c))
	}
	for _, arg := range r.args {
		parts = append(parts, arg.formula(atom))
	}
	switch r.op {
	case conspec.Not:
		return query.Not(parts[0])
	case conspec.Or:
		return query.Any(parts...)
	}
	return query.All(parts...)
}

// A lowering turns the expressions of one module into rules.
type lowering struct {
	*Problem
	classes    []int            // the scores that predict compares
	irrelevant []int            // those of the concepts that no hasCon of the module names
	atoms      map[string]*rule // of the module, so that equal ones are one
	count      int              // of the contests so far, in all modules
}

func (p *Problem) lowerModules(regions map[string]*region) error {
	l := lowering{Problem: p}
	if p.head != nil {
		for i := range p.head.classes {
			l.classes = append(l.classes, p.firstHead+i)
		}
	} else {
		for _, class := range p.spec.Classes {
			l.classes = append(l.classes, p.scoreOf[key(class)])
		}
	}
	for m, module := range p.spec.Modules {
		l.findIrrelevant(module)
		l.atoms = map[string]*rule{}
		for i := range module.Claims {
			c := &module.Claims[i]
			if p.claims = append(p.claims, claim{c, m, regions[module.Class], l.rule(c.Expr)}); l.count > maxContests {
				return fmt.Errorf("%s:%d: the specification is past the limit of %d comparisons", p.sources.Spec, c.Line, maxContests)
			}
		}
	}
	return nil
}

func (l *lowering) findIrrelevant(module conspec.Module) {
	relevant := map[string]bool{}
	for _, c := range module.Claims {
		c.Expr.Atoms(func(atom *conspec.Expr) {
			if atom.Op == conspec.HasCon {
				relevant[atom.Names[0]] = true
			}
		})
	}
	l.irrelevant = nil
	for _, concept := range l.spec.Concepts {
		if len(relevant) > 0 && !relevant[concept] {
			l.irrelevant = append(l.irrelevant, l.scoreOf[key(concept)])
		}
	}
}

func (l *lowering) rule(e *conspec.Expr) *rule {
	switch e.Op {
	case conspec.Predict:
		own := l.scoreOf[key(e.Names[0])]
		if l.head != nil {
			own = l.firstHead + l.head.index(e.Names[0])
		}
		return l.beats(own, slices.DeleteFunc(slices.Clone(l.classes), func(score int) bool { return score == own }))
	case conspec.HasCon:
		return l.beats(l.scoreOf[key(e.Names[0])], l.irrelevant)
	case conspec.Stronger:
		return l.beats(l.scoreOf[key(e.Names[1])], []int{l.scoreOf[key(e.Names[2])]})
	case conspec.Implies:
		premise := &rule{op: conspec.Not, args: []*rule{l.rule(e.Args[0])}}
		return &rule{op: conspec.Or, args: []*rule{premise, l.rule(e.Args[1])}}
	}
	r := &rule{op: e.Op}
	for _, arg := range e.Args {
		r.args = append(r.args, l.rule(arg))
	}
	return r
}

func (l *lowering) beats(winner int, rivals []int) *rule {
	r := &rule{op: conspec.And}
	if l.count += len(rivals); l.count > maxContests {
		return r
	}
	name := fmt.Sprint(winner, rivals)
	if l.atoms[name] == nil {
		for _, rival := range rivals {
			r.own = append(r.own, contest{winner, rival})
		}
		l.atoms[name] = r
	}
	return l.atoms[name]
}
