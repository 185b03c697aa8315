package bounds

import (
	"math"
	"slices"

	"proofmap/cells"
	"proofmap/internal/kernel"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/query"
)

// An output is what a stage passes on: for each neuron a row over the symbols
// before the stage, plus the neuron's own symbol if it has one.
type output struct {
	rows    table
	width   int
	errs    []float64 // of each row, with its share of a reader's rounding
	largest float64   // bounds every neuron's magnitude
	kept    []int32   // the neurons with symbols, which start at width
	symbols []int32   // by neuron: its symbol, noSymbol or dead
}

const (
	noSymbol = -1
	dead     = -2 // exactly 0, so readers skip it
)

type forwardState struct {
	outputs []output
	spare   buffers
	priors  []neuron
	terms   termLists
	plain   plainRanges

	magnitudes magnitudes
}

// fromNetwork runs the zonotope through every stage. If visit isn't nil, it is
// shown the ranges of each stage's rows.
func (b *Bounder) fromNetwork(f *Form, box []cells.Range, thorough bool, visit func(*stage, []neuron)) {
	state, stages := &b.forward, b.program.stages
	state.outputs = resize(state.outputs, len(stages))
	if b.program.plain {
		state.plain.start(b.program, box)
	}
	least := b.program.droppedRadius(box)
	f.start(box, least)
	f.thorough, f.tailed, b.work = thorough, b.program.local && !b.branching && f.inputs > 1, 0
	b.passInputs(f, &state.outputs[0], least)
	state.magnitudes.start(b.program)
	state.magnitudes.record(stages[0], box)
	for _, s := range stages[1:] {
		out := &state.outputs[s.index]
		if s.kind == noise {
			if neurons := b.passNoise(f, s, out); visit != nil {
				visit(s, neurons)
			}
			continue
		}
		if b.applyLinks(f, s, out); b.stopped(0) {
			b.giveUp(f, box)
			break
		}
		for _, l := range s.links {
			if l.source.lastUse == s.index && !s.pools() {
				state.release(&state.outputs[l.source.index])
			}
		}
		priors := b.priors(f, s)
		neurons := b.measure(f, out.rows, priors, out.errs, gamma(out.width))
		if b.program.errorColumns(f, s) > 0 {
			b.nameErrors(f, s, out, neurons)
		}
		if b.crowds(f, s, out.rows, neurons) {
			b.giveUp(f, box)
			f.crowded = true
			break
		}
		b.narrow(f, s, out.rows, neurons)
		if b.program.plain && f.argumentsDefined(s) {
			state.plain.learn(neurons, s.arguments)
		}
		if visit != nil {
			visit(s, neurons)
		}
		switch s.kind {
		case affine:
			b.passAffine(f, s, out, neurons)
		case curved:
			b.passCurve(f, s, out, neurons, priors)
		case product:
			b.passProducts(f, s, out, neurons)
		default:
			panic("bounds: unknown kind of stage")
		}
		if s.extent != nil {
			state.magnitudes.recordRows(s, neurons)
		}
		if f.overflowed == nil && f.Truncated() && least == 0 {
			f.overflowed = s
		}
	}
	for i := range state.outputs {
		state.release(&state.outputs[i])
	}
}

// allocate gives an output room for whole rows.
func (state *forwardState) allocate(out *output, count, width int) {
	out.rows, out.width = table{Mat: kernel.Mat{Data: state.spare.take(count * stride(width)), Stride: stride(width)}, head: width}, width
	out.errs, out.symbols, out.kept = resize(out.errs, count), resize(out.symbols, count), out.kept[:0]
	for i := range out.symbols {
		out.symbols[i] = noSymbol
	}
}

func (state *forwardState) release(out *output) {
	if out.rows.Data != nil {
		state.spare, out.rows = append(state.spare, out.rows.Data), table{}
	}
}

// passInputs counts an input as an error if its radius is at most least.
func (b *Bounder) passInputs(f *Form, out *output, least float64) {
	b.forward.allocate(out, len(f.box), 1)
	out.largest = 0
	for i, v := range f.box {
		centre, radius := v.Ball()
		size := checked((math.Abs(centre) + radius) * (1 + roundoff))
		out.rows.Data[i*out.rows.Stride], out.errs[i] = centre, b.program.stages[0].readerGamma*size+tiny
		if out.largest = max(out.largest, size); radius <= least {
			out.errs[i] += radius
		}
	}
	if least > 0 {
		f.causes = make([]float64, 1+f.inputs)
	}
	for i, n := range f.neurons[1:] {
		out.kept, out.symbols[n.index] = append(out.kept, n.index), int32(1+i)
	}
}

func (b *Bounder) passAffine(f *Form, s *stage, out *output, neurons []neuron) {
	if s.index == len(b.program.stages)-1 {
		b.keepAtoms(f, s, out.rows, neurons)
		return
	}
	out.largest = 0
	for i := range neurons {
		n := &neurons[i]
		out.errs[i], out.largest = n.err+s.readerGamma*n.size, larger(n.size, out.largest)
	}
}

// passCurve turns the rows of a stage's arguments into those of its values.
func (b *Bounder) passCurve(f *Form, s *stage, out *output, neurons, priors []neuron) {
	if !b.relax(s.curve, neurons) {
		f.markUndefined(b.program.graph, s.node)
	}
	out.largest = b.rebase(neurons, priors, out.errs, s.readerGamma)
	if s.pools() {
		s.averageErrors(out, &b.forward.outputs[s.links[0].source.index], neurons)
	}
	b.prune(f, s, neurons, out.errs)
	b.truncate(f, b.room(s, f), neurons, out.errs, func(i int32, blame func(kernel.Mat, *neuron)) {
		blame(out.rows.From(int(i), 0), &neurons[i])
	})
	b.keepCurve(f, s, out.rows, neurons)
	b.scaleRows(out.rows.Mat, out.rows.Mat, out.rows.head)
	for i, t := range out.rows.tails {
		for k := range t.values {
			t.values[k] *= b.factors[i]
		}
	}
	for i := range neurons {
		if s.curve == curve.ReLU && neurons[i].Hi <= 0 && !s.pools() {
			out.symbols[i], out.errs[i] = dead, 0
		}
	}
	if out.number(b.kept); s.pools() {
		source := s.links[0].source
		if s.addFirst(&b.sum, out, &b.forward.outputs[source.index]); source.lastUse == s.index {
			b.forward.release(&b.forward.outputs[source.index])
		}
	}
}

// passProducts puts the rows of a stage's sums in the place of its operands'.
func (b *Bounder) passProducts(f *Form, s *stage, out *output, operands []neuron) {
	state := &b.forward
	none := state.unknown(max(s.size, len(operands)))
	m := multiplication{rows: out.rows, operands: operands, oldPivots: none, oldSums: none[:s.size], pairs: s.pairs}
	m.sums = b.relaxProducts(operands, s.pairs, m.oldSums)
	state.allocate(out, s.size, m.rows.head)
	out.largest = b.rebaseProducts(out.rows.Mat, m, out.errs, s.readerGamma)
	b.prune(f, s, m.sums, out.errs)
	b.truncate(f, b.room(s, f), m.sums, out.errs, func(i int32, blame func(kernel.Mat, *neuron)) {
		pair := s.pairs[int(i)*len(s.pairs)/s.size]
		blame(m.rows.From(int(pair.A), 0), &operands[pair.A])
		blame(m.rows.From(int(pair.B), 0), &operands[pair.B])
	})
	b.keepProducts(f, s, m)
	out.number(b.kept)
	state.spare = append(state.spare, m.rows.Data)
}

// number gives the kept neurons their symbols.
func (out *output) number(kept []int32) {
	out.kept = append(out.kept, kept...)
	for i, index := range kept {
		out.symbols[index] = int32(out.width + i)
	}
}

// unknown returns priors that know nothing.
func (state *forwardState) unknown(count int) []neuron {
	state.priors = resize(state.priors, count)
	for i := range state.priors {
		state.priors[i] = neuron{Range: cells.Unbounded(), index: int32(i)}
	}
	return state.priors
}

// priors returns what is known of a stage's rows before the pass.
func (b *Bounder) priors(f *Form, s *stage) []neuron {
	p, state := b.program, &b.forward
	priors := state.unknown(len(s.bias))
	switch {
	case !p.plain:
	case s.index == len(p.stages)-1:
		for id := range p.condition {
			if part := &p.condition[id]; part.Kind == query.Atom {
				if v := state.plain.of(part.Value.Node)[part.Value.Index]; v.Defined() {
					priors[p.rows[id]].Range = v.Scaled(-float64(part.Relation.Sign()))
				}
			}
		}
	case (s.needsPlain() || s.watched) && f.argumentsDefined(s):
		state.plain.narrow(priors, s.arguments)
	}
	return priors
}

// markUndefined notes that a node may have no value, nor then any that reads it.
func (f *Form) markUndefined(g *nn.Graph, node nn.NodeID) {
	if f.undefined == nil {
		f.undefined = make([]bool, len(g.Nodes))
	}
	f.undefined[node] = true
	for id := int(node) + 1; id < len(g.Nodes); id++ {
		f.undefined[id] = f.undefined[id] || slices.ContainsFunc(g.Nodes[id].Args, func(arg nn.NodeID) bool { return f.undefined[arg] })
	}
}

// argumentsDefined reports whether a stage's rows have values throughout the box.
// Only then do they mean anything. It is asked before the stage's own function.
func (f *Form) argumentsDefined(s *stage) bool { return f.undefined == nil || !f.undefined[s.node] }
