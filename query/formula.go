package query

import "proofmap/nn"

// Relation compares a value with zero.
type Relation uint8

// The relations.
const (
	Less Relation = iota
	LessEqual
	GreaterEqual
	Greater
)

func (r Relation) String() string { return [...]string{"<", "<=", ">=", ">"}[r] }

// Not returns the relation that holds exactly when r doesn't.
func (r Relation) Not() Relation { return r ^ 2 }

// Flip returns the relation with its two sides swapped.
func (r Relation) Flip() Relation { return r ^ 3 }

// Strict reports whether r excludes equality.
func (r Relation) Strict() bool { return r == Less || r == Greater }

// Sign returns -1 if r asks for a low value, and 1 if it asks for a high one.
func (r Relation) Sign() int { return int(r&2) - 1 }

// Holds reports whether r holds for a value whose sign is -1, 0 or 1.
func (r Relation) Holds(sign int) bool { return sign == r.Sign() || (sign == 0 && !r.Strict()) }

// Kind says what a formula is.
type Kind uint8

// The kinds of formula. An And of nothing is true, and an Or of nothing false.
const (
	Atom Kind = iota
	And
	Or
)

// A Formula is a condition on a graph's values, with negation pushed into its
// atoms. Parts may be shared, and never change.
type Formula struct {
	Kind     Kind
	Value    nn.Element // Atom: Value Relation 0
	Relation Relation
	Args     []*Formula // And, Or
}

// All returns the conjunction of parts.
func All(parts ...*Formula) *Formula { return join(And, parts) }

// Any returns the disjunction of parts.
func Any(parts ...*Formula) *Formula { return join(Or, parts) }

func join(kind Kind, parts []*Formula) *Formula {
	if len(parts) == 1 {
		return parts[0]
	}
	return &Formula{Kind: kind, Args: parts}
}

// Not returns the negation of f.
func Not(f *Formula) *Formula { return negate(f, map[*Formula]*Formula{}) }

func negate(f *Formula, done map[*Formula]*Formula) *Formula {
	if done[f] == nil {
		not := &Formula{Kind: [...]Kind{Atom, Or, And}[f.Kind], Value: f.Value, Relation: f.Relation.Not()}
		for _, arg := range f.Args {
			not.Args = append(not.Args, negate(arg, done))
		}
		done[f] = not
	}
	return done[f]
}

// maxUnfolded limits how many Max and Neg nodes one comparison opens, since a
// deep tournament would give a formula larger than the graph.
const maxUnfolded = 64

// Compare returns the formula "a r b at every element". A scalar is repeated.
//
// It turns |x| < c into x < c and −x < c, and does likewise for any maximum or
// minimum at the top of either side, because back ends bound the parts far more
// tightly than the whole.
func Compare(g *nn.Graph, a nn.NodeID, r Relation, b nn.NodeID) *Formula {
	a, b = g.Broadcast(a, b)
	budget := maxUnfolded
	return All(compareElements(g, a, r, b, &budget)...)
}

func compareElements(g *nn.Graph, a nn.NodeID, r Relation, b nn.NodeID, budget *int) []*Formula {
	if !unfolds(g, a) && unfolds(g, b) {
		a, r, b = b, r.Flip(), a
	}
	if !unfolds(g, a) || *budget <= 0 {
		difference := g.Sub(a, b)
		atoms := make([]*Formula, g.Size(difference))
		for i := range atoms {
			atoms[i] = &Formula{Value: nn.Element{Node: difference, Index: int32(i)}, Relation: r}
		}
		return atoms
	}
	*budget--
	args := g.Nodes[a].Args
	if g.Nodes[a].Op == nn.Neg {
		return compareElements(g, args[0], r.Flip(), g.Unary(nn.Neg, b), budget)
	}
	kind := And
	if r.Sign() > 0 {
		kind = Or
	}
	parts := compareElements(g, args[0], r, b, budget)
	for i, second := range compareElements(g, args[1], r, b, budget) {
		parts[i] = join(kind, []*Formula{parts[i], second})
	}
	return parts
}

// unfolds reports whether a node is a maximum or a negated one.
func unfolds(g *nn.Graph, id nn.NodeID) bool {
	for g.Nodes[id].Op == nn.Neg {
		id = g.Nodes[id].Args[0]
	}
	return g.Nodes[id].Op == nn.Max
}
