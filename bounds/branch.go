package bounds

import (
	"cmp"
	"math"
	"slices"

	"proofmap/cells"
	"proofmap/internal/kernel"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/query"
)

// Nothing in this file is rigorous. It tells a search what an ascent has shown.

// meanCoefficient returns that of a relaxed value over the steps of pass j, which
// is steadier than the last one.
func (b *Batch) meanCoefficient(number int32, j int) float64 {
	return (b.pastCoefficients[number][j] + b.coefficients[number][j]) / float64(1+b.steps)
}

func (b *Batch) rememberCoefficients() {
	past := kernel.Flat(b.pastCoefficients)
	kernel.Add(past, past, kernel.Flat(b.coefficients))
	b.steps++
}

// finestBand is the share of a curve's first residual below which it isn't split again.
const finestBand = 0x1p-20

// Trials returns the duals of both sides, the lower first, of the few neurons that cost
// pass j of the last ascent most. A line below a ReLU costs nothing that a better slope
// couldn't win back.
func (b *Batch) Trials(j, count int) (trials []*Dual) {
	type candidate struct {
		place
		now     *Split // its latest, or nil
		c, cost float64
	}
	best := make([]candidate, 0, count+1)
	for _, places := range [...][]place{b.cone.unstable, b.cone.bent} {
		for _, u := range places {
			next := candidate{place: u, c: b.meanCoefficient(u.number, j)}
			radius, weight := b.network.stages[u.stage.index].rows[u.index].radius, math.Abs(next.c)
			if u.stage.curve == curve.ReLU && next.c > 0 {
				weight *= 0x1p-30
			}
			next.cost = weight * radius
			if len(best) == count && !(next.cost > best[count-1].cost) {
				continue
			}
			for _, use := range b.splits[u.number] {
				if use.pass == j {
					next.now, next.cost = use.Split, weight*use.radius
				}
			}
			if next.now != nil && next.now.radius <= finestBand*radius {
				continue
			}
			at := len(best)
			for at > 0 && best[at-1].cost < next.cost {
				at--
			}
			best = slices.Insert(best, at, next)
			best = best[:min(len(best), count)]
		}
	}
	for _, c := range best {
		// A neuron that costs nothing now may yet need its multiplier.
		scale := cmp.Or(math.Abs(c.c), math.Abs(best[0].c), 1)
		for _, side := range b.network.sides(c.place, c.now, float32(scale)) {
			trials = append(trials, b.duals[j].with(side))
		}
	}
	return trials
}

// sides cuts a ReLU at 0, and any other curve in the middle of what its latest split,
// which may be nil, has left. It returns nil if that doesn't narrow both bands.
func (n *Network) sides(u place, now *Split, scale float32) []*Split {
	whole := n.stages[u.stage.index].rows[u.index]
	if now != nil {
		whole.Range, whole.band = now.within, now.band
	}
	at := 0.0
	if u.stage.curve != curve.ReLU {
		at = short(whole.Lo/2 + whole.Hi/2)
	}
	halves := []neuron{{Range: cells.Range{Lo: whole.Lo, Hi: at}}, {Range: cells.Range{Lo: at, Hi: whole.Hi}}}
	if !(whole.Lo < at && at < whole.Hi) || !new(Bounder).relax(u.stage.curve, halves) || !(max(halves[0].radius, halves[1].radius) < 0.9*whole.radius) {
		return nil
	}
	// A multiplier makes up for the change of slope.
	scale *= float32(max(math.Abs(halves[0].slope-halves[1].slope), 4*whole.radius/(whole.Hi-whole.Lo)))
	return []*Split{{u, false, at, halves[0].Range, halves[0].band, scale}, {u, true, at, halves[1].Range, halves[1].band, scale}}
}

// Obstacle says what keeps pass j of the last ascent from refuting its atoms. It
// blames a node only where nothing is split yet, as that takes a pass's time.
func (b *Batch) Obstacle(j int) query.Obstacle {
	d := b.duals[j]
	o := query.Obstacle{Lower: d.Lower, Atom: query.None, Input: query.None, Node: query.None}
	if len(d.weights) == 1 {
		o.Atom = d.weights[0].atom
	}
	if len(d.Splits) == 0 {
		o.Node = b.costliest(j)
	}
	return o
}

func (b *Batch) costliest(j int) nn.NodeID {
	node, most := nn.NodeID(query.None), 0.0
	for _, s := range b.network.program.stages {
		cs, r, cost := &b.cone.stages[s.index], &b.network.stages[s.index], 0.0
		for k, i := range cs.relaxed {
			cost += math.Abs(b.coefficients[cs.first+k][j]) * r.bands(s)[i].radius
		}
		if cost > most {
			node, most = s.node, cost
		}
	}
	return node
}

// Corner moves a point to where pass j of the last ascent had its bound.
func (b *Batch) Corner(j int, point []float64) {
	for _, i := range b.cone.stages[0].values {
		if c := b.at(b.network.program.stages[0], i)[j]; c > 0 {
			point[i] = b.network.box[i].Lo
		} else if c < 0 {
			point[i] = b.network.box[i].Hi
		}
	}
}

// Blame adds each input's share of what the bands cost pass j of the last ascent, which
// it spoils, and returns that cost. A band grows with its neuron's range, so its cost goes to the inputs that
// move its argument. If rates isn't nil, it is given those of [Bounder.Sensitivities].
func (b *Batch) Blame(j int, blames []float64, rates *[][]float64) (total float64) {
	n, c := b.network, b.cone
	costs, spreads := make([]float64, c.relaxed), make([]float64, c.relaxed)
	var inputs []int32
	for _, i := range c.stages[0].values {
		if n.stages[0].radii[i] > 0 {
			inputs = append(inputs, i)
		}
	}
	for _, s := range n.program.stages {
		cs := &c.stages[s.index]
		for k, i := range cs.relaxed {
			band, number := &n.stages[s.index].bands(s)[i], cs.first+k
			costs[number] = math.Abs(b.meanCoefficient(int32(number), j)) * band.radius
			total += costs[number]
			b.chosen[number].Farthest(&b.lower, band.slope, 0)
			b.coefficients[number], b.splits[number] = kernel.Column{}, nil
		}
	}
	// Pass 0 is at the centre, and each other at the end of one input's range.
	b.duals = make([]*Dual, min(BatchSize, 1+len(inputs)))
	moves := func(visit func(input int32, number int, move float64)) {
		for some := range slices.Chunk(inputs, BatchSize-1) {
			for _, i := range c.stages[0].values {
				b.at(n.program.stages[0], i).Farthest(&b.lower, n.stages[0].mids[i], 0)
			}
			for k, i := range some {
				b.at(n.program.stages[0], i)[1+k] += n.stages[0].radii[i]
			}
			b.propagate()
			for number := range b.arguments {
				for k, i := range some {
					visit(i, number, b.arguments[number][1+k]-b.arguments[number][0])
				}
			}
		}
	}
	moves(func(_ int32, number int, move float64) { spreads[number] += math.Abs(move) })
	first := 0
	if rates != nil {
		first = len(*rates)
		for range costs {
			*rates = append(*rates, make([]float64, len(n.box)))
		}
	}
	moves(func(i int32, number int, move float64) {
		share := costs[number] * move / (spreads[number] + tiny)
		if blames[i] += math.Abs(share); rates != nil {
			(*rates)[first+number][i] = share / n.stages[0].radii[i]
		}
	})
	return total
}
