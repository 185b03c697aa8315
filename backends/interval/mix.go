package interval

import (
	"math"
	"slices"
)

// A conjunction can be impossible in a box where each of its atoms is possible.
// Each atom lies above a plane c + s·x, for x in [−1, 1]ⁿ. A mixer finds the x at
// which the highest plane is lowest, by the dual simplex method. The dual values
// are the weights of the mean of the planes that has the highest minimum, and x
// is a good guess at a counterexample. Neither is trusted.
//
// The variables are the inputs, and then each plane's distance below the top.
type mixer struct {
	inputs int
	planes []float64 // each is s and then c

	// Row 0 of the tableau is the top's height, and the others are basic
	// variables, all in terms of the nonbasic ones, with a constant last.
	tableau        []float64
	basic, columns []int     // the variable of each row and column
	at             []float64 // the value of each column

	weights, point []float64
}

func (m *mixer) reset(inputs int) { m.inputs, m.planes = inputs, m.planes[:0] }

// add starts a plane, for the caller to fill.
func (m *mixer) add() []float64 {
	m.planes = slices.Grow(m.planes, m.inputs+1)[:len(m.planes)+m.inputs+1]
	return m.planes[len(m.planes)-m.inputs-1:]
}

func (m *mixer) row(i int) []float64 { return m.tableau[i*len(m.at):][:len(m.at)] }

// solve sets the weights and the point.
func (m *mixer) solve() {
	m.start()
	for range 2 * (m.inputs + len(m.basic)) {
		row, target, direction := m.mostViolated()
		if row == 0 {
			break
		}
		column := m.entering(row, direction)
		if column < 0 {
			break
		}
		m.pivot(row, column)
		m.at[column] = target
	}
	m.weights = append(m.weights[:0], make([]float64, len(m.basic))...)
	m.point = append(m.point[:0], make([]float64, m.inputs)...)
	for j, variable := range m.columns {
		if variable < m.inputs {
			m.point[variable] = m.at[j]
		} else if cost := m.tableau[j]; cost > 0 {
			m.weights[variable-m.inputs] = cost
		}
	}
	for i, variable := range m.basic[1:] {
		if variable < m.inputs {
			m.point[variable] = m.value(1 + i)
		}
	}
}

// start puts the top on the first plane, at its lowest corner.
func (m *mixer) start() {
	n, first := m.inputs, m.planes[:m.inputs+1]
	m.at, m.columns, m.basic, m.tableau = m.at[:0], m.columns[:0], m.basic[:0], m.tableau[:0]
	for j, slope := range first[:n] {
		m.at, m.columns = append(m.at, -math.Copysign(1, slope)), append(m.columns, j)
	}
	m.at, m.columns = append(m.at, 0, 1), append(m.columns, n)
	for k := range len(m.planes) / (n + 1) {
		m.basic = append(m.basic, n+k)
		m.tableau = append(append(m.tableau, first[:n]...), 1, first[n])
		if plane, row := m.planes[k*(n+1):][:n+1], m.row(k); k > 0 {
			for j, slope := range plane[:n] {
				row[j] -= slope
			}
			row[n+1] -= plane[n]
		}
	}
}

func (m *mixer) value(row int) (sum float64) {
	for j, coefficient := range m.row(row) {
		sum += coefficient * m.at[j]
	}
	return sum
}

// mostViolated returns the row that is farthest outside its bounds, or 0, with
// the bound and the direction in which it must move.
func (m *mixer) mostViolated() (row int, target, direction float64) {
	worst := 0.0
	for i := 1; i < len(m.basic); i++ {
		value := m.value(i)
		bound := max(value, 0)
		if m.basic[i] < m.inputs {
			bound = min(max(value, -1), 1)
		}
		if gap := math.Abs(bound - value); gap > worst {
			row, worst, target, direction = i, gap, bound, math.Copysign(1, bound-value)
		}
	}
	return row, target, direction
}

// entering returns the column that moves a row its way at the least cost, or -1.
func (m *mixer) entering(row int, direction float64) int {
	column, least := -1, math.Inf(1)
	for j, coefficient := range m.row(row)[:len(m.columns)] {
		// A variable at 1 can only fall, and one at −1 or 0 only rise.
		if effect := direction * coefficient * (0.5 - m.at[j]); effect > 0 {
			if ratio := math.Abs(m.tableau[j] / coefficient); ratio < least {
				column, least = j, ratio
			}
		}
	}
	return column
}

func (m *mixer) pivot(row, column int) {
	solved := m.row(row)
	inverse := 1 / solved[column]
	for j := range solved {
		solved[j] *= -inverse
	}
	solved[column] = inverse
	for i := range m.basic {
		if other := m.row(i); i != row {
			factor := other[column]
			other[column] = 0
			for j, v := range solved {
				other[j] += factor * v
			}
		}
	}
	m.basic[row], m.columns[column] = m.columns[column], m.basic[row]
}
