package reluplex

import (
	"math"
	"slices"

	"proofmap/certificate"
	"proofmap/nn"
	"proofmap/query"
)

// The choice of a split reads the last backward pass. A pair whose symbol has the
// coefficient c costs the bound up to |c|·gap, its slack. Once the program is
// solved only chords cost anything, where c < 0, as a triangle's lower sides are
// exact. Splitting a pair wins back its chord's slack. Splitting an input wins a
// part of every pair's, as far as the input is to blame for the pair's range.

const (
	// minBlame is the share of all slack that an input must have. So inputs are
	// split only when a few of them matter.
	minBlame = 0.12
	// maxInputSplits on a path leaves the rest to neurons, which always ends.
	maxInputSplits = 64
)

// chooseSplit needs a system with a pair. If solved, it takes a violated one.
func (w *worker) chooseSplit(n *region, solved bool) *proof {
	r := &w.relaxation
	best, most := 0, -1.0
	for j := range r.pairs {
		gain := -r.farkas.sum[r.column(j)] * r.pairs[j].gap
		if solved {
			gain = step(r.violation(j) > satisfied) * (max(gain, 0) + tiny*r.violation(j))
		}
		if gain > most {
			best, most = j, gain
		}
	}
	if w.uses(inputSplits) && n.cuts < maxInputSplits && len(r.box) > 0 {
		blame, total := r.blame(solved)
		i := slices.Index(blame, slices.Max(blame))
		if i >= 0 && blame[i] > max(minBlame*total, most) && r.box[i].Lo < r.middle[1+i] && r.middle[1+i] < r.box[i].Hi {
			return &proof{Step: certificate.Step{Rule: certificate.SplitInput, Input: w.free[i], At: r.middle[1+i]}}
		}
	}
	return splitNeuron(r.pairs[best].neuron)
}

// blame shares the pairs' slack among the inputs. Each pair hands its own, and
// what later pairs have handed to it, to the symbols that make up its range.
func (r *relaxation) blame(solved bool) (inputs []float64, total float64) {
	rates := r.memory.floats(r.width()) // of blame to radius
	for _, l := range slices.Backward(r.levels) {
		_, radii := r.spans(l.forms, l.width)
		for i, radius := range radii {
			column := l.width + i
			c := r.farkas.sum[column]
			slack := max(-c, step(!solved)*c) * r.pairs[l.first+i].gap
			share := (slack + rates[column]*r.radius[column]) / (radius + tiny)
			total += slack
			for k, c := range l.row(i) {
				rates[k] += share * math.Abs(c)
			}
		}
	}
	inputs = rates[1:r.column(0)]
	for i := range inputs {
		inputs[i] *= r.radius[1+i]
	}
	return inputs, total
}

func splitNeuron(neuron nn.Element) *proof {
	return &proof{Step: certificate.Step{Rule: certificate.SplitNeuron, Neuron: neuron}}
}

func (w *worker) splitCase(choice query.PartID) *proof {
	if len(w.condition[choice].Args) == 0 {
		return &proof{conflict: []query.PartID{choice}} // a leaf, as it has no case
	}
	return &proof{Step: certificate.Step{Rule: certificate.SplitCase, Case: choice}}
}
