package certificate

import (
	"proofmap/certificate/kernel"
	"proofmap/nn/curve"
)

// A row is least near one corner of the box, and the best line below an earlier ReLU is the one
// that touches it there. Under a sharp step the driver chooses lines in that way, for each pass.

// A slope leaves the chord's by steepness times the argument's share of its range, at a point
// that is so far towards the corner.
const steepness, towardsCorner = 4, 0.85

// A leaning is what the driver knows of a system's variables, in floating point.
type leaning struct {
	inputs int
	// By variable, for a ReLU: its slope at the centre, and then what each input adds to it.
	slopes []float32
	corner []float32
}

// add takes the next layer, with only the neurons that it keeps.
func (n *leaning) add(l kernel.Layer) {
	if l.IsInputs() {
		n.inputs = l.Len()
	}
	start := len(n.slopes)
	n.slopes = append(n.slopes, make([]float32, l.Len()*(1+n.inputs))...)
	for i := 0; i < l.Len() && l.Curve() == curve.ReLU; i++ {
		t, slopes := l.Range(i), n.slopes[start+i*(1+n.inputs):][:1+n.inputs]
		l.InputTerms(i, slopes[1:])
		for k := range slopes {
			slopes[k] *= float32(steepness * towardsCorner / (t.Hi - t.Lo))
		}
		slopes[0] = float32((t.Hi + steepness*(t.Lo/2+t.Hi/2)) / (t.Hi - t.Lo))
	}
}

// aim takes the corner at which a neuron's argument is least, or greatest.
func (n *leaning) aim(l kernel.Layer, i int, upper bool) {
	n.corner = append(n.corner[:0], make([]float32, n.inputs)...)
	l.InputTerms(i, n.corner)
	for k, c := range n.corner {
		if n.corner[k] = -1; (c > 0) == upper {
			n.corner[k] = 1
		}
	}
}

// slope returns that of the line below a ReLU's variable, for the corner.
func (n *leaning) slope(variable int) float32 {
	slopes := n.slopes[variable*(1+n.inputs):][:1+n.inputs]
	slope := slopes[0]
	for k, x := range n.corner {
		slope += x * slopes[1+k]
	}
	return slope
}

// blade is slope as the nearest of the kernel's.
func (n *leaning) blade(variable int) int { return int(n.slope(variable)*(kernel.Blades-1) + 0.5) }
