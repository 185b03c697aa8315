package encoder

import (
	"slices"

	"proofmap/nn"
)

// constantOver returns the value that an element has throughout the box, or nil.
// In an assisted encoding that takes in the rational values of discrete
// variables, so that a product with one is exact, where a band would lose ties.
func (e *encoding) constantOver(el nn.Element) *enclosure {
	if c := e.at(el).constant; c != nil || e.facts == nil {
		return c
	}
	c, known := e.pinned[el]
	if !known {
		c = e.pin(el)
		e.pinned[el] = c
	}
	return c
}

func (e *encoding) pin(el nn.Element) *enclosure {
	if n := &e.graph.Nodes[el.Node]; n.Op == nn.Input {
		if side := e.box[n.Offset+int(el.Index)]; side.IsPoint() {
			return &enclosure{side.Lo, side.Lo}
		}
		return nil
	}
	reads := slices.Clone(e.lister.list(el))
	if slices.ContainsFunc(reads, func(r read) bool { return e.constantOver(r.Element) == nil }) {
		return nil
	}
	c, err := e.fold(el, reads, func(arg nn.Element) enclosure { return *e.constantOver(arg) })
	if err != nil || !c.exact() {
		return nil
	}
	return &c
}
