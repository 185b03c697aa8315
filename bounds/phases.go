package bounds

import (
	"iter"
	"math"

	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/internal/kernel"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/query"
)

// A search may split a ReLU by imposing a sign on its argument. The neuron is then
// linear, but it keeps its row, with a radius of 0. A backward pass learns of the
// phase from a cut: a multiple of that row, less its highest value over its range.

// A Phase says that a neuron's argument is ≥ 0 or ≤ 0, or with no Sign, nothing.
type Phase struct {
	Neuron nn.Element
	Sign   int
}

// RelaxForBranching fills f with the form of a box, in which every unstable ReLU
// that there is memory for has a symbol.
func (b *Bounder) RelaxForBranching(f *Form, box []cells.Range) {
	f.narrowed, b.branching = true, true
	b.fromNetwork(f, box, true, nil)
	b.branching = false
}

// Branch fills f with the form of the part of a parent's region that lies in a box
// and has a phase. A neuron with no symbol in the parent keeps the band that it has.
func (b *Bounder) Branch(f, parent *Form, box []cells.Range, phase Phase) {
	f.narrowed, b.phase = parent.narrowed, phase
	b.fromForm(f, parent, box, nil)
	b.phase = Phase{}
	for id, undefined := range parent.undefined {
		if undefined {
			f.markUndefined(b.program.graph, nn.NodeID(id))
		}
	}
}

// impose cuts the range of the neuron that is being split.
func (b *Bounder) impose(s *stage, neurons []neuron) {
	for i := 0; b.phase.Sign != 0 && s.node == b.phase.Neuron.Node && i < len(neurons); i++ {
		if n := &neurons[i]; n.index == b.phase.Neuron.Index {
			if n.imposed = int8(b.phase.Sign * s.orientation()); n.imposed > 0 {
				n.Lo = larger(n.Lo, 0)
			} else {
				n.Hi = -larger(-n.Hi, 0)
			}
		}
	}
}

func (s *stage) orientation() int {
	if s.flipped {
		return -1
	}
	return 1
}

// noteStable records the ReLUs that have one sign, if that is wanted.
func (b *Bounder) noteStable(s *stage, neurons []neuron) {
	for i := 0; b.Stable != nil && s.curve == curve.ReLU && i < len(neurons); i++ {
		if x := s.oriented(neurons[i].Range); x.Lo >= 0 || x.Hi <= 0 {
			b.Stable[nn.Element{Node: s.node, Index: neurons[i].index}] = x.Hi > 0
		}
	}
}

// A Symbol describes an input, whose value is the symbol plus its centre, or a ReLU,
// whose output is Slope·argument + Radius + the symbol.
type Symbol struct {
	cells.Range   // of the input or the argument
	Slope, Radius float64
	Lower         float64 // the default slope of the line below
	Error         float64 // of the argument's row
	Imposed       int     // the argument's sign, if that is imposed
	Index         int     // of the input, or in its node
}

// Symbol describes symbol i.
func (f *Form) Symbol(i int) Symbol {
	n := &f.neurons[i]
	return Symbol{n.Range, n.slope, f.radii[i], n.slope + f.gains[i], n.err, int(n.imposed), int(n.index)}
}

// Symbols returns how many symbols the atoms' rows read, and how many of those
// after the constant are inputs.
func (f *Form) Symbols() (all, inputs int) { return f.last().first, f.inputs }

// A Layer is a run of symbols of one node. Its rows read the symbols before First.
type Layer struct {
	Node         nn.NodeID
	First, Count int
	Rows         kernel.Mat
	Orientation  int // the sign that turns a ReLU's row into the graph's argument; 0 for other nodes
}

// Layers lists the form's layers in order, without the atoms. Its rows must be whole, as they
// are for branching, and where the program isn't local.
func (f *Form) Layers() iter.Seq[Layer] {
	if f.tailed {
		panic("bounds: the form's rows have tails")
	}
	return func(yield func(Layer) bool) {
		for k := range len(f.layers) - 1 {
			l := &f.layers[k]
			view := Layer{Node: l.stage.node, First: l.first, Count: l.count, Rows: f.rows(l).Mat}
			if l.stage.curve == curve.ReLU {
				view.Orientation = l.stage.orientation()
			}
			if !yield(view) {
				return
			}
		}
	}
}

// Row returns an atom's signed value as a row.
func (b *Bounder) Row(f *Form, atom query.PartID) kernel.Mat {
	return f.rows(f.last()).From(int(b.program.rows[atom]), 0)
}

// Coefficients returns each symbol's coefficient, as the last pass met it. A caller
// may clear those that [Bounder.Blame] should ignore.
func (b *Bounder) Coefficients() []float64 { return b.backward.coefficients }

// LowerWith is [Bounder.Lower] with a lower slope and a cut's weight for each symbol.
// It reads only those of ReLUs, and any numbers give a sound bound.
func (b *Bounder) LowerWith(f *Form, sum []Term, slopes, cuts []float64) Bound {
	state := &b.backward
	state.gains, state.cuts = append(state.gains[:0], f.gains...), cuts
	for l := range f.Layers() {
		for i := l.First; l.Orientation != 0 && i < l.First+l.Count; i++ {
			if f.neurons[i].imposed == 0 {
				state.gains[i] = -larger(-larger(slopes[i], 0), -1) - f.neurons[i].slope
			}
		}
	}
	return b.pass(f, sum)
}

// eachCut calls do for each cut of the last pass.
func (b *Bounder) eachCut(f *Form, do func(l Layer, i int, weight float64)) {
	if b.backward.cuts == nil {
		return
	}
	for l := range f.Layers() {
		for i := l.First; l.Orientation != 0 && i < l.First+l.Count; i++ {
			if weight := b.backward.cuts[i]; weight != 0 {
				do(l, i, weight)
			}
		}
	}
}

// addCuts adds the cuts' rows to c. It returns the sum of their highest values, and
// their noise: each row's, as for an atom, and the rounding of that sum. A product
// that underflows is off by less than the pass allows for in tiny.
func (b *Bounder) addCuts(f *Form, c kernel.Mat) (highest, noise float64) {
	b.eachCut(f, func(l Layer, i int, weight float64) {
		end := f.neurons[i].Hi
		if weight < 0 {
			end = f.neurons[i].Lo
		}
		kernel.Product(c, kernel.Mat{Data: b.backward.cuts[i:]}, l.Rows.From(i-l.First, 0), 1, l.First, 1, kernel.Accumulate)
		highest, noise = highest+weight*end, noise+checked(math.Abs(weight))*(b.noise(&f.neurons[i])+2*b.program.gamma*math.Abs(end))
	})
	return highest, noise
}

// Combination writes the last pass, which was of sum, for a certificate.
func (b *Bounder) Combination(f *Form, sum []Term) certificate.Combination {
	c := certificate.Combination{Slopes: b.slopes(f)}
	for _, t := range sum {
		c.Atoms = append(c.Atoms, certificate.AtomWeight{Atom: t.Atom, Weight: certificate.Weight{Value: t.Weight}})
	}
	b.eachCut(f, func(l Layer, i int, weight float64) {
		neuron := nn.Element{Node: l.Node, Index: f.neurons[i].index}
		c.Cuts = append(c.Cuts, certificate.Cut{Neuron: neuron, Argument: certificate.Weight{Value: float64(l.Orientation) * weight}})
	})
	return c
}
