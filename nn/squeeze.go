package nn

import "slices"

// Squeezed returns the shape without its axes of extent 1.
func (s Shape) Squeezed() Shape {
	return slices.DeleteFunc(slices.Clone(s), func(extent int) bool { return extent == 1 })
}
