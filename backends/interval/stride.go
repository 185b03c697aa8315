package interval

import (
	"proofmap/cells"
	"proofmap/query"
)

// Along one input, neighbouring boxes close at about the same width. Where forms are
// truncated, a parent's is of no use to its halves either. So a box that is wider
// than the latest leaf is halved without a bound, which would cost the most and fail.

// doubling is about how much wider an atom's range is in a box twice as wide.
const doubling = 3

// noteStride takes the box that has just closed. The next may be twice as wide, if
// this one had room to spare.
func (w *worker) noteStride() {
	if w.stride = 0; len(w.varying) != 1 || w.minimum != nil || !w.form.Truncated() {
		return
	}
	c, side := w.task.Query.Violation, w.box[w.varying[0]]
	for id := range c {
		if c[id].Kind == query.Atom {
			mid, radius := w.bounder.Range(w.form, query.PartID(id)).Ball()
			w.values[id] = mid - doubling*radius
		}
	}
	const rounding = 1.25 // of the cuts
	w.stride = rounding * (side.Hi - side.Lo)
	if distance, _ := c.Nearest(w.values); distance > 0 {
		w.stride *= 2
	}
}

// halveByStride reports whether it has split a box that is wider than that.
func (w *worker) halveByStride(n *node) bool {
	if w.stride == 0 {
		return false
	}
	side := n.Region.box[w.varying[0]]
	return side.Hi-side.Lo > w.stride && w.halveUnseen(n, cells.Radii(n.Region.box))
}
