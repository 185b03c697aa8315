package cells

import (
	"fmt"
	"slices"
	"strings"
)

// MaxHalvings limits a path, so that one cell has at most 65,536 sub-cells.
const MaxHalvings = 16

// A Path names a sub-cell by the halves that lead to it from its cell: 0 for a
// lower half and 1 for an upper one. The cuts take [Grid.CutAxes] in turn.
type Path string

// CutAxes returns the axes across which sub-cells are cut: the ranges that the
// grid itself cuts, or every range if it cuts none.
func (g *Grid) CutAxes() []int {
	var ranges, cut []int
	for i := range g.Axes {
		if axis := &g.Axes[i]; axis.Values == nil && !axis.Range.IsPoint() {
			if ranges = append(ranges, i); axis.Cells > 1 {
				cut = append(cut, i)
			}
		}
	}
	if cut == nil {
		return ranges
	}
	return cut
}

// SubBox returns the closed box of a sub-cell. The path must be one of a set
// that [Grid.Covers] accepts.
func (g *Grid) SubBox(id ID, path Path) Box {
	box, axes := g.Box(id), g.CutAxes()
	for i, half := range path {
		if v := &box[axes[i%len(axes)]]; half == '0' {
			v.Hi = v.Middle()
		} else {
			v.Lo = v.Middle()
		}
	}
	return box
}

// Covers returns an error unless the sub-cells tile a whole cell, in order.
func (g *Grid) Covers(paths []Path) error {
	if len(g.CutAxes()) == 0 && !slices.Equal(paths, []Path{""}) {
		return fmt.Errorf("the grid has no range to cut into %d sub-cells", len(paths))
	}
	// Read as a binary fraction, each path must start where the last one ended.
	covered := 0
	for _, path := range paths {
		if len(path) > MaxHalvings || strings.Trim(string(path), "01") != "" {
			return fmt.Errorf("%.40q is not a sub-cell", path)
		}
		start, size := 0, 1<<MaxHalvings
		for _, half := range path {
			size /= 2
			start += size * int(half-'0')
		}
		if start != covered {
			return fmt.Errorf("the sub-cells leave a gap or overlap at %q", path)
		}
		covered += size
	}
	if covered != 1<<MaxHalvings {
		return fmt.Errorf("the %d sub-cells leave a gap at the end of the cell", len(paths))
	}
	return nil
}
