package bounds

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"proofmap/cells"
	"proofmap/internal/kernel"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/query"
)

// A zonotope needs a symbol for each input, which an image's pixels make too dear.
// A Network carries no symbols. It has only a range for each neuron, from
// intervals and from backward passes through the stages' own matrices.

// A Network is a program with its neurons' ranges over one box. It never changes,
// and is safe for concurrent use.
type Network struct {
	program *Program
	layout  *layout
	box     []cells.Range
	stages  []stageRanges
	gamma   float64 // of a sum with a term for every row
	whole   *cone   // of the atoms
	claims  []claim // the ends that the bands rest on

	constraints *Constraints // may be nil
}

// Constraints returns those that the network is within, or nil.
func (n *Network) Constraints() *Constraints { return n.constraints }

// stageRanges is what a network knows of one stage.
type stageRanges struct {
	rows []neuron // with the bands of a curve, or the centres of a product's operands
	sums []neuron // of a product
	// noise bounds, by row, its distance from the true one, plus the rounding that a
	// unit of its coefficient causes in a backward pass.
	noise []float64
	// The values' ranges. One that is exactly 0, or that no atom needs, isn't live.
	mids, radii []float64
	live        []bool
	links       []liveLink
}

// bands returns what holds the bands of the stage's values.
func (r *stageRanges) bands(s *stage) []neuron {
	if s.kind == product {
		return r.sums
	}
	return r.rows
}

var errUndefined = errors.New("a value overflows, or may leave its function's domain")

// Priors are a network's ranges and bands, by stage, for the boxes inside its own.
type Priors [][]neuron

// Priors returns them without the rest of the network's memory.
func (n *Network) Priors() Priors {
	priors := make(Priors, len(n.stages))
	for i := range priors {
		priors[i] = n.stages[i].rows
	}
	return priors
}

// NewNetwork bounds a query's neurons over a box. The priors are nil, or those of a box
// that holds this one, which spare most passes. Each unstable ReLU's range gets so many
// steps of gradient ascent on the slopes below the earlier ones.
func NewNetwork(ctx context.Context, q *query.Query, box []cells.Range, priors Priors, steps int, cores Cores) (*Network, error) {
	return newNetwork(ctx, q, box, priors, nil, steps, cores)
}

// NewNetworkWithin is [NewNetwork] for the points that meet the query's constraints. Its
// bounds aren't rigorous, and are for a proof that will be checked: see [Network.Confined].
func NewNetworkWithin(ctx context.Context, q *query.Query, box []cells.Range, steps int, cores Cores) (*Network, error) {
	return newNetwork(ctx, q, box, nil, ConstraintsOf(q), steps, cores)
}

func newNetwork(ctx context.Context, q *query.Query, box []cells.Range, priors Priors, constraints *Constraints, steps int, cores Cores) (*Network, error) {
	l := query.Derive(q, newLayout)
	p := l.program
	n := &Network{program: p, layout: l, box: box, constraints: constraints, stages: make([]stageRanges, len(p.stages))}
	rows := 0
	for _, s := range p.stages {
		rows += s.size + len(s.bias) + 2*len(s.pairs)
	}
	n.gamma = gamma(rows)
	needed := n.layout.needed
	var plain plainRanges
	plain.start(p, box)
	var sizes magnitudes
	sizes.start(p)
	t := tightener{network: n, ctx: ctx, priors: priors, bounded: map[nn.NodeID]bool{}, steps: steps, cores: cores}
	for _, s := range p.stages {
		values := box
		if s.kind == noise {
			values = n.noise(s, sizes.of(s.extent))
		} else if s.kind != input {
			n.intervals(s, &plain)
			if t.tighten(s, s.rowsOf(needed[s.index])); ctx.Err() != nil {
				return nil, ctx.Err()
			}
			if p.plain {
				plain.learn(n.stages[s.index].rows, s.arguments)
			}
			values = n.relax(s)
		}
		if sizes.record(s, values); !n.stages[s.index].setValues(values, needed[s.index]) {
			return nil, errUndefined
		}
	}
	last := p.stages[len(p.stages)-1]
	n.whole = new(coneBuilder).build(n, last, needed[last.index])
	return n, nil
}

// rowsOf returns, in order, the rows that some of a stage's values are made of.
func (s *stage) rowsOf(values []int32) []int32 {
	switch s.kind {
	case input:
		return nil
	case affine, curved, noise:
		return values
	case product:
		rows := bitset.New(uint(len(s.bias)))
		for _, i := range values {
			for _, pair := range s.summands(i) {
				rows.Set(uint(pair.A)).Set(uint(pair.B))
			}
		}
		return appendMembers(nil, rows)
	}
	panic("bounds: unknown kind of stage")
}

func (s *stage) summands(i int32) []nn.Pair {
	depth := len(s.pairs) / s.size
	return s.pairs[int(i)*depth:][:depth]
}

// intervals gives a stage's rows their first ranges, and their noise.
func (n *Network) intervals(s *stage, plain *plainRanges) {
	r, count := &n.stages[s.index], len(s.bias)
	centres, reaches, sizes := slices.Clone(s.bias), make([]float64, count), make([]float64, count)
	r.noise, r.rows = slices.Clone(s.biasErr), make([]neuron, count)
	for k := range s.links {
		l, source := &s.links[k], &n.stages[s.links[k].source.index]
		magnitudes, largest := make([]float64, len(source.mids)), 0.0
		for j, mid := range source.mids {
			magnitudes[j] = math.Abs(mid) + source.radii[j]
			largest = max(largest, magnitudes[j])
		}
		if dense, ok := l.matrix.(*nn.Dense); ok {
			kernel.AddDots(centres, kernel.Mat{Data: dense.W, Stride: dense.Cols}, source.mids)
		} else {
			addBlocks(centres, l.matrix, l.matrix.Weights(), source.mids)
		}
		l.addAbs(reaches, source.radii)
		l.addAbs(sizes, magnitudes)
		for i, slack := range l.slack {
			r.noise[i] += slack * largest
		}
		r.links = append(r.links, newLiveLink(l.matrix, n.layout.owners[s.index][k], source.live))
	}
	for i := range r.rows {
		r.noise[i] = r.noise[i]*(1+n.gamma) + 2*n.gamma*(sizes[i]+math.Abs(s.bias[i])) + tiny
		reach := reaches[i] + r.noise[i]
		r.rows[i] = neuron{Range: cells.Range{Lo: centres[i] - reach, Hi: centres[i] + reach}, index: int32(i)}
	}
	if n.program.plain && s.needsPlain() {
		priors := new(forwardState).unknown(count)
		plain.narrow(priors, s.arguments)
		for i := range r.rows {
			r.rows[i].Range = r.rows[i].Meet(priors[i].Range)
		}
	}
}

// relax gives a stage its bands, and returns the ranges of its values. Each
// neuron's err becomes the rounding that a unit of its coefficient causes.
func (n *Network) relax(s *stage) []cells.Range {
	r, values := &n.stages[s.index], make([]cells.Range, s.size)
	var b Bounder
	switch s.kind {
	case affine:
		for i := range values {
			values[i] = r.rows[i].Range
		}
	case curved:
		for i := range r.rows {
			row := &r.rows[i]
			if values[i] = row.Max(cells.Range{}); !b.relax(s.curve, r.rows[i:i+1]) {
				values[i] = cells.Undefined()
			} else if s.curve != curve.ReLU {
				values[i] = row.Scaled(row.slope).Plus(row.rest()).Meet(s.curve.Enclose(row.Range))
			}
			row.err = n.bandError(row.band, row.Range)
		}
	case product:
		r.sums = b.relaxProducts(r.rows, s.pairs, make([]neuron, s.size))
		for i := range r.sums {
			sum, size := &r.sums[i], 0.0
			for _, pair := range s.summands(int32(i)) {
				x, y := &r.rows[pair.A], &r.rows[pair.B]
				term := x.Times(y.Range)
				if pair.A == pair.B {
					term = term.Max(cells.Range{})
				}
				values[i], sum.mid, size = values[i].Plus(term), sum.mid-x.mid*y.mid, size+x.Magnitude()*y.Magnitude()
			}
			// The mid now holds the planes' constants too, and they were rounded.
			sum.err = 8*n.gamma*size + tiny
		}
	default:
		panic("bounds: unknown kind of stage")
	}
	return values
}

// bandError bounds the rounding that a unit of a band's coefficient causes, or of its
// argument's.
func (n *Network) bandError(b band, x cells.Range) float64 {
	return n.gamma*((1+math.Abs(b.slope))*x.Magnitude()+math.Abs(b.mid)+b.radius) + tiny
}

func (b band) rest() cells.Range {
	return cells.Only(b.mid).Plus(cells.Range{Lo: -b.radius, Hi: b.radius})
}

// setValues reports whether the needed values are finite.
func (r *stageRanges) setValues(values []cells.Range, needed []int32) bool {
	r.mids, r.radii, r.live = make([]float64, len(values)), make([]float64, len(values)), make([]bool, len(values))
	for _, i := range needed {
		if !(values[i].Magnitude() < huge) {
			return false
		}
		r.mids[i], r.radii[i] = values[i].Ball()
		r.live[i] = values[i] != cells.Range{}
	}
	return true
}

// Unstable returns how many of the ReLUs that the atoms need have both signs.
func (n *Network) Unstable() int { return len(n.whole.unstable) }
