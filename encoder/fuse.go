package encoder

// Before it searches, dReal spends time on each operation of a script for each
// variable of it: minutes for a network of a few hundred neurons. So its assisted
// encoding has variables only for the inputs and the unstable ReLUs. Each sum is
// fused into those, and one more variable holds all its bands and rounding.

import (
	"math"
	"slices"
	"strconv"
)

// maxFusedWeights keeps the pending definitions within about 250 MB. A
// convolution's weights count once for each place that uses them.
const maxFusedWeights = 1 << 23

func (f factor) enclosed() Range {
	if f.exact != nil {
		return widened(f.float, f.float)
	}
	return Range{f.float, f.float}
}

// fused substitutes every pending definition in a sum, from the last to the
// first, so that a symbol's weight is complete when its turn comes.
func (s *script) fused(value *sum) *sum {
	weights := make([]Range, len(s.symbols))
	var rest Range
	spread := func(weight Range, value *sum) {
		for _, t := range value.terms {
			weights[t.of.index] = weights[t.of.index].plus(weight.times(t.enclosed()))
		}
		if !value.constant.isZero() {
			rest = rest.plus(weight.times(value.constant.floats()))
		}
	}
	spread(Range{1, 1}, value)
	total := newSum()
	for i, v := range slices.Backward(s.symbols) {
		switch weight := weights[i]; {
		case weight == Range{}:
		case v.pending != nil:
			spread(weight, v.pending)
		default:
			if middle := weight.Lo/2 + weight.Hi/2; !v.band && finite(2*middle) && math.Abs(middle) > smallestNormal {
				total.add(factor{float: middle}, term{plusOne, v})
				weight = weight.plus(Range{-middle, -middle})
			}
			rest = rest.plus(weight.times(v.bounds))
		}
	}
	variable := s.declare("rest" + strconv.Itoa(len(s.symbols)))
	s.bound(variable, rest)
	total.add(plusOne, variable)
	return total
}
