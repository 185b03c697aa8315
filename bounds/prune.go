package bounds

import (
	"cmp"
	"slices"
)

// A residual may always count as part of its neuron's error, and have no lane.
// That is cheaper, but it can no longer cancel, nor shrink in smaller boxes.

// prunable reports whether a stage is wide and smooth. Such neurons never become
// linear, yet in an image most are saturated and as good as constant.
func (s *stage) prunable() bool { return s.activation > relu && s.size >= 32 }

// negligible is the share of a stage's mean residual below which one is pruned.
const negligible = 0x1p-12

// prune drops the negligible residuals from those kept.
func (b *Bounder) prune(s *stage, neurons []neuron, errs []float64) {
	if !s.prunable() {
		return
	}
	total := 0.0
	for i := range neurons {
		total += neurons[i].radius
	}
	least, kept := negligible*total/float64(s.size), b.kept[:0]
	for _, i := range b.kept {
		if radius := neurons[i].radius; radius < least {
			errs[i] += radius
		} else {
			kept = append(kept, i)
		}
	}
	b.kept = kept
}

// truncate keeps no more than the largest few residuals.
func (b *Bounder) truncate(f *Form, limit int, neurons []neuron, errs []float64) {
	if len(b.kept) <= limit {
		return
	}
	slices.SortStableFunc(b.kept, func(i, j int32) int { return cmp.Compare(neurons[j].radius, neurons[i].radius) })
	for _, i := range b.kept[limit:] {
		errs[i] += neurons[i].radius
	}
	b.kept, f.truncated = b.kept[:limit], true
	slices.Sort(b.kept)
}
