package spec

import (
	"errors"
	"fmt"
	"math/big"

	"go.starlark.net/syntax"

	"proofmap/nn"
	"proofmap/query"
)

// maxAtoms limits the scalar comparisons of a spec. It admits a two-sided bound
// on every pixel of a large image.
const maxAtoms = 1 << 20

func conditionOf(f *query.Formula) value { return value{kind: condition, formula: f} }

func truth(holds bool) *query.Formula {
	if holds {
		return query.All()
	}
	return query.Any()
}

// truthCalled returns the constant that a name spells, in Python or YAML, or nil.
func truthCalled(name string) *query.Formula {
	if holds := name == "True" || name == "true"; holds || name == "False" || name == "false" {
		return truth(holds)
	}
	return nil
}

func connect(kind query.Kind, parts []value) (value, error) {
	formulas := make([]*query.Formula, len(parts))
	for i, part := range parts {
		formulas[i] = part.formula
	}
	if kind == query.And {
		return conditionOf(query.All(formulas...)), needAll(condition, parts...)
	}
	return conditionOf(query.Any(formulas...)), needAll(condition, parts...)
}

// not negates f. It remembers both directions, so that lets that negate each
// other don't double the formula at each step.
func (c *compiler) not(f *query.Formula) *query.Formula {
	if c.negations[f] == nil {
		not := &query.Formula{Kind: query.Atom, Value: f.Value, Relation: f.Relation.Not()}
		if f.Kind != query.Atom {
			not.Kind = query.And + query.Or - f.Kind
		}
		for _, arg := range f.Args {
			not.Args = append(not.Args, c.not(arg))
		}
		c.negations[f], c.negations[not] = not, f
	}
	return c.negations[f]
}

func (c *compiler) spendAtoms(n int) error {
	if c.atoms += n; c.atoms > maxAtoms {
		return fmt.Errorf("the spec is past the limit of %d scalar comparisons", maxAtoms)
	}
	return nil
}

func (c *compiler) comparison(op syntax.Token, a, b value) (*query.Formula, error) {
	if a.kind != winner && b.kind == winner {
		a, b = b, a
	}
	if a.kind == winner && (op == syntax.EQL || op == syntax.NEQ) {
		return c.compareWinner(a, b, op == syntax.EQL)
	}
	if a.kind == condition || b.kind == condition {
		return nil, errors.New("conditions can't be compared; join them with and, or, or implies(a, b)")
	}
	if err := c.checkSizes(fmt.Sprintf("%q", op.String()), a, b); err != nil {
		return nil, err
	}
	size := max(c.size(a), c.size(b))
	if err := c.spendAtoms(size); err != nil {
		return nil, err
	}
	switch op {
	case syntax.EQL:
		return query.All(c.compare(a, query.LessEqual, b), c.compare(a, query.GreaterEqual, b)), nil
	case syntax.NEQ:
		if size == 1 {
			return query.Any(c.compare(a, query.Less, b), c.compare(a, query.Greater, b)), nil
		}
		return c.compare(c.abs(c.subtract(a, b)), query.Greater, c.constant(new(big.Rat))), nil
	}
	relations := map[syntax.Token]query.Relation{
		syntax.LT: query.Less, syntax.LE: query.LessEqual, syntax.GE: query.GreaterEqual, syntax.GT: query.Greater,
	}
	return c.compare(a, relations[op], b), nil
}

// compare returns "a r b at every element", in an equivalent form that back
// ends bound more tightly where there is one.
func (c *compiler) compare(a value, r query.Relation, b value) *query.Formula {
	if x, y := c.exactScalar(a), c.exactScalar(b); x != nil && y != nil {
		return truth(r.Holds(x.Cmp(y)))
	}
	if differences := combinedOptions(a, b, (*big.Rat).Sub); differences != nil {
		return c.compareDiscrete(a, r, b, differences)
	}
	if a.reduction == "" && b.reduction != "" {
		a, r, b = b, r.Flip(), a
	}
	if a.reduction == "" || c.size(b) > 1 {
		return query.Compare(c.graph, a.node, r, b.node)
	}
	operand := value{node: a.operand, shape: nn.Shape{c.graph.Size(a.operand)}}
	switch limit := c.exactScalar(b); {
	case a.reduction == "norm" && limit != nil && limit.Sign() >= 0:
		return c.compare(operand, r, c.multiply(b, b))
	case a.reduction == "norm" || c.size(operand) > maxAtoms-c.atoms:
		return query.Compare(c.graph, a.node, r, b.node)
	}
	c.atoms += c.size(operand)
	if (a.reduction == "max") == (r.Sign() < 0) {
		return c.compare(operand, r, b)
	}
	return c.not(c.compare(operand, r.Not(), b))
}

// compareDiscrete compares values whose difference is one of a few numbers. It
// moves the threshold from 0 into the gap beside it, so that an equality, such
// as weather == 1, never hangs on rounding.
func (c *compiler) compareDiscrete(a value, r query.Relation, b value, differences []*big.Rat) *query.Formula {
	gap := big.NewRat(1, 1)
	for _, difference := range differences {
		if size := new(big.Rat).Abs(difference); size.Sign() > 0 && size.Cmp(gap) < 0 {
			gap = size
		}
	}
	side := int64(r.Sign())
	if !r.Strict() {
		side = -side
	}
	return query.Compare(c.graph, c.subtract(a, b).node, r, c.graph.Rational(gap.Mul(gap, big.NewRat(side, 2))))
}

// compareWinner lowers argmax(y) == k, or != k. Both fail where k ties for the
// top, since a real argmax may then go either way.
func (c *compiler) compareWinner(y, k value, equal bool) (*query.Formula, error) {
	size := c.size(y)
	var candidates []int
	sides := 1
	if k.kind == winner {
		if c.size(k) != size {
			return nil, fmt.Errorf("the vectors of the two sides have %d and %d values; the sizes must match", size, c.size(k))
		}
		sides = 2
		for i := range size {
			candidates = append(candidates, i)
		}
	} else {
		var err error
		if candidates, err = c.indexes("an argmax or argmin", k, size); err != nil {
			return nil, err
		}
	}
	if err := c.spendAtoms(sides * len(candidates) * size); err != nil {
		return nil, err
	}
	cases := make([]*query.Formula, len(candidates))
	for n, i := range candidates {
		if cases[n] = c.ranks(y, i, equal); k.kind == winner {
			cases[n] = pair(equal, cases[n], c.ranks(k, i, equal))
		} else if len(candidates) > 1 {
			index := c.constant(big.NewRat(int64(i), 1))
			cases[n] = query.Any(c.compare(k, query.Less, index), c.compare(k, query.Greater, index), cases[n])
		}
	}
	if k.kind == winner && equal {
		return query.Any(cases...), nil
	}
	return query.All(cases...), nil
}

func pair(both bool, a, b *query.Formula) *query.Formula {
	if both {
		return query.All(a, b)
	}
	return query.Any(a, b)
}

// ranks says that element i of y beats all the others, or that one beats it.
func (c *compiler) ranks(y value, i int, first bool) *query.Formula {
	var others []int32
	for j := range c.size(y) {
		if j != i {
			others = append(others, int32(j))
		}
	}
	if others == nil {
		return truth(first)
	}
	own, rivals := c.graph.Slice(y.node, i, i+1), c.graph.Gather(y.node, others)
	if first {
		return query.Compare(c.graph, own, query.Greater, rivals)
	}
	return c.not(query.Compare(c.graph, own, query.GreaterEqual, rivals))
}
