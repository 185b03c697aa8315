package certificate

import (
	"slices"

	"proofmap/query"
)

// lowest bounds a form from below by a backward pass. It takes the symbols from
// last to first. A ReLU's symbol with a positive coefficient gives way to its
// floor, a form in earlier symbols that is below it. Any other takes its worst
// value, which for a ReLU is the chord.
func (r *region[N]) lowest(f form[N], slopes map[symbol]N) N {
	var total N
	for {
		// The floors of a whole layer are added at once, before any symbol that they hold.
		floors, reach, i := r.floors[:0], symbol(-1), f.Len()
		for ; i > 0; i-- {
			s, coefficient := f.At(i - 1)
			if s <= reach {
				break
			}
			switch n := r.owner(s); {
			case s == unity:
				total = total.add(coefficient, down)
			case n == nil || n.curve != relu || coefficient.sign() <= 0:
				total = sub(total, abs(coefficient), down)
			default:
				floor := r.floor(n, slopes)
				floors, reach = append(floors, term[N]{coefficient, floor}), max(reach, last(floor))
			}
		}
		if len(floors) == 0 {
			return sub(total, f.Slack(), down)
		}
		floors = append(floors, term[N]{r.one, f.Prefix(i)})
		f, r.floors = r.Combine(floors, r.zero), floors
	}
}

// owner returns the neuron of a symbol, or nil for unity and the inputs.
func (r *region[N]) owner(s symbol) *neuron[N] {
	if i := int(s) - 1 - len(r.inputs); i >= 0 {
		return r.owners[i]
	}
	return nil
}

// floor bounds a ReLU's symbol by relu(t) ≥ αt, which holds for any α in [0, 1].
func (r *region[N]) floor(n *neuron[N], slopes map[symbol]N) form[N] {
	below := func(alpha N) form[N] {
		return r.express(&neuron[N]{relaxation: relaxation[N]{slope: alpha}, argument: n.argument, within: n.within}, n.relaxation)
	}
	if alpha, listed := slopes[n.symbol]; listed {
		return below(least(most(alpha, r.zero), r.one))
	}
	if n.floor == nil {
		// The odd ratio keeps a symmetric range off the tie, where rounding would choose.
		if reach := n.within.lo.neg(); reach.add(reach.shift(-7), up).less(n.within.hi) {
			n.floor = below(r.one)
		} else {
			n.floor = below(r.zero)
		}
	}
	return n.floor
}

// weight may round, since any number of the same sign gives a valid inequality.
func (r *region[N]) weight(w Weight) N {
	if w.Exact != nil {
		return r.FromRat(w.Exact, down)
	}
	return r.FromFloat(w.Value)
}

// refutes reports whether a combination, which is at most 0 wherever its atoms
// hold, has a lower bound that contradicts that.
func (r *region[N]) refutes(c *Combination) bool {
	var terms []term[N]
	strict := false
	for _, a := range c.Atoms {
		weight := r.weight(a.Weight)
		if weight.sign() == 0 {
			continue
		} else if weight.sign() < 0 || r.atoms[a.Atom] == nil {
			return false
		}
		relation := r.parts[a.Atom].Relation
		if strict = strict || relation.Strict(); relation.Sign() > 0 {
			weight = weight.neg()
		}
		terms = append(terms, term[N]{weight, r.atoms[a.Atom]})
	}
	var ceiling N // of the cuts
	for _, cut := range c.Cuts {
		if n := r.find(cut.Neuron); n != nil {
			argument, output := r.weight(cut.Argument), r.weight(cut.Output)
			terms = append(terms, term[N]{argument, n.argument}, term[N]{output, r.output(n)})
			ceiling = ceiling.add(r.highest(argument, output, n.within), up)
		}
	}
	slopes := make(map[symbol]N, len(c.Slopes))
	for _, slope := range c.Slopes {
		if n := r.find(slope.Neuron); n != nil {
			slopes[n.symbol] = r.weight(slope.Weight)
		}
	}
	bound := r.lowest(r.Combine(terms, r.zero), slopes)
	return ceiling.less(bound) || (strict && !bound.less(ceiling))
}

// highest bounds argument·t + output·relu(t), which is linear on each side of 0.
func (r *region[N]) highest(argument, output N, t span[N]) N {
	at := func(t N) N { return argument.mul(t, up).add(output.mul(most(t, r.zero), up), up) }
	if t.straddles() {
		return most(most(at(t.lo), at(t.hi)), r.zero)
	}
	return most(at(t.lo), at(t.hi))
}

// tryPending tries the refutations that are still owed, and keeps those that fail.
func (r *region[N]) tryPending() {
	r.pending = slices.DeleteFunc(r.pending, func(c *Combination) bool {
		var atoms []query.PartID
		for _, a := range c.Atoms {
			if r.weight(a.Weight).sign() != 0 {
				atoms = append(atoms, a.Atom)
			}
		}
		if r.closed || slices.ContainsFunc(atoms, func(id query.PartID) bool { return r.truths[id] == query.False }) {
			return true
		} else if !r.refutes(c) {
			return false
		}
		r.conflicts = append(r.conflicts, atoms)
		r.settle()
		return true
	})
}

// closes applies the leaf rule: the pending refutations, then each open atom alone.
func (r *region[N]) closes() bool {
	r.tryPending()
	for id, live := range r.live() {
		if r.closed {
			break
		}
		if live && r.parts[id].Kind == query.Atom && r.truths[id] == query.Open &&
			r.refutes(&Combination{Atoms: []AtomWeight{{query.PartID(id), Weight{Value: 1}}}}) {
			r.truths[id] = query.False
			r.settle()
		}
	}
	return r.closed
}
