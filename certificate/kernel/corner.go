package kernel

import (
	"math/bits"

	"proofmap/nn/curve"
)

// A backward pass puts a folded ReLU's variable v at 1, on its chord, where its coefficient is
// negative, and each input at one end. If the ReLU's argument is c + Σ aᵢxᵢ, over the inputs
// alone, those may not go together. With the chord's slope s, radius·(1 − v) is at least
//
//	min(s·Σ (|aᵢ| + aᵢxᵢ), (1 − s)·Σ (|aᵢ| − aᵢxᵢ)),
//
// if the chord spans the whole row. And an input's term ℓᵢxᵢ is above its least by |ℓᵢ| + ℓᵢxᵢ.
// Where the signs oppose, a part δ of each makes 2δ, wherever xᵢ is. So each ReLU draws on the
// budgets |ℓᵢ| for both sums, and the lower bound rises by twice the lesser draw.

// A stake is the most that a ReLU with the coefficient −1 may draw on one input, for each sum.
// It is a fraction of 2^stakeBits.
type stake struct {
	input    int32
	negative bool // the sign of aᵢ
	limits   [2]int64
}

const (
	stakeBits = 4
	// Rounding may leave a chord short of its row, by up to 2^−shortBits of the radius.
	shortBits = 10
)

// stakes returns those of each neuron of the layer after the inputs, if it is of ReLUs.
func (s *system) stakes(l *layer) [][]stake {
	if len(s.layers) != 1 || s.layers[0].kind != inputs || l.curve != curve.ReLU {
		return nil
	}
	atLeast := func(a, b span) bool {
		sign, _ := a.sub(b).signs()
		return sign >= 0
	}
	return each(len(l.neurons), func(i int) (stakes []stake) {
		n := &l.neurons[i]
		t, top := n.argument.bounds(), n.centre.add(n.radius.mul(one.add(power(-shortBits))))
		slopes := [2]span{n.slope, one.sub(n.slope)}
		if n.radius.isZero() || !atLeast(slopes[0], span{}) || !atLeast(slopes[1], span{}) ||
			!atLeast(top, slopes[0].mul(t.low()).neg()) || !atLeast(top, slopes[1].mul(t.high())) {
			return nil
		}
		for input, a := range n.argument.terms {
			next := stake{input: input, negative: !atLeast(a, span{})}
			if next.negative {
				a = a.neg()
			}
			for side, slope := range slopes {
				limit, _ := a.mul(slope).mul(n.inverse).max(span{}).min(power(stakeBits - 1)).low().ends()
				next.limits[side] = shift(limit.m, int(limit.e)+fractionBits-stakeBits)
			}
			stakes = append(stakes, next)
		}
		return stakes
	})
}

// eliminateFirst is [fixedSum.eliminate] for a layer that has stakes. It returns how much
// higher the sum's least value is than the rest of the pass will find.
func (s *fixedSum) eliminateFirst(l *layer, lower func(int32) *image, below *table) span {
	count, scale := len(l.neurons), s.scale
	s.chords = append(s.chords[:0], s.cells[l.first:][:count]...)
	earlier := s.cells[:l.first]
	if s.eliminate(l.first, int32(count), l.lines, lower, below); s.scale < scale {
		return span{}
	}
	s.chords = append(s.chords, earlier...)
	weights, budgets := s.chords[:count], s.chords[count:]
	var gain int64
	for i, stakes := range l.stakes {
		if weights[i] < 0 && l.lines[i][1] == nil {
			gain += draw(down(-weights[i], int64(s.scale-scale)), stakes, budgets)
		}
	}
	return fractions(gain, gain, s.scale)
}

// draw moves the budgets, which are the inputs' coefficients, towards 0, and returns the gain.
// Any share of the most that may be drawn is sound. Only the lesser sum gains, so the other
// is scaled down to it.
func draw(weight int64, stakes []stake, budgets []int64) int64 {
	most := func(k *stake) (side int, amount int64) {
		if (budgets[k.input] < 0) == k.negative {
			side = 1
		}
		return side, min(times(weight, k.limits[side]), abs(budgets[k.input])>>stakeBits) << stakeBits
	}
	var sums, shares, drawn [2]int64
	for k := range stakes {
		side, amount := most(&stakes[k])
		sums[side] += amount
	}
	least := min(sums[0], sums[1])
	if least == 0 {
		return 0
	}
	for side, sum := range sums {
		share, _ := bits.Div64(uint64(least)>>2, uint64(least)<<fractionBits, uint64(sum))
		shares[side] = int64(share)
	}
	for k := range stakes {
		side, amount := most(&stakes[k])
		amount = times(shares[side], amount)
		if drawn[side] += amount; budgets[stakes[k].input] > 0 {
			amount = -amount
		}
		budgets[stakes[k].input] += amount
	}
	return max(0, 2*min(drawn[0], drawn[1])-weight>>shortBits-1)
}
