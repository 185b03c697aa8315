package bounds

import (
	"math"

	"proofmap/cells"
	"proofmap/internal/kernel"
	"proofmap/nn/curve"
)

// A pass takes a ReLU with a negative coefficient to be on its chord, and the inputs to be at one
// corner of the box. For a ReLU of the first layer the two may not go together. With its argument
// c + Σ aᵢxᵢ, over xᵢ in [−1, 1], the chord of slope s is above it by at least
//
//	min(s·Σ (|aᵢ| + aᵢxᵢ), (1 − s)·Σ (|aᵢ| − aᵢxᵢ)),
//
// while the inputs' own terms are above their least by Σ (|ℓᵢ| + ℓᵢxᵢ). Where the signs oppose, a
// part δ of each makes 2δ, wherever xᵢ is. So each ReLU draws on the budgets |ℓᵢ| for both sums, and
// the bound rises by twice the lesser draw. That about halves what the first layer costs.
type corners struct {
	count int // of the first layer's symbols, or 0 if the rule isn't used
	radii [][kernel.Boxes]float32
	caps  []kernel.Caps // by symbol and input
	share float32       // of the draws, that their rounding leaves
}

// A ledger is one pass's account with the corners.
type ledger struct {
	met            []int32        // the first layer's symbols that it has met
	coefficients   []kernel.Lanes // and theirs
	budgets, draws []kernel.Lanes
}

func (l *ledger) start(c *corners) {
	l.budgets, l.draws = resize(l.budgets, 2*len(c.radii)), resize(l.draws, 2*len(c.radii))
}

func (l *ledger) meet(symbols []int32, coefficients []kernel.Lanes) {
	l.met = append(l.met, symbols...)
	for _, k := range symbols {
		l.coefficients = append(l.coefficients, coefficients[k])
	}
}

// maxCornerTerms limits the first layer's weights, which each pass reads twice.
const maxCornerTerms = 1024

func (c *corners) start(f *Form, boxes [][]cells.Range) {
	first, count := &f.layers[0], 0
	if first.stage.curve == curve.ReLU && first.count*f.inputs <= maxCornerTerms {
		count = first.count
	}
	c.count, c.caps, c.radii = count, resize(c.caps, count*f.inputs), resize(c.radii, f.inputs)
	// Each budget is drawn on by every ReLU, and each draw is scaled by a sum over the inputs.
	c.share = float32(1 - float64(count+f.inputs+16)*0x1p-21)
	clear(c.caps)
	for i := range c.radii {
		for box := range boxes {
			side := boxes[box][f.neurons[1+i].index]
			c.radii[i][box] = float32(side.Hi/2-side.Lo/2) * c.share
		}
	}
}

// learn takes the first layer's bands in one box.
func (c *corners) learn(f *Form, neurons []neuron, box int) {
	rows := f.rows(&f.layers[0])
	for k := range c.count {
		n := &neurons[k]
		row, caps := rows.From(k, 1).Data, c.caps[k*f.inputs:][:f.inputs]
		for i := range caps {
			if caps[i].Budget = int32(2 * i); row[i] > 0 {
				caps[i].Budget++
			}
		}
		for i := 0; n.radius > 0 && i < len(caps); i++ {
			reach := math.Abs(row[i]) * float64(c.radii[i][box])
			caps[i].First[box], caps[i].Second[box] = float32(n.slope*reach), float32((1-n.slope)*reach)
		}
	}
}

// recover raises the totals of a pass that has left the inputs some coefficients, and empties its ledger.
func (c *corners) recover(total *kernel.Lanes, l *ledger, inputs []kernel.Lanes) {
	if len(l.met) == 0 {
		return
	}
	kernel.Budgets(l.budgets, inputs, c.radii)
	var drawn kernel.Lanes
	for n, k := range l.met {
		kernel.Recover(&drawn, &l.coefficients[n], l.budgets, c.caps[int(k)*len(c.radii):][:len(c.radii)], l.draws)
	}
	l.met, l.coefficients = l.met[:0], l.coefficients[:0]
	for lane, x := range drawn {
		total[lane] += 2 * c.share * x
	}
}
