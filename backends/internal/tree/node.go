package tree

import (
	"slices"

	"proofmap/certificate"
	"proofmap/query"
)

// A Node is a region in the tree. Once it is closed, its subtree is only bytes.
type Node[R any] struct {
	Region   R
	Priority float64 // among jobs, the lowest runs first
	Depth    int
	Size     float32 // beside the other parts of its split; 0 if they are equal

	// A case of a disjunction narrows no range. So if its proof uses none of what
	// the case assumes, that proof holds for the parent, and the search jumps back
	// over the other cases. The engine sets both, or neither.
	Assumes []query.PartID // of a case: the atoms and disjunctions that it adds
	Uses    []query.PartID // the atoms that its step weighs, or the disjunction that it splits

	obstacle query.Obstacle
	noted    bool

	parent *Node[R]
	parts  []Node[R]
	open   int    // parts
	proof  []byte // its step, and once it is closed those below it too
	steps  int    // in its proof, once it is closed
}

// Note records why a region stays open, for the answer if the search fails.
func (n *Node[R]) Note(o query.Obstacle) { n.obstacle, n.noted = o, true }

func (n *Node[R]) closed() bool { return n.steps > 0 }

func (n *Node[R]) certificate() []byte { return append(certificate.Header(n.steps), n.proof...) }

func (n *Node[R]) inside(ancestor *Node[R]) bool {
	for n.Depth > ancestor.Depth {
		n = n.parent
	}
	return n == ancestor
}

// obsolete reports whether a jump has closed an ancestor.
func (n *Node[R]) obsolete() bool {
	for n != nil && !n.closed() {
		n = n.parent
	}
	return n != nil
}

// propagate closes the ancestors that a node completes, up to top. It returns the
// highest that it closed by a jump, or nil.
func (n *Node[R]) propagate(top *Node[R]) (jumped *Node[R]) {
	for ; n != top && n.closed() && n.parent != nil && !n.parent.closed(); n = n.parent {
		p := n.parent
		if n.Assumes != nil && !slices.ContainsFunc(n.Assumes, func(id query.PartID) bool { return slices.Contains(n.Uses, id) }) {
			p.proof, p.steps, p.Uses, p.parts, jumped = n.proof, n.steps, n.Uses, nil, p
		} else if p.open--; p.open == 0 {
			p.pack()
		}
	}
	return jumped
}

// pack joins the proofs of a node's parts to its step.
func (n *Node[R]) pack() {
	n.steps = 1
	for i := range n.parts {
		part := &n.parts[i]
		n.proof, n.steps, n.Uses = append(n.proof, part.proof...), n.steps+part.steps, append(n.Uses, part.Uses...)
	}
	slices.Sort(n.Uses)
	n.parts, n.Uses = nil, slices.Compact(n.Uses)
}
