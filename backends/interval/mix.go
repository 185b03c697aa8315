package interval

import (
	"cmp"
	"math"
	"slices"
)

// A conjunction can be impossible in a box where each of its atoms is possible.
// Each atom lies above a plane, c + s·x for x in [−1, 1]ⁿ, and a weighted mean of
// the planes refutes them all if its c − ‖s‖₁ is positive. That is concave in
// the weights, so a mixer climbs it, towards one plane at a time.
type mixer struct {
	inputs  int
	planes  []float64 // each is c and then s
	mean    []float64
	weights []float64
	kinks   []kink
}

// A kink is where, on the way to a plane, one input's coefficient changes sign.
type kink struct{ at, drop float64 }

func (m *mixer) reset(inputs int) { m.inputs, m.planes = inputs, m.planes[:0] }

// add starts a plane, and returns its s for the caller to fill.
func (m *mixer) add(centre float64) []float64 {
	m.planes = append(slices.Grow(m.planes, 1+m.inputs), centre)
	m.planes = m.planes[:len(m.planes)+m.inputs]
	return m.planes[len(m.planes)-m.inputs:]
}

// mix returns a weight for each plane.
func (m *mixer) mix() []float64 {
	const rounds = 2
	width := 1 + m.inputs
	count := len(m.planes) / width
	m.mean = append(m.mean[:0], m.planes[:width]...)
	m.weights = append(append(m.weights[:0], 1), make([]float64, count-1)...)
	for turn := 1; turn < rounds*count; turn++ {
		k := turn % count
		plane := m.planes[k*width:][:width]
		share := m.bestShare(plane)
		for i := range m.mean {
			m.mean[i] += share * (plane[i] - m.mean[i])
		}
		for i := range m.weights {
			m.weights[i] *= 1 - share
		}
		m.weights[k] += share
	}
	return m.weights
}

// bestShare returns how far to move the mean towards a plane.
func (m *mixer) bestShare(plane []float64) float64 {
	rise := plane[0] - m.mean[0]
	m.kinks = m.kinks[:0]
	for i := 1; i < len(plane); i++ {
		from, to := m.mean[i], plane[i]
		change := math.Abs(to - from)
		if from*(to-from) >= 0 {
			rise -= change
		} else if rise += change; from*to < 0 {
			m.kinks = append(m.kinks, kink{from / (from - to), 2 * change})
		}
	}
	if !(rise > 0) {
		return 0
	}
	slices.SortFunc(m.kinks, func(a, b kink) int { return cmp.Compare(a.at, b.at) })
	for _, k := range m.kinks {
		if rise -= k.drop; rise <= 0 {
			return k.at
		}
	}
	return 1
}
