package bounds

import (
	"cmp"
	"math"
	"slices"

	"proofmap/internal/kernel"
	"proofmap/nn/curve"
)

// A residual may always count as part of its neuron's error, and have no symbol.
// That is cheaper, but it can no longer cancel, nor shrink in smaller boxes.

// prunable reports whether a stage is wide and smooth. Such neurons never become
// linear, yet in an image most are saturated and as good as constant.
func (s *stage) prunable() bool { return s.kind == curved && s.curve != curve.ReLU && s.size >= 32 }

// negligible is the share of a stage's mean residual below which one is pruned.
const negligible = 0x1p-8

// prune drops the negligible residuals from those kept. Among them are those
// that only rounding has opened, as where pooling compares equal pixels.
func (b *Bounder) prune(f *Form, s *stage, neurons []neuron, errs []float64) {
	least := 0.0
	if s.prunable() && !f.thorough {
		for i := range neurons {
			least += neurons[i].radius
		}
		least *= negligible / float64(s.size)
	}
	kept := b.kept[:0]
	for _, i := range b.kept {
		if n := &neurons[i]; n.radius < least || (n.nearRounding() && b.onlyRounding(s, n)) {
			errs[i] += n.radius
		} else {
			kept = append(kept, i)
		}
	}
	b.kept = kept
}

// nearRounding is a quick test that a neuron must pass for [Bounder.onlyRounding] to hold.
func (n *neuron) nearRounding() bool {
	return n.radius < 0x1p-29*((1+math.Abs(n.slope))*n.size+math.Abs(n.mid))+0x1p100*tiny && n.imposed == 0
}

// onlyRounding reports whether a residual is no more than the rounding of its value.
func (b *Bounder) onlyRounding(s *stage, n *neuron) bool {
	noise, size := b.noise(n), n.size
	if s.kind == curved && s.curve != curve.ReLU { // those are of its argument
		noise, size = math.Abs(n.slope)*noise+roundoff*math.Abs(n.mid), math.Abs(n.slope)*size+math.Abs(n.mid)
	}
	return (n.radius < noise && n.radius < 0x1p-30*size) || n.radius < 0x1p100*tiny
}

// Halving a lone input quarters the errors, and only doubles the work. So the wide
// stages of a large network then share few symbols, and their rows stay in the cache.
// The earliest get them, since their errors would grow the most.
const minWide, minLarge, fewSymbols = 128, 1 << 17, 48

// room returns how many symbols a stage may add to a form. Halving every input
// halves the unstable ReLUs, so with few inputs that is cheaper than a form which
// outgrows the network.
func (b *Bounder) room(s *stage, f *Form) int {
	room := max(0, b.program.capacity(f, s)-len(f.neurons))
	if f.inputs == 1 && s.size > minWide && b.program.weights > minLarge && (s.kind == product || s.curve == curve.ReLU) && !b.branching {
		return min(room, max(0, fewSymbols-len(f.neurons)))
	}
	if s.curve == curve.ReLU && f.inputs < 8 && !b.branching && f.head == 0 {
		return min(room, max(32<<f.inputs, int(math.Sqrt(float64(b.program.weights)))/4))
	}
	return room
}

// argumentRows shows visit the rows that neuron i's residual grows with.
type argumentRows func(i int32, visit func(row kernel.Mat, argument *neuron))

// truncate keeps no more than the largest few residuals.
func (b *Bounder) truncate(f *Form, limit int, neurons []neuron, errs []float64, rows argumentRows) {
	if len(b.kept) <= limit {
		return
	}
	slices.SortFunc(b.kept, func(i, j int32) int { return cmp.Or(cmp.Compare(neurons[j].radius, neurons[i].radius), int(i-j)) })
	f.attribute(b.kept[limit:], neurons, errs, rows)
	for _, i := range b.kept[limit:] {
		errs[i] += neurons[i].radius
	}
	b.kept = b.kept[:limit]
	slices.Sort(b.kept)
}

// attribute updates each input's share of the errors, as dropped residuals join
// those that the stage has from before. It only guides the choice of splits.
func (f *Form) attribute(dropped []int32, neurons []neuron, errs []float64, rows argumentRows) {
	if f.causes == nil {
		f.causes = make([]float64, 1+f.inputs)
	}
	total := tiny
	for _, err := range errs {
		total += err
	}
	for k := range f.causes {
		f.causes[k] *= total
	}
	var radius float64
	blame := func(row kernel.Mat, argument *neuron) {
		for k := range f.causes {
			cause := 2 * radius * math.Abs(row.Data[k]) * f.radii[k] / (argument.Hi - argument.Lo + tiny)
			f.causes[k], total = f.causes[k]+cause, total+cause
		}
	}
	for _, i := range dropped {
		radius = neurons[i].radius
		rows(i, blame)
	}
	for k := range f.causes {
		f.causes[k] /= total
	}
}
