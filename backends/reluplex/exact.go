package reluplex

import (
	"errors"
	"math/big"
	"slices"

	"proofmap/backends"
	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/nn"
)

// The rational replay takes a region that floating point can't decide, and poses
// its program again, exactly, from the graph. A pair keeps only f ≥ 0 and f ≥ b,
// which need no range. If the program has a solution that is no violation, some
// pair is broken there, and the search splits it.

var errUnconfirmed = errors.New("a tie depends on an irrational constant")

// A replay is one region's program in rationals.
type replay struct {
	*worker
	program rationalProgram
	origin  cells.Point         // the corner of the box that is nearest to the relaxation's point
	inward  []float64           // for each free input, the direction of its variable from there
	stable  map[nn.Element]bool // whether each is active
	split   map[nn.Element]bool
	guess   []*big.Rat // if set, the inputs' variables at a point whose phases all pairs take

	rows   map[nn.Element]rationalRow
	pairs  []rationalPair
	slacks []int // of the goal's atoms
	size   int   // entries in rows
	err    error
}

// A rationalPair holds a pair's variables.
type rationalPair struct {
	neuron          nn.Element
	output, deficit int
	phase           int // minus whichever of those a split holds at 0; 0 without one
}

// decideExactly closes a region, or chooses how to split it, or stops the search.
func (w *worker) decideExactly(n *region) {
	// With the phases of the relaxation's point the program is small, and it has a
	// solution if the violation is only too thin for floats.
	for _, guessing := range []bool{true, false} {
		r := w.newReplay(n, guessing)
		numbers, feasible, err := r.program.solve(w.ctx)
		switch {
		case err != nil || w.stopped():
			return
		case r.err != nil:
			w.stop(r.err)
			return
		case feasible && r.violates(numbers):
			return
		case guessing:
		case !feasible:
			n.proof = leaf(r.combination(n.goal, numbers))
			n.proof.exact = true
		default:
			n.proof = r.chooseSplit(n.goal, numbers)
		}
	}
}

func (w *worker) newReplay(n *region, guessing bool) *replay {
	r := &replay{
		worker: w, origin: make(cells.Point, len(w.task.Box)),
		stable: map[nn.Element]bool{}, split: map[nn.Element]bool{}, rows: map[nn.Element]rationalRow{},
	}
	for ancestor := n; ancestor != nil; ancestor = ancestor.parent {
		for _, p := range ancestor.settled {
			r.stable[p.neuron] = p.active
		}
		if ancestor.split != nil {
			r.split[ancestor.split.neuron] = ancestor.split.active
		}
	}
	r.addInputs(n, guessing)
	for ancestor := n; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.split != nil {
			r.row(ancestor.split.neuron)
		}
	}
	for _, id := range n.goal.atoms {
		atom := w.condition[id]
		slack := rationalRow{}.add(rational(float64(atom.Relation.Sign())), r.row(atom.Value))
		if atom.Relation.Strict() {
			slack[deltaTerm] = rational(-1)
		}
		r.slacks = append(r.slacks, r.program.variable(slack))
	}
	return r
}

// addInputs makes variable i the distance of free input i from the origin.
func (r *replay) addInputs(n *region, guessing bool) {
	for input, side := range r.task.Box {
		r.origin[input] = side.Lo
	}
	point := r.point()
	var rooms []rationalRow
	for i, input := range r.free {
		side := r.task.Box[input]
		if n.box[i].Lo != r.inputs[input].Lo {
			side.Lo = rational(n.box[i].Lo)
		}
		if n.box[i].Hi != r.inputs[input].Hi {
			side.Hi = rational(n.box[i].Hi)
		}
		x := side.Clamp(rational(point[input]))
		if r.origin[input], r.inward = side.Lo, append(r.inward, 1); x.Cmp(side.Middle()) > 0 {
			r.origin[input], r.inward[i] = side.Hi, -1
		}
		room := rationalConstant(new(big.Rat).Sub(side.Hi, side.Lo))
		room[r.program.variable(nil)] = rational(-1)
		if rooms = append(rooms, room); guessing {
			distance := new(big.Rat).Sub(x, r.origin[input])
			r.guess = append(r.guess, distance.Abs(distance))
		}
	}
	for _, room := range rooms {
		r.program.variable(room)
	}
}

// relu returns the output of a neuron whose argument is b.
func (r *replay) relu(neuron nn.Element, argument func() rationalRow) rationalRow {
	splitActive, split := r.split[neuron]
	active, stable := r.stable[neuron]
	if stable && !split && !active {
		return rationalRow{}
	}
	b := argument()
	switch {
	case stable && !split:
		return b
	case b.isConstant() && !split:
		active = b.sign() > 0
	case r.guess != nil:
		value := new(big.Rat).Set(b.at(constantTerm))
		for i, x := range r.guess {
			value.Add(value, new(big.Rat).Mul(b.at(i), x))
		}
		active = splitActive || (!split && value.Sign() > 0)
		r.program.variable(rationalRow{}.add(rational(2*step(active)-1), b))
	default:
		p := rationalPair{neuron: neuron, output: r.program.variable(nil)}
		f := rationalRow{p.output: rational(1)}
		deficit := rationalRow{p.output: rational(1)}.add(rational(-1), b)
		p.deficit = r.program.variable(deficit)
		if splitActive {
			p.phase = r.program.variable(rationalRow{}.add(rational(-1), deficit))
		} else if split {
			p.phase = r.program.variable(rationalRow{}.add(rational(-1), f))
		}
		r.pairs = append(r.pairs, p)
		return f
	}
	if active {
		return b
	}
	return rationalRow{}
}

// violates reports whether a solution is a violation, and if so ends the search.
func (r *replay) violates(values []*big.Rat) bool {
	point := slices.Clone(r.origin)
	for i, input := range r.free {
		move := new(big.Rat).Mul(rational(r.inward[i]), values[i])
		point[input] = move.Add(move, point[input])
	}
	if backends.Confirm(r.task, point) != nil {
		return false
	}
	if rounder, ok := backends.Witness(r.task, point.Floats()); ok {
		point = rounder
	}
	r.stop(violation{point})
	return true
}

// chooseSplit picks what keeps a solution from being a violation.
func (r *replay) chooseSplit(g goal, values []*big.Rat) *proof {
	for _, p := range r.pairs {
		if values[p.output].Sign() > 0 && values[p.deficit].Sign() > 0 {
			return splitNeuron(p.neuron)
		}
	}
	if len(g.choices) > 0 {
		return r.splitCase(g.choices[0])
	}
	r.stop(errUnconfirmed)
	return nil
}

// combination writes multipliers for a certificate. Each pair's become one cut,
// which cancels its output whatever range the checker finds for it.
func (r *replay) combination(g goal, weights []*big.Rat) (c certificate.Combination) {
	for i, id := range g.atoms {
		if w := weights[r.slacks[i]]; w.Sign() != 0 {
			c.Atoms = append(c.Atoms, certificate.AtomWeight{Atom: id, Weight: certificate.Weight{Exact: w}})
		}
	}
	for _, p := range r.pairs {
		argument, output := new(big.Rat).Set(weights[p.deficit]), new(big.Rat).Neg(weights[p.output])
		if active, split := r.split[p.neuron]; active {
			argument.Sub(argument, weights[p.phase])
		} else if split {
			output.Add(output, weights[p.phase])
		}
		if output.Sub(output, argument); argument.Sign() != 0 || output.Sign() != 0 {
			c.Cuts = append(c.Cuts, certificate.Cut{Neuron: p.neuron, Argument: certificate.Weight{Exact: argument}, Output: certificate.Weight{Exact: output}})
		}
	}
	return c
}
