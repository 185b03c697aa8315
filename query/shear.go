package query

import (
	"math/big"
	"slices"

	"proofmap/cells"
	"proofmap/nn"
)

// A Shear is a change of coordinates. It writes one input as a new input, which takes
// its place, plus multiples of the others. Where several inputs move a network in the
// same way, boxes in the new coordinates can be much larger.
type Shear struct {
	Input int
	// Weights are by input, and finite. That of Input itself is ignored.
	Weights []float64
}

// A shear adds these to the numbers of a graph's nodes, and of a condition's parts.
const (
	NodesOfShear = 2
	PartsOfShear = 2
)

// Apply returns the task in the new coordinates, which has a violation exactly if the
// given one has. Its box holds the image of the old box, and its violation adds that the
// old input is in its range.
func (s Shear) Apply(t Task) Task {
	old, side := t.Query, t.Box[s.Input]
	box, matrix := slices.Clone(t.Box), nn.NewSparse(len(t.Box))
	for i := range t.Box {
		row := []nn.Entry{{Col: int32(i), Weight: 1}}
		for j, weight := range s.Weights {
			if i == s.Input && j != i && weight != 0 {
				row = append(row, nn.Entry{Col: int32(j), Weight: weight})
				box[i] = box[i].Minus(t.Box[j].Scaled(new(big.Rat).SetFloat64(weight)))
			}
		}
		matrix.AddRow(row...)
	}

	g := new(nn.Graph)
	inputs := g.Linear(matrix, nil, g.Input(len(box)))
	for _, n := range old.Graph.Nodes {
		n.Args, n.Formerly = slices.Clone(n.Args), nil
		for k := range n.Args {
			n.Args[k] += NodesOfShear
		}
		if n.Op == nn.Input {
			index := make([]int32, n.Size)
			for k := range index {
				index[k] = int32(n.Offset + k)
			}
			n = nn.Node{Op: nn.Gather, Args: []nn.NodeID{inputs}, Size: n.Size, Layer: n.Layer, Index: index}
		}
		g.Nodes = append(g.Nodes, n)
	}

	beyond := g.Sub(g.Slice(inputs, s.Input, s.Input+1), g.Rational(side.Lo, side.Hi))
	violation := Condition{
		{Kind: Atom, Value: nn.Element{Node: beyond, Index: 0}, Relation: GreaterEqual},
		{Kind: Atom, Value: nn.Element{Node: beyond, Index: 1}, Relation: LessEqual},
	}
	for _, part := range old.Violation {
		part.Value.Node, part.Args = part.Value.Node+NodesOfShear, slices.Clone(part.Args)
		for k := range part.Args {
			part.Args[k] += PartsOfShear
		}
		violation = append(violation, part)
	}
	violation = append(violation, Part{Kind: And, Args: []PartID{0, 1, violation.Root()}})
	return Task{ID: t.ID, Box: box, Query: &Query{Graph: g, Violation: violation, Domain: box, Roomy: old.Roomy}}
}

// Restore returns a point of the new coordinates in the old ones.
func (s Shear) Restore(p cells.Point) cells.Point {
	old := slices.Clone(p)
	for j, weight := range s.Weights {
		if j != s.Input {
			term := new(big.Rat).SetFloat64(weight)
			old[s.Input] = term.Add(term.Mul(term, p[j]), old[s.Input])
		}
	}
	return old
}
