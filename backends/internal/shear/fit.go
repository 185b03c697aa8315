// Package shear finds better coordinates for splitting a task's inputs, and carries a search's
// results back from them.
//
// Several inputs often move a network in much the same way, as a lane's distance and angle both
// shift it sideways. Boxes must then be narrow in all of them. After a [query.Shear] that takes
// the common part into one input, they need be narrow only in that. Nothing here is trusted.
package shear

import (
	"cmp"
	"math"
	"slices"

	"proofmap/cells"
	"proofmap/query"
)

const (
	// minGain is how many times fewer leaves are worth starting a search again.
	minGain = 2
	// minFactor is the least by which a weight must divide its input's cost.
	minFactor = 1.03
	// maxInputs is where no one direction holds much of the cost.
	maxInputs = 64
	// In a network of fewer multiplications, a few neurons' directions say little of the whole box.
	minWork = 1 << 15
)

type multiplications int

// Suits reports whether a task is worth looking for a shear.
func Suits(task query.Task) bool {
	inputs := task.Box.Varying()
	return 1 < inputs && inputs <= maxInputs && query.Derive(task.Query, workOf) >= minWork && task.Query.Errors() == 0
}

func workOf(q *query.Query) (work multiplications) {
	for i := range q.Graph.Nodes {
		work += multiplications(q.Graph.Nodes[i].Work())
	}
	return work
}

// Fit returns the task with its costliest input sheared, or nil if that promises too little.
// Each of the rates says, by input, how fast the cost of one neuron's band grows with that input's
// radius, signed as its argument is. The radii are those of a box that closes.
func Fit(task query.Task, rates [][]float64, radii []float64) *Task {
	whole := cells.Radii(task.Box.Ranges())
	costs, pivot := make([]float64, len(whole)), 0
	for j := range costs {
		if costs[j] = cost(rates, j, 0, 0); costs[j]*whole[j] > costs[pivot]*whole[pivot] {
			pivot = j
		}
	}
	s, gain, overhang := query.Shear{Input: pivot, Weights: make([]float64, len(whole))}, 1.0, 0.0
	for j := range costs {
		if j == pivot || whole[j] == 0 {
			continue
		}
		weight := bestWeight(rates, j, pivot)
		if factor := costs[j] / cost(rates, j, pivot, weight); factor > minFactor && !math.IsInf(weight, 0) {
			// An input that needs no more splits leaves the rest of its share to the others.
			wider := min(factor, whole[j]/radii[j])
			s.Weights[j], gain, overhang = weight, gain*wider*(2-wider/factor), overhang+math.Abs(weight)*radii[j]*wider
		}
	}
	// The boxes at both ends reach outside the task's.
	if !(gain*whole[pivot]/(whole[pivot]+overhang) >= minGain) {
		return nil
	}
	return &Task{Task: s.Apply(task), Origin: task, shear: s, side: task.Box[pivot].Range()}
}

// cost returns that of a unit of input j, which moves the pivot by a weight.
func cost(rates [][]float64, j, pivot int, weight float64) (total float64) {
	for _, row := range rates {
		total += math.Abs(row[j] + weight*row[pivot])
	}
	return total
}

// bestWeight makes that least. It is a weighted median, rounded to be short.
func bestWeight(rates [][]float64, j, pivot int) (weight float64) {
	rates = slices.DeleteFunc(slices.Clone(rates), func(row []float64) bool { return row[pivot] == 0 })
	slices.SortFunc(rates, func(a, b []float64) int { return cmp.Compare(a[j]/a[pivot], b[j]/b[pivot]) })
	left := cost(rates, pivot, 0, 0) / 2
	for k := 0; k < len(rates) && left > 0; k++ {
		weight, left = -rates[k][j]/rates[k][pivot], left-math.Abs(rates[k][pivot])
	}
	return float64(float32(weight))
}
