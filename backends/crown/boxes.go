package crown

import (
	"context"
	"math"
	"slices"

	"proofmap/backends"
	"proofmap/backends/internal/shear"
	"proofmap/backends/internal/tree"
	"proofmap/bounds"
	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/internal/workers"
	"proofmap/nn"
	"proofmap/query"
)

// Halving an input narrows every range, which no split of a neuron does. So where the
// inputs are few, each box gets a short search over neurons, and is halved if that fails.

const (
	// maxSplitInputs is where halving each input in turn has become hopeless.
	maxSplitInputs   = 48
	maxHalvings      = 64
	maxBlindHalvings = 8
	// A box's ranges cost about as much as a region for every so many unstable ReLUs.
	neuronsPerBoxRegion = 25
	// So few splits of neurons win back at most this share of what the bands cost.
	winnableShare = 0.15
	// A box that must win back this share has enough leaves to be worth a shear.
	farShare = 0.5
)

// halvesInputs reports whether a task's inputs are worth halving. With one layer of ReLUs
// every range is already exact, so past a few inputs the neurons are the better splits.
func halvesInputs(task query.Task) bool {
	inputs := task.Box.Varying()
	return 0 < inputs && inputs <= maxSplitInputs && (inputs <= fewInputs || !shallow(task.Query.Graph))
}

// shallow reports whether a graph is linear but for ReLUs that no other ReLU feeds.
func shallow(g *nn.Graph) bool {
	varying, bent := g.Varying(), make([]bool, len(g.Nodes))
	for id := range g.Nodes {
		n := &g.Nodes[id]
		bent[id] = slices.ContainsFunc(n.Args, func(arg nn.NodeID) bool { return bent[arg] })
		if !varying[id] || !n.Nonlinear(varying) {
			continue
		} else if bent[id] || !n.Splits() {
			return false
		}
		bent[id] = true
	}
	return true
}

// A box is a region of the outer tree, with the ranges of its parent.
type box struct {
	sides  []cells.Range
	priors bounds.Priors
}

func (b backend) splitInputs(ctx context.Context, task query.Task) query.Answer {
	var better *shear.Task
	answer := tree.New(ctx, b.cores, box{sides: task.Box.Ranges()}, 1).Run(func(j *tree.Job[box]) {
		for n := j.Next(); n != nil; n = j.Next() {
			if found := b.examineBox(j, n, task); found != nil {
				better = found
				j.End(query.Undecided("a shear suits the task better"))
			}
			n.Region = box{}
		}
	})
	if better == nil {
		return answer
	}
	// What lies just outside the box may be beyond the new coordinates, but not the old.
	b.sheared, b.mayShear = better, false
	if answer = b.splitInputs(ctx, better.Task); answer.Verdict == query.Unknown && ctx.Err() == nil {
		b.sheared = nil
		return b.splitInputs(ctx, task)
	}
	return better.Answer(answer)
}

// examineBox answers for a box, unless that is the task's own and it returns a shear for it.
func (b backend) examineBox(j *tree.Job[box], n *tree.Node[box], task query.Task) *shear.Task {
	ctx, sides := j.Context, n.Region.sides
	if n.Depth > 0 { // it may be on a borrowed core, which a pause would keep from the next engine
		ctx = workers.WithoutTurn(ctx)
	}
	if b.sheared.Misses(sides) {
		j.Close(n, &certificate.Step{Start: certificate.Unfolded})
		return nil
	}
	network, err := b.boxNetwork(ctx, task.Query, n.Region)
	if j.Stopped() {
		return nil
	} else if err != nil {
		b.halveUndefined(j, n, task, err)
		return nil
	}
	s := newSearch(task, network, b.cores)
	s.regions, s.blames = 2*len(task.Query.Violation)+network.Unstable()/neuronsPerBoxRegion, make([]float64, len(sides))
	if s.fresh, s.sheared = quick, b.sheared; n.Depth == 0 && b.mayShear {
		s.rates = new([][]float64)
	}
	answer := s.run(ctx)
	if b.within {
		sides = narrowBlames(network.Constraints(), sides, s.blames)
	}
	input := slices.Index(s.blames, slices.Max(s.blames))
	if answer.Progress != nil {
		answer.Progress.Input = max(input, query.None)
		n.Note(answer.Progress.Obstacle)
	}
	switch {
	case answer.Verdict == query.Proved:
		j.Graft(n, confined(network, answer.Proof))
		return nil
	case j.Stopped():
		return nil
	case answer.Verdict == query.Violated || input < 0 || !(s.blames[input] > 0) || n.Depth == maxHalvings:
		j.End(answer)
		return nil
	}
	if s.rates != nil && s.farShort {
		if better := shear.Fit(task, *s.rates, leafRadii(sides, s.blames)); better != nil {
			return better
		}
	}
	b.halve(j, n, s.firstStep(certificate.Step{Rule: certificate.SplitInput, Input: input, At: sides[input].Lo/2 + sides[input].Hi/2}), network.Priors())
	return nil
}

func (b backend) halve(j *tree.Job[box], n *tree.Node[box], step certificate.Step, priors bounds.Priors) {
	below, above := backends.Halves(n.Region.sides, step.Input, step.At)
	var parts []tree.Node[box]
	for _, sides := range [...][]cells.Range{below, above} {
		parts = append(parts, tree.Node[box]{Region: box{sides, priors}, Priority: float64(n.Depth), Size: b.sheared.Inside(sides)})
	}
	j.Split(n, &step, parts, 0)
}

// halveUndefined halves a box whose ranges overflow or leave a domain, as a softmax's do where they are
// far too wide. Nothing says what is to blame, so it takes the input that has been cut least.
func (b backend) halveUndefined(j *tree.Job[box], n *tree.Node[box], task query.Task, cause error) {
	shares := cells.Radii(n.Region.sides)
	for i, radius := range cells.Radii(task.Box.Ranges()) {
		shares[i] /= max(radius, math.SmallestNonzeroFloat64)
	}
	input := slices.Index(shares, slices.Max(shares))
	if n.Depth >= maxBlindHalvings || b.within || input < 0 {
		j.End(query.Undecided(cause.Error()))
		return
	}
	at, _ := n.Region.sides[input].Ball()
	b.halve(j, n, certificate.Step{Rule: certificate.SplitInput, Input: input, At: at, Start: certificate.Unfolded}, n.Region.priors)
}

// leafRadii guesses those of the leaves of a box that falls far short: each input keeps at most
// an equal part of a share of the blame.
func leafRadii(sides []cells.Range, blames []float64) []float64 {
	const leafShare = 0.25
	radii, total, inputs := cells.Radii(sides), 0.0, 0.0
	for i, blame := range blames {
		if total += blame; radii[i] > 0 {
			inputs++
		}
	}
	for i, blame := range blames {
		radii[i] *= min(1, leafShare*total/inputs/blame)
	}
	return radii
}

// blame looks into the worst unsplit one of some duals that have just ascended, and
// reports whether it falls too far short for splitting neurons.
func (s *search) blame(b *bounds.Batch, nodes []*node, duals []*bounds.Dual) (hopeless bool) {
	worst, lowest := -1, math.Inf(1)
	for _, n := range nodes {
		if d := n.Region.dual; d != nil && len(d.Splits)+len(n.Region.Choices) == 0 && !d.Refutes() && d.Lower < lowest {
			worst, lowest = slices.Index(duals, d), d.Lower
		}
	}
	if s.blames == nil || worst < 0 {
		return false
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	cost := b.Blame(worst, s.blames, s.rates)
	s.farShort = s.farShort || -lowest > farShare*cost
	return -lowest > winnableShare*cost
}
