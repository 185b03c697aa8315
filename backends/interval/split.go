package interval

import (
	"math"

	"proofmap/backends"
	"proofmap/cells"
	"proofmap/certificate"
)

// swingShare lets an input that moves the bound, but causes no slack, be cut at last.
const swingShare = 0.1

// chooseSplit returns the input of a box that is most to blame and where to cut it, or −1 if
// no input can be cut.
func (w *worker) chooseSplit(box []cells.Range, blames []float64) (input int, at float64) {
	input, best, widest := -1, 0.0, 0.0
	for i, v := range box {
		mid := v.Lo/2 + v.Hi/2
		if !(v.Lo < mid && mid < v.Hi) {
			continue
		}
		// With no blame to go by, the input that was cut least is next.
		blame, width := blames[i], (v.Hi/2-v.Lo/2)/w.halfWidths[i]
		if blame > best || (best == 0 && width > widest) {
			input, at, widest = i, mid, width
			if blame > best {
				best = blame
			}
		}
	}
	// A float32 is shorter to store.
	if short := float64(float32(at)); input >= 0 && math.Abs(short-at) < (at-box[input].Lo)/8 {
		at = short
	}
	return input, at
}

// halves returns the two parts of a step, which are like the given one but for their boxes.
func (w *worker) halves(like node, box []cells.Range, step *certificate.Step) []node {
	halves := []node{like, like}
	halves[0].Region.box, halves[1].Region.box = backends.Halves(box, step.Input, step.At)
	for i := 0; w.sheared != nil && i < len(halves); i++ {
		halves[i].Size = w.sheared.Inside(halves[i].Region.box)
	}
	return halves
}

// halveUnseen splits a box without bounding it, and reports whether some input could be cut.
func (w *worker) halveUnseen(n *node, blames []float64) bool {
	step := certificate.Step{Rule: certificate.SplitInput, Backward: w.forecasts}
	if step.Input, step.At = w.chooseSplit(n.Region.box, blames); step.Input < 0 {
		return false
	}
	w.reserveForm(n)
	half := region{truths: n.Region.truths, level: n.Region.level + 1, scale: n.Region.scale, orphan: true}
	w.job.Split(n, &step, w.halves(node{Region: half, Priority: float64(n.Depth)}, n.Region.box, &step), 0)
	n.Region.box, n.Region.truths = nil, nil
	return true
}
