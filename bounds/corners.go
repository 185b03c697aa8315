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
	coefficients []kernel.Lanes // of the first layer's symbols, in the last pass
	radii        [][kernel.Boxes]float32
	caps         []kernel.Caps // by symbol and input
	budgets      []kernel.Lanes
	draws        []kernel.Lanes
	share        float32 // of the draws, that their rounding leaves
}

// maxCornerTerms limits the first layer's weights, which each pass reads twice.
const maxCornerTerms = 1024

func (c *corners) start(f *Form, boxes [][]cells.Range) {
	first, count := &f.layers[0], 0
	if first.stage.curve == curve.ReLU && first.count*f.inputs <= maxCornerTerms {
		count = first.count
	}
	c.coefficients, c.caps, c.radii = resize(c.coefficients, count), resize(c.caps, count*f.inputs), resize(c.radii, f.inputs)
	c.budgets, c.draws = resize(c.budgets, 2*f.inputs), resize(c.draws, 2*f.inputs)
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
	for k := range c.coefficients {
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

// recover raises the totals of a pass that has left the inputs some coefficients.
func (c *corners) recover(total *kernel.Lanes, inputs []kernel.Lanes) {
	if len(c.coefficients) == 0 {
		return
	}
	kernel.Budgets(c.budgets, inputs, c.radii)
	var drawn kernel.Lanes
	for k := range c.coefficients {
		kernel.Recover(&drawn, &c.coefficients[k], c.budgets, c.caps[k*len(c.radii):][:len(c.radii)], c.draws)
	}
	for lane, x := range drawn {
		total[lane] += 2 * c.share * x
	}
}
