package reluplex

import (
	"math"
	"slices"

	"proofmap/certificate"
	"proofmap/internal/kernel"
)

// safety is how many times its own rounding error a bound must clear, so that
// the checker, which rounds differently, also finds it positive.
const safety = 16

// A farkas checks multipliers against a system, and is the only way in which
// floating point closes a branch.
//
// The limits are ≤ 0 at any violation, and so is their sum with weights ≥ 0, and
// so is each cut, w·(b − hi) for w > 0 or w·(b − lo) for w < 0. One backward pass
// bounds the total from below, as in [tightener]. Whatever weights, cuts and
// slopes in [0, 1] it is given, a positive bound leaves no violation.
type farkas struct {
	*system
	weights      []float64 // of the limits
	slopes, cuts []float64 // of the pairs
	passed       []float64 // each pair's multiple of b

	total      forms     // one row, sum
	sum        []float64 // each symbol's coefficient, as the pass met it
	bound, err float64
}

func (f *farkas) load(s *system, memory *arena) {
	pairs, total := len(s.pairs), memory.forms(1, s.width())
	*f = farkas{
		system: s, weights: memory.floats(s.limits.len()), total: total, sum: total.row(0), bound: math.Inf(-1),
		slopes: memory.floats(pairs), cuts: memory.floats(pairs), passed: memory.floats(pairs),
	}
}

// refutes reports whether the last pass closes the region.
func (f *farkas) refutes() bool { return f.bound > safety*f.err }

// tied reports whether rounding hides the sign of the last pass's bound.
func (f *farkas) tied() bool { return f.bound > -safety*f.err }

// boundRow bounds one limit alone, with the slopes that the pairs lean to.
func (f *farkas) boundRow(row int) {
	clear(f.weights)
	f.weights[row] = 1
	f.pass(func(j int, _ float64) (slope, cut float64) { return f.pairs[j].lean, 0 })
}

// pass bounds the weighted limits. Choose gives a pair's slope and cut, once its
// coefficient is known.
func (f *farkas) pass(choose func(pair int, c float64) (slope, cut float64)) {
	clear(f.sum)
	f.err = 0
	for row, w := range f.weights {
		if f.weights[row] = 0; w > 0 {
			f.weights[row] = w
			addScaled(f.sum, w, f.limits.row(row))
			f.err += w * f.limits.errors[row]
		}
	}
	for _, l := range slices.Backward(f.levels) {
		for i, err := range l.errors {
			j := l.first + i
			p, c := &f.pairs[j], f.sum[l.width+i]
			slope, cut := choose(j, c)
			slope = min(max(slope, 0), 1)
			turn, end := max(c, 0)*(slope-p.slope), max(cut*p.lo, cut*p.hi)
			f.slopes[j], f.cuts[j], f.passed[j] = slope, cut, turn+cut
			f.sum[0] += min(c, 0)*p.gap - end
			f.err += (math.Abs(turn)+math.Abs(cut))*err + f.gamma*end
		}
		kernel.Product(f.total.Mat, kernel.Mat{Data: f.passed[l.first:]}, l.Mat, 1, l.width, l.len(), kernel.Accumulate)
	}
	f.total.errors[0] = f.err
	f.bound = f.least(f.total)[0]
}

// combination writes the last pass for a certificate.
func (f *farkas) combination() certificate.Combination {
	var c certificate.Combination
	for row, w := range f.weights {
		switch {
		case w == 0:
		case row < len(f.splits):
			split := f.splits[row]
			c.Cuts = append(c.Cuts, certificate.Cut{Neuron: split.neuron, Argument: certificate.Weight{Value: split.sign() * w}})
		default:
			c.Atoms = append(c.Atoms, certificate.AtomWeight{Atom: f.atoms[row-len(f.splits)], Weight: certificate.Weight{Value: w}})
		}
	}
	for j := range f.pairs {
		p := &f.pairs[j]
		if f.cuts[j] != 0 {
			c.Cuts = append(c.Cuts, certificate.Cut{Neuron: p.neuron, Argument: certificate.Weight{Value: f.cuts[j]}})
		}
		if f.sum[f.column(j)] > 0 && f.slopes[j] != p.defaultLean() {
			c.Slopes = append(c.Slopes, certificate.NeuronWeight{Neuron: p.neuron, Weight: certificate.Weight{Value: f.slopes[j]}})
		}
	}
	return c
}
