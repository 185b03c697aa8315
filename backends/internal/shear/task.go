package shear

import (
	"math"
	"slices"

	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/query"
)

// A Task is one in new coordinates. The methods that say so take nil for a task with no shear.
type Task struct {
	query.Task
	Origin query.Task

	shear query.Shear
	side  cells.Range // of the sheared input, in the old coordinates
}

// IsLimit reports whether a part of the violation is one that the shear has added to keep the
// old input in its range. The task may be nil.
func (t *Task) IsLimit(part query.PartID) bool { return t != nil && part < query.PartsOfShear }

// Answer returns what an answer to the task says of its origin. A witness must be the origin's already.
func (t *Task) Answer(answer query.Answer) query.Answer {
	if answer.Verdict == query.Proved {
		proof, err := certificate.Decode(answer.Proof)
		if err != nil {
			panic("shear: " + err.Error())
		}
		proof[0].Shear = &t.shear
		answer.Proof = certificate.Encode(proof)
	}
	if p := answer.Progress; p != nil {
		p.Atom, p.Node = max(p.Atom-query.PartsOfShear, query.None), max(p.Node-query.NodesOfShear, query.None)
	}
	return answer
}

// Point returns an exact point in the old coordinates.
func (t *Task) Point(p cells.Point) cells.Point { return t.shear.Restore(p) }

// Guess returns about where a point is in the origin's box.
func (t *Task) Guess(point []float64) []float64 {
	old := slices.Clone(point)
	for j, weight := range t.shear.Weights {
		old[t.shear.Input] += weight * point[j]
	}
	old[t.shear.Input] = t.clamp(old[t.shear.Input])
	return old
}

func (t *Task) clamp(x float64) float64 { return min(max(x, t.side.Lo), t.side.Hi) }

// oldSide returns the range of the sheared input over a box.
func (t *Task) oldSide(box []cells.Range) cells.Range {
	side := box[t.shear.Input]
	for j, weight := range t.shear.Weights {
		side = side.Plus(box[j].Scaled(weight))
	}
	return side
}

// Cover returns about the part of the origin's box that a box reaches.
func (t *Task) Cover(box []cells.Range) []cells.Range {
	old, side := slices.Clone(box), t.oldSide(box)
	old[t.shear.Input] = cells.Range{Lo: t.clamp(side.Lo), Hi: t.clamp(side.Hi)}
	return old
}

// Misses reports whether a box lies outside the origin's, by clearly more than the checker
// rounds. It is then a leaf. The task may be nil.
func (t *Task) Misses(box []cells.Range) bool {
	if t == nil {
		return false
	}
	side := t.oldSide(box)
	return max(side.Lo-t.side.Hi, t.side.Lo-side.Hi) > 0x1p-12*(side.Hi-side.Lo)+0x1p-30*side.Magnitude()
}

// Inside estimates the share of a box that lies in the origin's, as if the sheared input were
// normal there. It is never 0. The task may be nil.
func (t *Task) Inside(box []cells.Range) float32 {
	if t == nil {
		return 1
	}
	mean, variance := box[t.shear.Input].Ball()
	variance *= variance / 3
	for j, weight := range t.shear.Weights {
		centre, radius := box[j].Ball()
		mean, variance = mean+weight*centre, variance+weight*weight*radius*radius/3
	}
	scale := math.Sqrt(2*variance) + math.SmallestNonzeroFloat64
	return float32(math.Erf((t.side.Hi-mean)/scale)-math.Erf((t.side.Lo-mean)/scale))/2 + 0x1p-20
}
