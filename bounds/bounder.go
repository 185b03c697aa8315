package bounds

import (
	"math"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/query"
)

// A Bounder is the working memory for one program's bounds. Once warm, it
// allocates nothing. It is not safe for concurrent use.
type Bounder struct {
	Cores Cores // may be nil
	// Stable, if set, receives whether each ReLU that a pass finds stable is active.
	Stable map[nn.Element]bool

	// MaxEntries, if positive, ends a pass from the network whose form would have more.
	MaxEntries int

	program *Program
	moved   query.PartID // the atom that counts from level, not from 0
	level   float64
	point   Form

	branching bool  // see RelaxForBranching
	phase     Phase // that the pass imposes

	// The stage at hand.
	neurons, sums   []neuron
	spreads, ends   []float64
	factors, shifts []float64
	kept            []int32
	used, places    []int32 // of a product's operands
	relaxer         curve.Relaxer
	sum             tailSum

	forward  forwardState
	refold   refoldState
	backward backwardState

	// Done may be nil. Once it is closed, a long pass leaves an interrupted form.
	Done <-chan struct{}
	work int // of the pass so far
}

// Borrow returns a bounder, for the caller to Return.
func (p *Program) Borrow() *Bounder {
	if b, ok := p.bounders.Get().(*Bounder); ok {
		return b
	}
	return &Bounder{program: p}
}

// Return gives the bounder's memory back to its program.
func (b *Bounder) Return() {
	b.level, b.Cores, b.Done, b.MaxEntries = 0, nil, nil, 0
	b.program.bounders.Put(b)
}

// Truth says what one pass over a box settles of the query's violation
// condition.
func (p *Program) Truth(box []cells.Range) query.Truth {
	b := p.Borrow()
	defer b.Return()
	b.RelaxThoroughly(&b.point, box)
	truths := make([]query.Truth, len(p.condition))
	for id := range p.condition {
		if p.condition[id].Kind == query.Atom {
			truths[id] = b.Truth(&b.point, query.PartID(id))
		}
	}
	return p.condition.Evaluate(truths)
}

// Move makes one atom hold where its signed value is at most level, not 0. Forms
// stay valid, so a search for a minimum can lower its aim as it goes.
func (b *Bounder) Move(atom query.PartID, level float64) { b.moved, b.level = atom, level }

func (b *Bounder) levelOf(atom query.PartID) float64 {
	if atom == b.moved {
		return b.level
	}
	return 0
}

// maxNarrowed is the most unstable ReLUs that get backward passes of their own,
// whose cost grows with the cube of that number.
const maxNarrowed = 1024

// Relax fills f with the form of a box. The parent is nil, or the form of a box
// that holds this one, which makes the work much lighter. After this call it may
// serve only as a parent.
func (b *Bounder) Relax(f, parent *Form, box []cells.Range) { b.RelaxWithin(f, parent, box, nil) }

// RelaxWithin is Relax with the ranges that [SubBoxes] found in the box through the same parent,
// or nil. They take the place of backward passes.
func (b *Bounder) RelaxWithin(f, parent *Form, box, ranges []cells.Range) {
	p := b.program
	local := p.local && varying(box) > 1
	f.narrowed = local || p.relus <= 2*maxNarrowed || (parent != nil && parent.unstable <= maxNarrowed)
	if parent != nil && !parent.spent {
		// A form with thousands of symbols can be larger than the network.
		if parent.undefined == nil && !parent.Truncated() && (ranges != nil || parent.Entries() <= 2*p.weights+1<<17) && parent.above+2*parent.Entries() <= halfShare() {
			b.fromForm(f, parent, box, ranges)
			f.above = parent.above + parent.Entries()
			return
		}
		// It is of no more use, so a search holds no such form for each level.
		if ranges == nil {
			parent.spent, f.entries, parent.entries, parent.tails, parent.store = true, parent.entries, nil, nil, tailStore{}
		}
	}
	b.fromNetwork(f, box, !p.prunes || local, nil)
	if f.above = 0; parent != nil {
		f.above = parent.above
	}
}

// RelaxThoroughly fills f again, from the network, and with a symbol for every
// residual that there is room for.
func (b *Bounder) RelaxThoroughly(f *Form, box []cells.Range) { b.fromNetwork(f, box, true, nil) }

func varying(box []cells.Range) (count int) {
	for _, side := range box {
		if side.Lo != side.Hi {
			count++
		}
	}
	return count
}

// measure finds the range of each row of y, whose errors are errs, within the
// range that the priors already know. The g is gamma of the rows' width.
func (b *Bounder) measure(f *Form, y table, priors []neuron, errs []float64, g float64) []neuron {
	b.neurons, b.spreads = resize(b.neurons, len(priors)), resize(b.spreads, len(priors))
	neurons, spreads, errs := b.neurons, b.spreads, errs[:len(priors)]
	clear(spreads)
	b.addAbsDots(spreads, y, f.radii)
	for i := range priors {
		n, prior, centre := &neurons[i], &priors[i], y.Data[i*y.Stride]
		// The errors were summed in floating point too.
		n.err = errs[i]*(1+g) + tiny
		n.size = checked((math.Abs(centre) + spreads[i] + n.err) * (1 + g))
		reach := spreads[i] + n.err + g*n.size
		n.Range, n.index, n.imposed = cells.Range{Lo: centre - reach, Hi: centre + reach}, prior.index, prior.imposed
		if prior.Lo > n.Lo {
			n.Lo = prior.Lo
		}
		if prior.Hi < n.Hi {
			n.Hi = prior.Hi
		}
	}
	return neurons
}

// rebase writes what each neuron passes on in terms of its new band. It passes
// on f(t) − slope₀·t − mid₀, by its prior's band, which is
//
//	(slope − slope₀)·t + (mid − mid₀) + residual.
//
// It leaves those factors and shifts for scaling the rows, and in errs the error
// of the scaled rows, with that of a reader's sum, whose gamma is g. It returns
// a bound on the sizes of all that is passed on.
func (b *Bounder) rebase(neurons []neuron, priors []neuron, errs []float64, g float64) (largest float64) {
	b.factors, b.shifts = resize(b.factors, len(neurons)), resize(b.shifts, len(neurons))
	factors, shifts, priors, errs := b.factors, b.shifts, priors[:len(neurons)], errs[:len(neurons)]
	for i := range neurons {
		n := &neurons[i]
		factor, shift := n.slope-priors[i].slope, n.mid-priors[i].mid
		size := math.Abs(factor)*n.size + math.Abs(shift) + n.radius
		factors[i], shifts[i], errs[i] = factor, shift, math.Abs(factor)*n.err+g*size+tiny
		largest = larger(size, largest)
	}
	return largest * (1 + roundoff)
}
