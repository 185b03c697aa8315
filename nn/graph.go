package nn

import (
	"fmt"
	"math/big"
	"slices"

	"proofmap/nn/curve"
)

// NodeID is the index of a node in its graph.
type NodeID int32

// Op is a primitive operation.
type Op uint8

// The primitives. All from Neg on are elementwise, on arguments of one size.
const (
	Input  Op = iota // the graph's inputs from Offset on
	Const            // Value, or Exact where that is set
	Linear           // Matrix·x + Bias
	Gather           // x[Index[i]]
	Concat           // the arguments, joined
	Dot              // sums of products of two vectors' elements; see [Graph.Dot]
	Noise            // any vector within a bound; see [Envelope]
	Neg
	Add
	Mul
	Div // undefined where the second argument is 0
	Max
	Curve // the node's Curve of its argument
)

var opNames = [...]string{
	"input", "const", "linear", "gather", "concat", "dot", "noise", "neg", "add", "mul", "div", "max", "curve",
}

func (op Op) String() string { return opNames[op] }

// A Node is one vector of a graph. Its arguments come before it.
type Node struct {
	Op    Op
	Args  []NodeID
	Size  int
	Layer string // where it came from, such as "decoder/fc1"

	Offset int        // Input
	Value  []float64  // Const: the values, or the nearest floats to Exact
	Exact  []*big.Rat // Const: nil when Value is exact
	Matrix Matrix     // Linear
	Bias   []float64  // Linear: nil for none
	Index  []int32    // Gather
	Pairs  []Pair     // Dot: an equal number for each element, in order

	Factor, Floor float64 // Noise, which may also have a Matrix and a Bias, or Pairs

	Curve *curve.Curve // nil unless Op is Curve
	// Formerly holds the arguments that the node had before a reader found a better
	// form for it. Nothing computes them, but [Graph.Embed] copies them: certificates
	// name nodes by number, so what a reader recognises must not move the others.
	Formerly []NodeID
}

// A Pair is the product of element A of one vector and element B of another.
type Pair struct{ A, B int32 }

// Name returns the name of the node's curve, or else of its operation.
func (n *Node) Name() string {
	if n.Op == Curve {
		return n.Curve.Name
	}
	return n.Op.String()
}

// Splits reports whether the node's elements are ReLU neurons, which a proof may
// split. The argument of a Max's is the second less the first.
func (n *Node) Splits() bool { return n.Op == Max || n.Curve == curve.ReLU }

// Nonlinear reports whether the node's operation is other than affine in its arguments,
// given which nodes vary; see [Graph.Varying].
func (n *Node) Nonlinear(varying []bool) bool {
	return n.Op == Curve || n.Op == Max || n.Op == Dot ||
		(n.Op == Mul && varying[n.Args[0]] && varying[n.Args[1]]) || (n.Op == Div && varying[n.Args[1]])
}

// Work returns about how many multiplications the node takes.
func (n *Node) Work() int {
	if n.Op == Linear && n.Size > 0 {
		return n.Size * max(1, len(n.Matrix.AppendRow(nil, n.Size/2)))
	}
	return n.Size + len(n.Pairs)
}

// Summands returns the products that element i of a Dot node sums.
func (n *Node) Summands(i int) []Pair {
	depth := len(n.Pairs) / n.Size
	return n.Pairs[i*depth:][:depth]
}

// Rat returns element i of a Const node exactly. The caller must not change it.
func (n *Node) Rat(i int) *big.Rat {
	if n.Exact != nil {
		return n.Exact[i]
	}
	return new(big.Rat).SetFloat64(n.Value[i])
}

// An Element is one scalar of a graph.
type Element struct {
	Node  NodeID
	Index int32
}

// A Graph computes its nodes from a vector of inputs. The zero value is empty.
//
// Its methods append nodes. They panic on mismatched sizes and expect finite
// numbers, so a reader checks what a file says before it calls them. A graph
// that is no longer changed is safe for concurrent use.
type Graph struct {
	Nodes  []Node
	Inputs int    // length of the input vector
	Layer  string // recorded in the nodes added from now on
}

// Size returns the number of elements of a node.
func (g *Graph) Size(id NodeID) int { return g.Nodes[id].Size }

func (g *Graph) add(n Node) NodeID {
	n.Layer = g.Layer
	g.Nodes = append(g.Nodes, n)
	return NodeID(len(g.Nodes) - 1)
}

// Input appends size new inputs.
func (g *Graph) Input(size int) NodeID {
	g.Inputs += size
	return g.add(Node{Op: Input, Size: size, Offset: g.Inputs - size})
}

// Const adds a constant vector, and keeps the slice.
func (g *Graph) Const(values ...float64) NodeID {
	return g.add(Node{Op: Const, Size: len(values), Value: values})
}

// Rational adds a constant vector of exact numbers, and keeps them.
func (g *Graph) Rational(values ...*big.Rat) NodeID {
	n := Node{Op: Const, Size: len(values), Value: make([]float64, len(values))}
	for i, v := range values {
		var exact bool
		if n.Value[i], exact = v.Float64(); !exact {
			n.Exact = values
		}
	}
	return g.add(n)
}

// Linear adds m·x + bias. The bias may be nil.
func (g *Graph) Linear(m Matrix, bias []float64, x NodeID) NodeID {
	rows, cols := m.Dims()
	if cols != g.Size(x) || (bias != nil && len(bias) != rows) {
		panic(fmt.Sprintf("nn: %d×%d matrix with %d inputs and %d biases", rows, cols, g.Size(x), len(bias)))
	}
	return g.add(Node{Op: Linear, Args: []NodeID{x}, Size: rows, Matrix: m, Bias: bias})
}

// Gather selects elements of x. Selecting all of them in order gives x itself.
func (g *Graph) Gather(x NodeID, index []int32) NodeID {
	identity := len(index) == g.Size(x)
	for i, from := range index {
		if from < 0 || int(from) >= g.Size(x) {
			panic(fmt.Sprintf("nn: index %d in a vector of %d", from, g.Size(x)))
		}
		identity = identity && int(from) == i
	}
	if identity {
		return x
	}
	return g.add(Node{Op: Gather, Args: []NodeID{x}, Size: len(index), Index: index})
}

// Concat joins vectors.
func (g *Graph) Concat(parts ...NodeID) NodeID {
	if len(parts) == 1 {
		return parts[0]
	}
	size := 0
	for _, part := range parts {
		size += g.Size(part)
	}
	return g.add(Node{Op: Concat, Args: append([]NodeID(nil), parts...), Size: size})
}

// Dot adds size sums of products of a's and b's elements, as a product of two
// matrices has. Each sums the next len(pairs)/size pairs. Bounds lose less on it
// than on a Mul and a Sum, and need far less memory.
func (g *Graph) Dot(a, b NodeID, size int, pairs []Pair) NodeID {
	outside := func(p Pair) bool { return p.A|p.B < 0 || int(p.A) >= g.Size(a) || int(p.B) >= g.Size(b) }
	if size <= 0 || len(pairs) == 0 || len(pairs)%size != 0 || slices.ContainsFunc(pairs, outside) {
		panic(fmt.Sprintf("nn: %d pairs for %d sums over vectors of %d and %d", len(pairs), size, g.Size(a), g.Size(b)))
	}
	return g.add(Node{Op: Dot, Args: []NodeID{a, b}, Size: size, Pairs: pairs})
}

// Neg adds −x.
func (g *Graph) Neg(x NodeID) NodeID { return g.add(Node{Op: Neg, Args: []NodeID{x}, Size: g.Size(x)}) }

// Apply adds a curve of each element of x.
func (g *Graph) Apply(c *curve.Curve, x NodeID) NodeID {
	return g.add(Node{Op: Curve, Curve: c, Args: []NodeID{x}, Size: g.Size(x)})
}

// Binary applies Add, Mul, Div or Max. An argument of size 1 is repeated.
func (g *Graph) Binary(op Op, a, b NodeID) NodeID {
	if op < Add || op > Max {
		panic("nn: " + op.String() + " is not binary")
	}
	a, b = g.Broadcast(a, b)
	return g.add(Node{Op: op, Args: []NodeID{a, b}, Size: g.Size(a)})
}

// Broadcast repeats a scalar to the size of the other argument.
func (g *Graph) Broadcast(a, b NodeID) (NodeID, NodeID) {
	switch m, n := g.Size(a), g.Size(b); {
	case m == n:
		return a, b
	case m == 1:
		return g.Gather(a, make([]int32, n)), b
	case n == 1:
		return a, g.Gather(b, make([]int32, m))
	default:
		panic(fmt.Sprintf("nn: vectors of %d and %d elements", m, n))
	}
}

// Embed copies the nodes of other that roots need, with input in the place of
// other's input vector, and returns the copies of roots. Weights are shared.
// The copies' layer names start with g.Layer.
func (g *Graph) Embed(other *Graph, input NodeID, roots ...NodeID) []NodeID {
	if g.Size(input) != other.Inputs {
		panic(fmt.Sprintf("nn: %d values for %d inputs", g.Size(input), other.Inputs))
	}
	copies := make([]NodeID, len(other.Nodes))
	for id, needed := range other.reached(roots, true, nil) {
		n := other.Nodes[id]
		switch {
		case !needed:
		case n.Op == Input:
			copies[id] = g.Slice(input, n.Offset, n.Offset+n.Size)
		default:
			n.Args, n.Formerly = renumber(n.Args, copies), renumber(n.Formerly, copies)
			if g.Layer != "" {
				n.Layer = g.Layer + "/" + n.Layer
			}
			g.Nodes = append(g.Nodes, n)
			copies[id] = NodeID(len(g.Nodes) - 1)
		}
	}
	return renumber(roots, copies)
}

func renumber(ids, copies []NodeID) []NodeID {
	out := slices.Clone(ids)
	for i, id := range ids {
		out[i] = copies[id]
	}
	return out
}

// Divisors returns the node of a Div node's distinct divisors, and by element the place of its own
// there, or nil if that is the same. A norm or a softmax repeats its divisors. The neurons of the
// Div are the reciprocals of the distinct ones.
func (g *Graph) Divisors(id NodeID) (NodeID, []int32) {
	b := g.Nodes[id].Args[1]
	if n := &g.Nodes[b]; n.Op == Gather && len(slices.Compact(slices.Sorted(slices.Values(n.Index)))) == g.Size(n.Args[0]) {
		return n.Args[0], n.Index
	}
	return b, nil
}

// Needed marks roots and the nodes that they depend on.
func (g *Graph) Needed(roots ...NodeID) []bool { return g.reached(roots, false, nil) }

// NeededUpTo is Needed, where some nodes' values are given and need no arguments.
func (g *Graph) NeededUpTo(given func(NodeID) bool, roots ...NodeID) []bool {
	return g.reached(roots, false, given)
}

func (g *Graph) reached(roots []NodeID, formerly bool, given func(NodeID) bool) []bool {
	needed := make([]bool, len(g.Nodes))
	for _, root := range roots {
		needed[root] = true
	}
	for id, n := range slices.Backward(g.Nodes) {
		if needed[id] && (given == nil || !given(NodeID(id))) {
			for _, arg := range n.Args {
				needed[arg] = true
			}
			for _, arg := range n.Formerly {
				needed[arg] = needed[arg] || formerly
			}
		}
	}
	return needed
}

// Varying marks the nodes that depend on an input. The others are constants,
// though perhaps irrational ones, such as a batch normalisation's square root.
func (g *Graph) Varying() []bool {
	varying := make([]bool, len(g.Nodes))
	for id := range g.Nodes {
		varying[id] = g.Nodes[id].Op == Input
		for _, arg := range g.Nodes[id].Args {
			varying[id] = varying[id] || varying[arg]
		}
	}
	return varying
}
