package cells

import (
	"fmt"
	"math/big"
)

// MaxCells limits a grid, so that a mistyped count is refused at once. A map of
// this size takes minutes natively, and gigabytes of results.
const MaxCells = 1 << 24

// ID numbers the tasks of a problem from 0. In a grid the last axis varies fastest.
type ID int

// An Axis is one input of a grid: a range cut into equal cells, or a list of values.
type Axis struct {
	Name   string // "d", or "z[2]" for an element of a vector
	Unit   string
	Range  Interval   // holds all its cells
	Cells  int        // len(Values) on a discrete axis
	Values []*big.Rat // nil unless the axis is discrete
}

// Cell returns the interval of the axis's cell i.
func (a *Axis) Cell(i int) Interval {
	if a.Values != nil {
		return Interval{a.Values[i], a.Values[i]}
	}
	return Interval{a.edge(i), a.edge(i + 1)}
}

func (a *Axis) edge(i int) *big.Rat {
	x := new(big.Rat).Sub(a.Range.Hi, a.Range.Lo)
	x.Mul(x, big.NewRat(int64(i), int64(a.Cells)))
	return x.Add(x, a.Range.Lo)
}

// maxKeptCells is the longest axis whose intervals a grid computes in advance.
const maxKeptCells = 1 << 14

// A Grid is the product of its axes, one for each input of a graph.
type Grid struct {
	Axes  []Axis
	count int
	kept  [][]Interval
}

// NewGrid returns the grid over axes.
func NewGrid(axes []Axis) (*Grid, error) {
	g := &Grid{Axes: axes, count: 1, kept: make([][]Interval, len(axes))}
	for i := range axes {
		axis := &axes[i]
		if axis.Cells < 1 {
			return nil, fmt.Errorf("%s has no cells", axis.Name)
		}
		if axis.Cells > MaxCells/g.count {
			return nil, fmt.Errorf("with %s the grid is past the limit of %d cells", axis.Name, MaxCells)
		}
		g.count *= axis.Cells
		if axis.Cells <= maxKeptCells {
			for cell := range axis.Cells {
				g.kept[i] = append(g.kept[i], axis.Cell(cell))
			}
		}
	}
	return g, nil
}

// Len returns the number of cells.
func (g *Grid) Len() int { return g.count }

// Position returns a cell's index along each axis.
func (g *Grid) Position(id ID) []int {
	position := make([]int, len(g.Axes))
	for i, rest := len(g.Axes)-1, int(id); i >= 0; i-- {
		position[i], rest = rest%g.Axes[i].Cells, rest/g.Axes[i].Cells
	}
	return position
}

// At returns the cell at a position.
func (g *Grid) At(position []int) ID {
	id := 0
	for i, index := range position {
		id = id*g.Axes[i].Cells + index
	}
	return ID(id)
}

// Box returns a cell's closed box.
func (g *Grid) Box(id ID) Box {
	box := make(Box, len(g.Axes))
	for i, index := range g.Position(id) {
		if g.kept[i] != nil {
			box[i] = g.kept[i][index]
		} else {
			box[i] = g.Axes[i].Cell(index)
		}
	}
	return box
}

// Domain returns the smallest box that holds every cell.
func (g *Grid) Domain() Box {
	box := make(Box, len(g.Axes))
	for i := range g.Axes {
		box[i] = g.Axes[i].Range
	}
	return box
}
