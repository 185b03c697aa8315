package crown

import (
	"math"
	"slices"

	"proofmap/backends"
	"proofmap/bounds"
	"proofmap/certificate"
	"proofmap/query"
)

// The schedules of a region's ascent.
var (
	// These two start from the default slopes.
	quick    = bounds.Schedule{Steps: 12, SlopeRate: 0.4, Decay: 0.8}
	thorough = bounds.Schedule{Steps: 40, SlopeRate: 0.3, SplitRate: 0.2, Decay: 0.92}
	// inherited starts from the parent's dual. More steps save fewer regions than they cost.
	inherited = bounds.Schedule{Steps: 4, SlopeRate: 0.12, SplitRate: 0.6, Decay: 0.9}
	// final is for a region that can't be split.
	final = bounds.Schedule{Steps: 400, SlopeRate: 0.1, SplitRate: 0.6, Decay: 0.98}
)

const (
	// Each of so many neurons is tried, with one pass for each side, before one is split.
	candidates = 5
	// worseShare weighs a trial's lower bound against its higher one.
	worseShare = 0.4
)

// examine decides what becomes of a batch of regions.
func (s *search) examine(nodes []*node, decisions []decision) {
	b := s.batches.Get().(*bounds.Batch)
	defer s.batches.Put(b)
	var duals []*bounds.Dual
	schedule := inherited
	for _, n := range nodes {
		if d := n.Region.dual; d != nil && !d.Refutes() {
			if duals = append(duals, d); len(d.Splits) == 0 {
				schedule = s.fresh
			}
		}
	}
	b.Ascend(duals, schedule)
	trials := make([][]*bounds.Dual, len(nodes))
	for i, n := range nodes {
		if d := n.Region.dual; d != nil && !d.Refutes() {
			pass := slices.Index(duals, d)
			if n.Note(b.Obstacle(pass)); len(n.Region.Choices) == 0 {
				trials[i] = b.Trials(pass, candidates)
			}
		}
	}
	if s.blame(b, nodes, duals) {
		decisions[len(nodes)-1].answer = new(query.Undecided(outOfRegions))
		return
	}
	for batch := range slices.Chunk(slices.Concat(trials...), bounds.BatchSize) {
		b.Ascend(batch, bounds.Schedule{})
	}
	for i, n := range nodes {
		switch r := &n.Region; {
		case r.dual != nil && r.dual.Refutes():
			decisions[i] = s.leaf(n)
		case len(r.Choices) > 0:
			decisions[i] = s.splitCase(n)
		case len(trials[i]) > 0:
			decisions[i] = s.splitNeuron(trials[i])
		default:
			decisions[i] = s.lastResort(b, n)
		}
	}
}

func (s *search) leaf(n *node) decision {
	return decision{step: certificate.Step{Refutations: []certificate.Combination{s.network.Refutation(n.Region.dual)}}}
}

func (s *search) splitCase(n *node) (d decision) {
	c, choice := s.task.Query.Violation, n.Region.Choices[0]
	for _, arg := range c[choice].Args {
		d.step = certificate.Step{Rule: certificate.SplitCase, Case: choice}
		d.parts = append(d.parts, node{Region: s.start(n.Region.Assume(c, choice, arg))})
	}
	return d // a leaf, if the disjunction has no case
}

// splitNeuron takes the best of some pairs of duals, each the two sides of a neuron.
func (s *search) splitNeuron(trials []*bounds.Dual) decision {
	best, most := trials[:2], math.Inf(-1)
	for pair := range slices.Chunk(trials, 2) {
		x, y := pair[0].Lower, pair[1].Lower
		if gain := worseShare*min(x, y) + (1-worseShare)*min(max(x, y), 0); gain > most {
			best, most = pair, gain
		}
	}
	step, second := best[0].Splits[len(best[0].Splits)-1].Step()
	parts := []node{{Region: region{dual: best[0]}}, {Region: region{dual: best[1]}}}
	if second {
		slices.Reverse(parts)
	}
	return decision{step: step, parts: parts}
}

// lastResort is for a region with nothing to split. It closes, or its bound's point
// is a counterexample, or the search has failed.
func (s *search) lastResort(b *bounds.Batch, n *node) decision {
	guess := s.task.Box.Centre().Floats()
	if d := n.Region.dual; d != nil {
		if b.Ascend([]*bounds.Dual{d}, final); d.Refutes() {
			return s.leaf(n)
		}
		b.Corner(0, guess)
	}
	task := s.task
	if s.sheared != nil {
		task, guess = s.sheared.Origin, s.sheared.Guess(guess)
	}
	if witness, ok := backends.Witness(task, guess); ok {
		return decision{answer: &query.Answer{Verdict: query.Violated, Witness: witness}}
	}
	return decision{answer: new(query.Undecided(nothingToSplit))}
}
