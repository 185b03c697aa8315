package reluplex

import (
	"cmp"
	"math"
	"slices"

	"proofmap/internal/kernel"
)

// A tableau is a dense simplex dictionary. Every variable is ≥ 0, and the first
// few are also ≤ 1. Row i says that its basic variable is the entry in column 0
// plus a combination of the others, which all stand at 0. Row 0 is the objective.
//
// Nothing computed here is trusted. Tolerances only guide the search.
type tableau struct {
	forms
	basic, nonbasic []int  // the variable of each row and of each column
	flipped         []bool // for each bounded variable, whether 1 − it stands in its place

	factors, pivotRow []float64
	breaks            []breakpoint
}

// A breakpoint is the dual step at which a column's cost reaches 0.
type breakpoint struct {
	step   float64
	column int
}

const (
	feasibilityTolerance = 1e-9
	pivotTolerance       = 1e-9
	// costTolerance makes near ties in a ratio test go to the larger pivot.
	costTolerance = 1e-12
)

// An outcome is how a run of the simplex method ended.
type outcome int

const (
	optimal    outcome = iota
	infeasible         // the row returned with it shows why
	cutOff             // the objective passed its limit
	stalled
)

func (t *tableau) bounded(variable int) bool { return variable < len(t.flipped) }

func (t *tableau) at(row, column int) float64 { return t.Data[row*t.Stride+column] }

// patience is the number of pivots after which the method takes itself to be
// cycling, and turns to Bland's rule. It gives up after four times as many.
func (t *tableau) patience() int { return 2*t.len() + t.width + 20 }

// minimise runs the dual simplex method from costs that are all ≥ 0. The
// objective only rises, and is a lower bound of the minimum at every step.
func (t *tableau) minimise(limit float64, interrupted func() bool) (outcome, int) {
	for count := 0; count < 4*t.patience() && !interrupted(); count++ {
		if t.at(0, 0) > limit {
			return cutOff, 0
		}
		bland := count > t.patience()
		row := t.leaving(bland)
		if row == 0 {
			return optimal, 0
		}
		if t.at(row, 0) > 0 {
			t.flipRow(row)
		}
		column := t.entering(row, bland)
		if column == 0 {
			return infeasible, row
		}
		t.pivot(row, column)
	}
	return stalled, 0
}

// leaving returns a row whose variable is out of bounds, or 0. It takes the
// steepest edge: the largest excess for the row's length.
func (t *tableau) leaving(bland bool) int {
	best, steepest := 0, 0.0
	for i := 1; i < t.len(); i++ {
		excess := -t.at(i, 0)
		if excess < -1 && t.bounded(t.basic[i]) {
			excess = -excess - 1
		}
		if !(excess > feasibilityTolerance) {
			continue
		}
		slope := 1 / float64(1+t.basic[i])
		if !bland {
			length := t.factors[:1]
			length[0] = 1
			kernel.AddDots(length, t.From(i, 1), t.row(i)[1:])
			slope = excess * excess / length[0]
		}
		if slope > steepest {
			best, steepest = i, slope
		}
	}
	return best
}

// entering returns the column that raises a row to 0 and keeps the costs ≥ 0, or
// 0 if none can. Bounded variables that run out on the way are flipped, which
// saves a pivot for each.
func (t *tableau) entering(row int, bland bool) int {
	entries, costs := t.row(row), t.row(0)
	best, least := 0, math.Inf(1)
	slack := costTolerance * step(!bland)
	t.breaks = t.breaks[:0]
	for j := 1; j < len(entries); j++ {
		if entries[j] <= pivotTolerance {
			continue
		}
		cost := max(costs[j], 0) + slack
		if cost > least*entries[j] {
			continue
		}
		switch ratio := cost / entries[j]; {
		case t.bounded(t.nonbasic[j]):
			t.breaks = append(t.breaks, breakpoint{ratio, j})
		case ratio < least || t.nonbasic[j] < t.nonbasic[best]:
			best, least = j, ratio
		}
	}
	t.breaks = slices.DeleteFunc(t.breaks, func(b breakpoint) bool { return b.step >= least })
	slices.SortFunc(t.breaks, func(a, b breakpoint) int { return cmp.Compare(a.step, b.step) })
	for _, b := range t.breaks {
		if entries[0]+entries[b.column] >= -feasibilityTolerance {
			return b.column
		}
		t.flipColumn(b.column)
	}
	return best
}

// descend runs the primal simplex method from a feasible point, for at most the
// given number of pivots.
func (t *tableau) descend(pivots int) {
	for range pivots {
		column, steepest := 0, -feasibilityTolerance
		for j, cost := range t.row(0) {
			if j > 0 && cost < steepest {
				column, steepest = j, cost
			}
		}
		if column == 0 {
			return
		}
		switch row, reach := t.blocking(column); {
		case reach >= 1 && t.bounded(t.nonbasic[column]):
			t.flipColumn(column)
		case row == 0:
			return
		default:
			if t.at(row, column) > 0 {
				t.flipRow(row)
			}
			t.pivot(row, column)
		}
	}
}

// blocking returns the row that first meets a bound as a column's variable
// rises, and how far it can rise.
func (t *tableau) blocking(column int) (row int, reach float64) {
	reach = math.Inf(1)
	for i := 1; i < t.len(); i++ {
		room, rate := t.at(i, 0), -t.at(i, column)
		if rate < 0 && t.bounded(t.basic[i]) {
			room, rate = 1-room, -rate
		}
		if room = max(room, 0) + costTolerance; rate > pivotTolerance && room < reach*rate {
			row, reach = i, room/rate
		}
	}
	return row, reach
}

// flipColumn moves a bounded nonbasic variable to its other end.
func (t *tableau) flipColumn(column int) {
	for i := range t.len() {
		row := t.row(i)
		row[0] += row[column]
		row[column] = -row[column]
	}
	t.flipped[t.nonbasic[column]] = !t.flipped[t.nonbasic[column]]
}

// flipRow measures a bounded basic variable from its other end.
func (t *tableau) flipRow(i int) {
	row := t.row(i)
	scale(row, -1, row)
	row[0]++
	t.flipped[t.basic[i]] = !t.flipped[t.basic[i]]
}

// pivot exchanges a row's variable with a column's, by a rank-one update.
func (t *tableau) pivot(row, column int) {
	inverse := 1 / t.at(row, column)
	scale(t.pivotRow, -inverse, t.row(row))
	t.pivotRow[column] = inverse
	for i := range t.factors {
		entry := &t.Data[i*t.Stride+column]
		t.factors[i], *entry = *entry, 0
	}
	kernel.Product(t.Mat, kernel.Mat{Data: t.factors, Stride: 1}, kernel.Mat{Data: t.pivotRow}, t.len(), t.width, 1, kernel.Accumulate)
	copy(t.row(row), t.pivotRow)
	t.basic[row], t.nonbasic[column] = t.nonbasic[column], t.basic[row]
}

// point writes the value of each variable.
func (t *tableau) point(values []float64) {
	clear(values)
	for i := 1; i < t.len(); i++ {
		values[t.basic[i]] = t.at(i, 0)
	}
	for variable, flipped := range t.flipped {
		if flipped {
			values[variable] = 1 - values[variable]
		}
	}
}

// multipliers writes a weight ≥ 0 for each variable: its cost for row 0, and for
// an infeasible row, its part in the contradiction.
func (t *tableau) multipliers(weights []float64, row int) {
	clear(weights)
	sign := 1.0
	if row > 0 {
		sign, weights[t.basic[row]] = -1, 1
	}
	for j := 1; j < t.width; j++ {
		weights[t.nonbasic[j]] = max(sign*t.at(row, j), 0)
	}
}

// setCosts makes the objective the sum of the variables, with the given weights.
func (t *tableau) setCosts(weights []float64) {
	costs := t.row(0)
	costs[0] = 0
	for j := 1; j < t.width; j++ {
		costs[j] = weights[t.nonbasic[j]]
	}
	for i := 1; i < t.len(); i++ {
		if w := weights[t.basic[i]]; w != 0 {
			addScaled(costs, w, t.row(i))
		}
	}
}
