package vnnlib

import (
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/query"
	"proofmap/smtlib"
)

// WriteWitness writes inputs and outputs in the layout of VNN-COMP's result
// files. The inputs are exact: one that has no decimal form is a quotient.
func WriteWitness(w io.Writer, x []*big.Rat, y []float64) error {
	lines := make([]string, 0, len(x)+len(y))
	for i, value := range x {
		lines = append(lines, fmt.Sprintf("(%v %s)", variable{input, i}, exactly(value)))
	}
	for i, value := range y {
		lines = append(lines, fmt.Sprintf("(%v %s)", variable{output, i}, roughly(value)))
	}
	_, err := fmt.Fprintf(w, "(%s)\n", strings.Join(lines, "\n "))
	return err
}

func exactly(x *big.Rat) string {
	if places, finite := x.FloatPrec(); finite {
		return x.FloatString(max(places, 1))
	}
	return smtlib.Rational(x).String()
}

func roughly(x float64) string {
	text := strconv.FormatFloat(x, 'f', -1, 64)
	if x == math.Trunc(x) && !math.IsInf(x, 0) {
		text += ".0"
	}
	return text
}

// ReasonNoReplay is why a satisfiable query is unknown to VNN-COMP.
const ReasonNoReplay = "the query is sat over the reals, but its witness doesn't replay in float32"

// Replay rounds a task's counterexample to float32, and reports whether
// VNN-COMP's checker would accept it: run in float32, its outputs must meet the
// query with no tolerance, and its inputs within 10⁻⁴. It returns all the
// model's inputs and outputs, as [Problem.Assignment] does.
func (p *Problem) Replay(id cells.ID, point cells.Point) (x []*big.Rat, y []float64, ok bool) {
	if p.single { // its witness holds in every execution
		x, y = p.Assignment(point, nn.Evaluate)
		return x, y, true
	}
	r := replay{tolerance: big.NewRat(1, 10000), derivations: p.derivations}
	// A witness on the edge of the unsafe set may survive rounding to one side only.
	for _, side := range []int{0, 1, -1} {
		if r.x = p.rounded(point, side); r.x == nil || !r.inside(p.regions[id]) {
			continue
		}
		free := make(cells.Point, len(p.free))
		for i, input := range p.free {
			free[i] = r.x[input]
		}
		executions := nn.ReplayFloat32(p.network.graph, free.Floats(), p.network.sources[outputs])
		if !slices.ContainsFunc(executions, func(y []float64) bool { return !r.meets(p.regions[id].rest, y) }) {
			p.completeInputs(r.x, executions[0])
			return r.x, executions[0], true
		}
	}
	return nil, nil, false
}

// rounded returns all the model's inputs as float32 values, or nil if one
// overflows. The free ones are rounded up for side 1, and down for side -1.
func (p *Problem) rounded(point cells.Point, side int) []*big.Rat {
	x := make([]*big.Rat, len(p.fixed))
	for i, value := range p.fixed {
		x[i] = toFloat32(value, 0)
	}
	for i, input := range p.free {
		x[input] = toFloat32(point[i], side)
	}
	if slices.Contains(x, nil) {
		return nil
	}
	return x
}

func toFloat32(x *big.Rat, side int) *big.Rat {
	near, _ := x.Float32()
	rounded := new(big.Rat).SetFloat64(float64(near))
	if rounded != nil && rounded.Cmp(x)*side < 0 {
		return rounded.SetFloat64(float64(math.Nextafter32(near, float32(math.Inf(side)))))
	}
	return rounded
}

// A replay judges one assignment.
type replay struct {
	x, y      []*big.Rat
	tolerance *big.Rat // of a bound on an input

	derivations []derivation
	truths      map[*formula]bool
}

func (r *replay) inside(box region) bool {
	return !slices.ContainsFunc(box.bounds, func(b bound) bool { return !r.near(r.x[b.input], b.Clamp(r.x[b.input])) })
}

func (r *replay) near(a, b *big.Rat) bool {
	gap := new(big.Rat).Sub(a, b)
	return gap.Abs(gap).Cmp(r.tolerance) < 0
}

// meets reports whether f, which may be nil, holds with finite outputs y.
func (r *replay) meets(f *formula, y []float64) bool {
	r.y, r.truths = make([]*big.Rat, len(y)), map[*formula]bool{}
	for i, value := range y {
		r.y[i] = new(big.Rat).SetFloat64(value)
	}
	return !slices.Contains(r.y, nil) && (f == nil || r.holds(f))
}

func (r *replay) holds(f *formula) bool {
	if f.kind == query.Atom {
		return f.relation.Holds(f.form.at(r.value).Sign()) || (f.form.boundsInput() && r.near(r.x[f.form.terms[0].index], f.form.root()))
	}
	if _, done := r.truths[f]; !done {
		decisive := f.kind == query.Or
		r.truths[f] = slices.ContainsFunc(f.args, func(arg *formula) bool { return r.holds(arg) == decisive }) == decisive
	}
	return r.truths[f]
}

func (r *replay) value(v variable) *big.Rat {
	if v.class < derived {
		return [...][]*big.Rat{input: r.x, output: r.y}[v.class][v.index]
	}
	factors := r.derivations[v.index].operands
	first := factors[0].at(r.value)
	if len(factors) == 1 {
		return first.Mul(first, first)
	}
	return first.Mul(first, factors[1].at(r.value))
}
