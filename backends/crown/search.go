package crown

import (
	"context"
	"math"
	"slices"
	"sync"

	"proofmap/backends"
	"proofmap/backends/internal/shear"
	"proofmap/backends/internal/tree"
	"proofmap/bounds"
	"proofmap/certificate"
	"proofmap/query"
)

// A region is the cases and the sides of neurons that a path of the tree has chosen. Every
// case is chosen before any neuron is split.
type region struct {
	tree.Goal
	dual *bounds.Dual // nil while the goal has no atoms
}

type node = tree.Node[region]

// A decision is what becomes of a region: its step, or an answer that ends the search.
type decision struct {
	step   certificate.Step
	parts  []node
	answer *query.Answer
}

// batches is how many batches of regions are taken at a time. It doesn't depend on
// the cores, so neither does the proof.
const batches = 8

const (
	outOfRegions   = "the search has used its regions"
	nothingToSplit = "the bounds fall short, and no neuron is left to split"
)

type search struct {
	task    query.Task
	network *bounds.Network
	cores   backends.Cores
	fresh   bounds.Schedule // for a dual that starts from the default slopes
	regions int             // how many more it may examine
	// blames is nil, or is given each input's share of what the unsplit bounds lose.
	blames   []float64
	rates    *[][]float64 // nil, or is given the sensitivities behind those
	farShort bool         // some such bound must win back most of what it loses
	mutex    sync.Mutex   // guards them
	sheared  *shear.Task  // may be nil
	batches  sync.Pool    // of *bounds.Batch
}

func newSearch(task query.Task, network *bounds.Network, cores backends.Cores) *search {
	return &search{
		task: task, network: network, cores: cores, fresh: thorough, regions: math.MaxInt,
		batches: sync.Pool{New: func() any { return network.NewBatch() }},
	}
}

// run keeps the whole tree in one job, since a job for each subtree would leave most
// batches nearly empty. The cores share the batches instead.
func (s *search) run(ctx context.Context) query.Answer {
	return tree.New(ctx, nil, s.start(tree.WholeGoal(s.task.Query.Violation)), math.MaxInt).Run(func(j *tree.Job[region]) {
		for nodes := take(j); len(nodes) > 0; nodes = take(j) {
			if s.regions -= len(nodes); s.regions < 0 {
				j.End(query.Undecided(outOfRegions))
				return
			}
			decisions, chunks := make([]decision, len(nodes)), slices.Collect(slices.Chunk(nodes, bounds.BatchSize))
			bounds.Share(s.cores, len(chunks), func(k int) {
				if !j.Stopped() {
					s.examine(chunks[k], decisions[k*bounds.BatchSize:])
				}
			})
			for _, d := range decisions {
				if d.answer != nil { // then the others may not have been made
					j.End(*d.answer)
				}
			}
			for i := len(nodes) - 1; i >= 0 && !j.Stopped(); i-- {
				s.apply(j, nodes[i], &decisions[i])
			}
		}
	})
}

func (s *search) start(goal tree.Goal) region {
	// A shear's limits are left out, which only adds points.
	atoms := slices.DeleteFunc(slices.Clone(goal.Atoms), func(atom query.PartID) bool { return s.network.Constraints().Has(atom) || s.sheared.IsLimit(atom) })
	if len(atoms) == 0 {
		return region{Goal: goal}
	}
	return region{goal, s.network.Dual(atoms...)}
}

func take(j *tree.Job[region]) (nodes []*node) {
	for len(nodes) < batches*bounds.BatchSize {
		n := j.Next()
		if n == nil {
			break
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// firstStep tells the checker how the network was bounded.
func (s *search) firstStep(step certificate.Step) certificate.Step {
	if step.Start = certificate.Unfolded; s.network.Constraints() == nil {
		step.Backward, step.Claims = true, s.network.Claims()
	}
	return step
}

func (s *search) apply(j *tree.Job[region], n *node, d *decision) {
	if n.Depth == 0 {
		d.step = s.firstStep(d.step)
	}
	switch n.Region.dual = nil; {
	case len(d.parts) == 0:
		j.Close(n, &d.step)
	case n.Depth+1 >= certificate.MaxDepth:
		j.End(query.Undecided("the proof would be too deep"))
	default:
		j.Split(n, &d.step, d.parts, 0)
	}
}
