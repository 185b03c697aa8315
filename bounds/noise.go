package bounds

import (
	"math"
	"slices"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/nn/curve"
)

// A Noise node is a stage with no links. Its values lie within radii that follow from
// the magnitudes of earlier values, so it costs one product of a matrix and a vector.
//
// The radii count as errors of rows. Those grow by the magnitudes of all later weights,
// which in a deep network is far more than their true effect. So a thorough pass turns the
// error of each long sum into a symbol, unless its ReLU is 0. The forms of smaller boxes take
// those back as errors: once, with the coefficients that they have in each row.

// An extent says how to bound the magnitudes of some values. It is that of a stage that
// passes measure, or else a sum over other extents.
type extent struct {
	index int
	stage *stage   // unless it is a Noise node's; it may be one that no pass runs
	node  *nn.Node // if it is
	links []link   // of the sum; their sources don't count
	reads []*extent
}

// extentOf returns that of a node that has been lowered.
func (c *compiler) extentOf(id nn.NodeID) *extent {
	if e := c.noise[id]; e != nil {
		return e
	}
	return c.stageExtent(c.term(nil, id).source)
}

func (c *compiler) newExtent(e *extent) *extent {
	e.index, c.extents = len(c.extents), append(c.extents, e)
	return e
}

func (c *compiler) stageExtent(s *stage) *extent {
	if s.extent == nil {
		s.extent = c.newExtent(&extent{stage: s})
		for _, l := range s.links {
			if s.kind == affine || s.pools() {
				l.prepare()
				s.extent.links, s.extent.reads = append(s.extent.links, l), append(s.extent.reads, c.stageExtent(l.source))
			}
		}
	}
	return s.extent
}

// addNoise returns nil for a node that only passes its bound on.
func (c *compiler) addNoise(id nn.NodeID) *stage {
	n := &c.query.Graph.Nodes[id]
	e := c.newExtent(&extent{node: n})
	for _, arg := range n.Args {
		e.reads = append(e.reads, c.extentOf(arg))
	}
	if n.Matrix != nil {
		e.links = []link{{matrix: n.Matrix}}
		e.links[0].prepare()
	}
	if c.noise[id] = e; c.readers[id] == 0 {
		return nil
	}
	s := c.sum(n.Size, nil)
	s.kind, s.node, s.extent = noise, id, e
	return s
}

// Noisy reports whether the program has rounding errors of the networks' own.
func (p *Program) Noisy() bool { return p.noise > 0 }

// runs reports whether passes measure a stage, which else has been absorbed by its readers.
func (p *Program) runs(s *stage) bool { return s.index < len(p.stages) && p.stages[s.index] == s }

// sources visits the stages whose ranges an extent rests on.
func (p *Program) sources(e *extent, seen []bool, visit func(*stage)) {
	for _, read := range e.reads {
		if seen[read.index] {
			continue
		}
		if seen[read.index] = true; read.stage != nil && p.runs(read.stage) {
			visit(read.stage)
		} else {
			p.sources(read, seen, visit)
		}
	}
}

// magnitudes holds, by extent, bounds on the magnitudes of its values over one box.
type magnitudes struct {
	values [][]float64
	known  []bool
}

func (m *magnitudes) start(p *Program) {
	m.values, m.known = resize(m.values, p.extents), resize(m.known, p.extents)
	clear(m.known)
}

// fresh returns zeros for the caller to fill.
func (m *magnitudes) fresh(e *extent, size int) []float64 {
	m.values[e.index], m.known[e.index] = resize(m.values[e.index], size), true
	clear(m.values[e.index])
	return m.values[e.index]
}

// record notes the ranges of a stage's values.
func (m *magnitudes) record(s *stage, values []cells.Range) {
	if s.extent != nil && s.kind != noise {
		for i, size := 0, m.fresh(s.extent, s.size); i < s.size; i++ {
			size[i] = values[i].Magnitude()
		}
	}
}

// recordRows is record for a pass that has only the ranges of the stage's rows.
func (m *magnitudes) recordRows(s *stage, rows []neuron) {
	sizes := m.fresh(s.extent, s.size)
	for i := range sizes {
		switch {
		case s.pools():
			source := m.of(s.extent.reads[0])
			sizes[i] = max(source[s.pooled[0][i]], source[s.pooled[1][i]])
		case s.kind == affine:
			sizes[i] = rows[i].Magnitude()
		case s.curve == curve.ReLU:
			sizes[i] = max(rows[i].Hi, 0)
		case s.kind == curved:
			n := &rows[i]
			ends := max(math.Abs(n.slope*n.Lo+n.mid), math.Abs(n.slope*n.Hi+n.mid))
			sizes[i] = min(ends+n.radius+roundoff*(math.Abs(n.slope)*n.size+math.Abs(n.mid)+n.radius), s.curve.Image.Magnitude())
		default:
			for _, pair := range s.summands(int32(i)) {
				sizes[i] += rows[pair.A].Magnitude() * rows[pair.B].Magnitude()
			}
		}
	}
}

// allowance covers the roundings of a sum of magnitudes, and of those that it reads. It
// is far more than that needs, so that the checker's radii are the smaller.
const allowance = 1 + 0x1p-12

// of returns an extent's magnitudes. They are NaN throughout if a Noise node may be undefined.
func (m *magnitudes) of(e *extent) []float64 {
	if m.known[e.index] {
		return m.values[e.index]
	} else if e.node != nil {
		return m.ofNoise(e, e.node)
	}
	s := e.stage
	sizes := m.fresh(e, s.size)
	for i := range sizes {
		sizes[i] = math.Abs(s.bias[i]) + s.biasErr[i]
	}
	for k := range e.links {
		x := m.of(e.reads[k])
		if e.links[k].addAbs(sizes, x); e.links[k].slack != nil && len(x) > 0 {
			largest := slices.Max(x)
			for i, slack := range e.links[k].slack {
				sizes[i] += slack * largest
			}
		}
	}
	for i := range sizes {
		sizes[i] = sizes[i]*allowance + tiny
	}
	return sizes
}

func (m *magnitudes) ofNoise(e *extent, n *nn.Node) []float64 {
	beyond := func(size float64) bool { return !(size*allowance <= curve.SpreadLimit) }
	sizes, undefined := m.fresh(e, n.Size), false
	for _, read := range e.reads {
		undefined = undefined || slices.ContainsFunc(m.of(read), beyond)
	}
	x, y := m.of(e.reads[0]), m.of(e.reads[len(e.reads)-1])
	switch {
	case n.Matrix != nil:
		for i, bias := range n.Bias {
			sizes[i] = math.Abs(bias)
		}
		e.links[0].addAbs(sizes, x)
	case n.Pairs != nil:
		for k, pair := range n.Pairs {
			sizes[k/(len(n.Pairs)/n.Size)] += x[pair.A] * y[pair.B]
		}
	default:
		for _, read := range e.reads {
			for i, size := range m.of(read) {
				sizes[i] += size
			}
		}
	}
	for i := range sizes {
		sizes[i] = (n.Factor*sizes[i]+n.Floor)*allowance + tiny
	}
	if undefined || slices.ContainsFunc(sizes, beyond) {
		for i := range sizes {
			sizes[i] = math.NaN()
		}
	}
	return sizes
}

// passNoise gives a stage of errors its radii, and returns its neurons.
func (b *Bounder) passNoise(f *Form, s *stage, out *output) []neuron {
	radii := b.forward.magnitudes.of(s.extent)
	if len(radii) > 0 && math.IsNaN(radii[0]) { // a NaN would spoil the rows that don't read it, too
		f.markUndefined(b.program.graph, s.node)
		radii = make([]float64, s.size)
	}
	b.forward.allocate(out, s.size, 1)
	clear(out.rows.Data[:s.size*out.rows.Stride])
	b.neurons, out.largest = resize(b.neurons, s.size), 0
	for i, radius := range radii {
		b.neurons[i].Range = cells.Range{Lo: -radius, Hi: radius}
		out.errs[i], out.largest = radius+s.readerGamma*radius+tiny, larger(radius, out.largest)
	}
	return b.neurons
}

// minFollowed is the shortest sum whose errors get symbols.
const minFollowed = 8

// followErrors chooses the stages whose rows' errors may get symbols, and returns how many
// rows those have. The checker follows a query's errors only if they are few.
func (p *Program) followErrors() (rows int) {
	for _, s := range p.stages {
		if 0 < p.noise && p.noise <= nn.MaxErrorSymbols && !s.pools() && (s.depth >= minFollowed || s.index == len(p.stages)-1) {
			s.errors, rows = &stage{kind: noise, node: s.node}, rows+len(s.bias)
		}
	}
	return rows
}

// errorColumns returns how many symbols the errors of a stage's rows may get.
func (p *Program) errorColumns(f *Form, s *stage) int {
	if s.errors == nil || !f.thorough || f.Truncated() || len(f.neurons)+len(s.bias) > p.capacity(f, s)/2 {
		return 0
	}
	return len(s.bias)
}

// nameErrors makes a symbol of each row's distance from its true value.
func (b *Bounder) nameErrors(f *Form, s *stage, out *output, rows []neuron) {
	f.addRows(s.errors, out.rows, nil)
	for i := range rows {
		if n := &rows[i]; n.err < huge && (s.curve != curve.ReLU || n.Hi > 0) {
			out.rows.Data[i*out.rows.Stride+out.width] = 1
			f.neurons, f.radii = append(f.neurons, neuron{band: band{radius: n.err}, index: int32(i)}), append(f.radii, n.err)
			f.padded, f.gains = append(f.padded, n.err), append(f.gains, 0)
			n.err, out.width, out.rows.head, f.last().count = tiny, out.width+1, out.width+1, f.last().count+1
		}
	}
}

// noiseReach returns how far the symbols of noise move a row of coefficients.
func (f *Form) noiseReach(coefficients []float64) (reach float64) {
	for k := range f.layers {
		for l, i := &f.layers[k], 0; l.stage.kind == noise && i < l.count; i++ {
			reach += math.Abs(coefficients[l.first+i]) * f.radii[l.first+i]
		}
	}
	return reach
}

// noise gives a stage of errors its bands, and returns the ranges of its values.
func (n *Network) noise(s *stage, radii []float64) []cells.Range {
	r, values := &n.stages[s.index], make([]cells.Range, s.size)
	r.noise, r.rows = make([]float64, s.size), make([]neuron, s.size)
	for i, radius := range radii {
		values[i] = cells.Range{Lo: -radius, Hi: radius}
		r.rows[i] = neuron{Range: values[i], band: band{radius: radius}, err: n.gamma*radius + tiny, index: int32(i)}
	}
	return values
}
