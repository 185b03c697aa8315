package reluplex

import (
	"math"
	"slices"

	"proofmap/internal/kernel"
	"proofmap/query"
)

// Each pair is three variables of the tableau, the distances to the sides of its
// triangle in units of its gap. The pair is satisfied when one of the first two is 0.
const (
	output  = iota // f
	deficit        // f − b
	chord          // gap − e
	sides
)

// A limit is a row of the system that must be ≤ 0 in the region.
type limit struct {
	row  int
	unit float64 // of its variable in the tableau
	soft bool    // it may be exceeded, by the objective
}

// A relaxation is a system's linear program: over the triangles of the pairs,
// and within the phases, minimise the most by which an atom fails. Its tableau
// has the inputs, scaled to [0, 1], then the pairs' sides, then the limits' slacks.
type relaxation struct {
	*system
	tableau tableau
	limits  []limit
	farkas  farkas

	values  []float64 // of the variables
	duals   []float64
	symbols []float64 // at the inputs of values, with every pair satisfied
	memory  arena
}

func (r *relaxation) side(pair, side int) int { return len(r.box) + sides*pair + side }

func (r *relaxation) slack(limit int) int { return r.side(len(r.pairs), limit) }

// load poses the program of a system in which the given atoms must hold.
func (r *relaxation) load(s *system, atoms []query.PartID) {
	r.system, r.limits = s, r.limits[:0]
	for row := range s.splits {
		r.addLimit(row)
	}
	first := len(r.limits)
	for _, atom := range atoms {
		r.addLimit(s.atomRow(atom))
	}
	// Atoms on the inputs alone only shape the region, unless there are no others.
	nonlinear := func(l limit) bool {
		return slices.ContainsFunc(s.limits.row(l.row)[s.column(0):], func(c float64) bool { return c != 0 })
	}
	allLinear := !slices.ContainsFunc(r.limits[first:], nonlinear)
	for i := first; i < len(r.limits); i++ {
		r.limits[i].soft = allLinear || nonlinear(r.limits[i])
	}

	r.memory.reset()
	variables := r.slack(len(r.limits)) + 1
	r.values, r.duals, r.symbols = r.memory.floats(variables), r.memory.floats(variables), r.memory.floats(s.width())
	r.farkas.load(s, &r.memory)
	for i := range s.box {
		r.values[i] = 0.5
	}
}

// addLimit leaves out a row that has overflowed, which only loosens the program.
func (r *relaxation) addLimit(row int) {
	if rows := r.system.limits; rows.errors[row] < huge {
		r.limits = append(r.limits, limit{row: row, unit: absDot(rows.row(row)[1:], r.radius[1:]) + 1e3*rows.errors[row]})
	}
}

// leadingAtom returns the soft limit that is nearest to being refuted alone, or
// −1 if there is none, and leaves its backward pass in farkas.
func (r *relaxation) leadingAtom() int {
	best, last, highest := -1, -1, math.Inf(-1)
	for i, l := range r.limits {
		if l.soft {
			r.farkas.boundRow(l.row)
			if last = i; best < 0 || r.farkas.bound/l.unit > highest {
				best, highest = i, r.farkas.bound/l.unit
			}
			if r.farkas.refutes() {
				return i
			}
		}
	}
	if best != last {
		r.farkas.boundRow(r.limits[best].row)
	}
	return best
}

// corner sets the inputs' values to where the last backward pass is least.
func (r *relaxation) corner() {
	for i := range r.box {
		r.values[i] = step(r.farkas.sum[1+i] < 0)
	}
}

// crash builds the tableau, from the system, in the basis of the leading atom's
// backward pass: each input at the end that it chose, and each pair on the side.
// That basis is dual feasible, and triangular, so it takes no pivots to reach.
func (r *relaxation) crash(leading int) {
	t, width := &r.tableau, r.width()+1
	t.forms = r.memory.forms(2*len(r.pairs)+len(r.limits)+1, width)
	t.factors, t.pivotRow = r.memory.floats(t.len()), r.memory.floats(width)
	t.basic, t.nonbasic, t.flipped = append(t.basic[:0], -1), append(t.nonbasic[:0], -1), t.flipped[:0]
	for i := range r.box {
		t.nonbasic, t.flipped = append(t.nonbasic, i), append(t.flipped, r.farkas.sum[1+i] < 0)
	}
	symbols := r.memory.forms(len(r.pairs), width)
	for _, l := range r.levels {
		r.crashLevel(l.first, r.express(l.forms, symbols), symbols.slice(l.first, l.len(), width))
	}
	rows, objective := r.express(r.system.limits, symbols), t.row(0)
	t.nonbasic = append(t.nonbasic, r.slack(leading))
	scale(objective[:rows.width], 1/r.limits[leading].unit, rows.row(r.limits[leading].row))
	objective[width-1] = 1
	for i, l := range r.limits {
		if i == leading {
			continue
		}
		row := r.addRow(r.slack(i))
		if l.soft {
			copy(row, objective)
		} else {
			row[0] = rows.errors[l.row] / l.unit
		}
		addScaled(row, -1/l.unit, rows.row(l.row))
	}
	r.addRow(r.slack(len(r.limits))) // 0 = 0, until a repair needs it
}

func (r *relaxation) addRow(variable int) []float64 {
	r.tableau.basic = append(r.tableau.basic, variable)
	return r.tableau.row(len(r.tableau.basic) - 1)
}

// express rewrites rows of the system in the tableau's nonbasic variables, given
// the pairs' symbols in those.
func (r *relaxation) express(rows, symbols forms) forms {
	out, shared := r.memory.forms(rows.len(), rows.width), r.column(0)
	copy(out.errors, rows.errors)
	for i := range rows.len() {
		from, to := rows.row(i), out.row(i)
		to[0] = from[0]
		for j, side := range r.box {
			if r.tableau.flipped[j] {
				side.Lo, side.Hi = side.Hi, side.Lo
			}
			to[0] += from[1+j] * side.Lo
			to[1+j] = from[1+j] * (side.Hi - side.Lo)
		}
	}
	kernel.Product(out.Mat, rows.From(0, shared), symbols.Mat, out.len(), out.width, rows.width-shared, kernel.Accumulate)
	return out
}

// crashLevel makes one side of each pair of a level nonbasic, and adds rows for
// the other two. Given the pairs' arguments, it writes their symbols.
func (r *relaxation) crashLevel(first int, args, symbols forms) {
	t, count := &r.tableau, args.len()
	for turn := range sides {
		out := symbols
		if turn > 0 {
			out = t.slice(len(t.basic), count, t.width)
		}
		factors, shifts := r.work(count)
		for i := range count {
			j := first + i
			p, tight := &r.pairs[j], int(r.farkas.slopes[j])
			if r.farkas.sum[r.column(j)] < 0 {
				tight = chord
			}
			// Side k is signs[k]·e + slopes[k]·b + offsets[k], over the gap in the tableau.
			signs, slopes, offsets := [sides]float64{1, 1, -1}, [sides]float64{p.slope, p.slope - 1, 0}, [sides]float64{chord: p.gap}
			side, own := (tight+turn)%sides, &out.row(i)[r.column(j)]
			if turn == 0 {
				t.nonbasic = append(t.nonbasic, r.side(j, side))
				factors[i], shifts[i], *own = -slopes[tight], offsets[tight], signs[tight]*p.gap
				continue
			}
			t.basic = append(t.basic, r.side(j, side))
			factors[i] = (slopes[side] - signs[side]*slopes[tight]) / p.gap
			shifts[i], *own = (offsets[side]+signs[side]*offsets[tight])/p.gap, signs[side]*signs[tight]
		}
		kernel.ScaleRows(out.Mat, args.Mat, factors, shifts, args.width)
	}
}

// firstLimit is the objective at which the multipliers are first checked.
const firstLimit = 1e-5

// solve runs the simplex method, and leaves the backward pass of its multipliers
// in farkas. Unless that refutes the region, values has the last point.
func (r *relaxation) solve(leading int, interrupted func() bool) outcome {
	r.crash(leading)
	for limit := firstLimit; ; limit = math.Inf(1) {
		result, row := r.tableau.minimise(limit, interrupted)
		r.tableau.multipliers(r.duals, row)
		if r.checkDuals(); r.farkas.refutes() || result != cutOff {
			r.tableau.point(r.values)
			return result
		}
	}
}

// checkDuals turns the tableau's multipliers into a backward pass.
func (r *relaxation) checkDuals() {
	f := &r.farkas
	clear(f.weights)
	for i, l := range r.limits {
		f.weights[l.row] = r.duals[r.slack(i)] / l.unit
	}
	largest := slices.Max(f.weights)
	for i, w := range f.weights {
		f.weights[i] = short(w / max(largest, tiny))
	}
	f.pass(func(j int, c float64) (slope, cut float64) {
		p, y := &r.pairs[j], r.duals[r.side(j, 0):]
		switch below := y[output] + y[deficit]; {
		case below == 0:
			return p.defaultLean(), 0
		case y[chord] == 0:
			return short(y[deficit] / below), 0
		}
		// Two sides meet at a corner, where b is at an end of its range.
		passed := (y[deficit] - p.slope*y[chord]) / p.gap / max(largest, tiny)
		if slope = step(y[deficit] > y[output]); c < 0 {
			return slope, short(passed - c*p.slope)
		}
		return slope, short(passed - c*slope)
	})
}

// short rounds to a float32, which takes less room in a certificate, unless that
// would lose the number.
func short(x float64) float64 {
	if rounded := float64(float32(x)); math.Abs(rounded-x) <= 0x1p-23*math.Abs(x) {
		return rounded
	}
	return x
}

// satisfied is the violation that the simplex method's own errors explain.
const satisfied = 10 * feasibilityTolerance

// violation returns how far a pair's output is above the ReLU of its argument,
// as a share of the pair's gap.
func (r *relaxation) violation(j int) float64 {
	return min(r.values[r.side(j, output)], r.values[r.side(j, deficit)])
}

// active reports whether a pair's argument is above 0 at the values.
func (r *relaxation) active(j int) bool {
	return r.values[r.side(j, deficit)] < r.values[r.side(j, output)]
}

// mostViolated returns a pair that the values don't satisfy, or −1.
func (r *relaxation) mostViolated() int {
	best, most := -1, float64(satisfied)
	for j := range r.pairs {
		if v := r.violation(j); v > most {
			best, most = j, v
		}
	}
	return best
}

// realise computes symbols from the inputs' values.
func (r *relaxation) realise() {
	r.symbols[0] = 1
	for i, side := range r.box {
		r.symbols[1+i] = min(max(side.Lo+r.values[i]*(side.Hi-side.Lo), side.Lo), side.Hi)
	}
	r.evaluate(r.symbols)
}

// realised returns the value of a row of the system's limits at symbols.
func (r *relaxation) realised(row int) float64 { return dot(r.system.limits.row(row), r.symbols) }

// remember leans each pair to the lower side that the multipliers favour, so
// that the children's bases start near this one.
func (r *relaxation) remember() {
	for j := range r.pairs {
		p := &r.pairs[j]
		if p.warm = r.farkas.sum[r.column(j)] > 0; p.warm {
			p.lean = math.Round(r.farkas.slopes[j])
		}
	}
}
