package spec

import (
	"errors"
	"fmt"
	"math/big"

	"go.starlark.net/syntax"

	"proofmap/nn"
)

func (c *compiler) index(e *syntax.IndexExpr) (value, error) {
	switch y := e.Y.(type) {
	case *syntax.TupleExpr:
		return value{}, errors.New("values are flat vectors: for x[i, j] write x[i*WIDTH + j]")
	case *syntax.Literal:
		if name, isText := y.Value.(string); isText {
			return c.output(e.X, name)
		}
	}
	v, err := c.vector(e.X)
	if err != nil {
		return v, err
	}
	i, err := c.subscript(e.Y, 0)
	if err != nil {
		return v, err
	}
	size := c.size(v)
	if i < -size || i >= size {
		return v, fmt.Errorf("index %d is outside a flat vector of %d values; indexes run from 0 to %d", i, size, size-1)
	}
	return c.gather(v, []int32{int32((i + size) % size)}), nil
}

// slice follows Python, except that an end past the vector is an error: cutting
// it short in silence would prove less than the user wrote.
func (c *compiler) slice(e *syntax.SliceExpr) (value, error) {
	v, err := c.vector(e.X)
	if err != nil {
		return v, err
	}
	step, err := c.subscript(e.Step, 1)
	if err != nil {
		return v, err
	}
	size := c.size(v)
	ends := [2]int{0, size}
	if step < 0 {
		ends = [2]int{size - 1, -1}
	}
	for side, expr := range []syntax.Expr{e.Lo, e.Hi} {
		end, err := c.subscript(expr, ends[side])
		switch {
		case err != nil:
			return v, err
		case end < -size || end > size:
			return v, fmt.Errorf("the slice's end %d is outside a flat vector of %d values", end, size)
		case end < 0 && expr != nil:
			end += size
		case step < 0:
			end = min(end, size-1)
		}
		ends[side] = end
	}
	var index []int32
	for i := ends[0]; (step > 0 && i < ends[1]) || (step < 0 && i > ends[1]); i += step {
		index = append(index, int32(i))
	}
	if len(index) == 0 {
		return v, errors.New("the slice is empty; x[i:j] runs from i up to j, without j")
	}
	return c.gather(v, index), nil
}

func (c *compiler) vector(expr syntax.Expr) (value, error) {
	v, err := c.expression(expr)
	if err != nil {
		return v, err
	}
	return v, v.need(numbers)
}

// subscript reads a constant whole number, which is fallback when absent.
func (c *compiler) subscript(expr syntax.Expr, fallback int) (int, error) {
	if expr == nil {
		return fallback, nil
	}
	v, err := c.expression(expr)
	if err != nil {
		return 0, err
	}
	n, whole := wholeNumber(c.exactScalar(v))
	if !whole {
		return 0, errors.New("an index must be a constant whole number; to choose by a discrete variable k, write sum(x*onehot(k, SIZE))")
	}
	return n, nil
}

func (c *compiler) gather(v value, index []int32) value {
	if n := c.graph.Nodes[v.node]; n.Op == nn.Const {
		if folded, ok := c.fold(len(index), func(i int) *big.Rat { return n.Rat(int(index[i])) }); ok {
			return folded
		}
	}
	return value{node: c.graph.Gather(v.node, index), shape: nn.Shape{len(index)}, options: v.options}
}

// join flattens values into one vector.
func (c *compiler) join(parts []value) (value, error) {
	if err := needAll(numbers, parts...); err != nil {
		return value{}, err
	}
	shape := nn.Shape{c.totalSize(parts)}
	if err := shape.Check(); err != nil || len(parts) == 1 {
		return parts[0], err
	}
	nodes, exact := make([]nn.NodeID, len(parts)), []*big.Rat(nil)
	for i, part := range parts {
		if nodes[i] = part.node; shape[0] <= maxFolded {
			exact = append(exact, c.exact(part)...)
		}
	}
	if len(exact) == shape[0] {
		if folded, ok := c.fold(len(exact), func(i int) *big.Rat { return exact[i] }); ok {
			return folded, nil
		}
	}
	return value{node: c.graph.Concat(nodes...), shape: shape}, nil
}

func (c *compiler) size(v value) int { return c.graph.Size(v.node) }

func (c *compiler) totalSize(values []value) int {
	total := 0
	for _, v := range values {
		total += c.size(v)
	}
	return total
}
