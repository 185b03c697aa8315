package tree

import (
	"cmp"
	"math"

	"proofmap/nn"
	"proofmap/query"
)

// A survey walks what is left of a tree. The bound is that of the worst open
// region. The blame goes by the votes of all of them, each by the share of the
// whole that it leaves open.
type survey[R any] struct {
	worst  *query.Obstacle
	inputs map[int]float64
	nodes  map[nn.NodeID]float64
}

func (n *Node[R]) progress() *query.Progress {
	s := survey[R]{inputs: map[int]float64{}, nodes: map[nn.NodeID]float64{}}
	unbounded := new(query.NoObstacle())
	open := s.visit(n, 1, unbounded)
	p := &query.Progress{Obstacle: *cmp.Or(s.worst, unbounded), Share: min(1-open, math.Nextafter(1, 0))}
	p.Input, p.Node = elected(s.inputs), elected(s.nodes)
	return p
}

// visit takes a region's share of the whole, and the best bound of its ancestors.
// It returns the share of the region that is open.
func (s *survey[R]) visit(n *Node[R], share float64, bound *query.Obstacle) (open float64) {
	if n.closed() {
		return 0
	}
	if n.noted && n.obstacle.Lower > bound.Lower {
		bound = &n.obstacle
	}
	total := 0.0
	for i := range n.parts {
		total += float64(cmp.Or(n.parts[i].Size, 1))
	}
	for i := range n.parts {
		part := float64(cmp.Or(n.parts[i].Size, 1)) / total
		if n.parts[i].Assumes != nil {
			part = 1 // each case of a disjunction covers the whole region
		}
		open = min(1, open+part*s.visit(&n.parts[i], share*part, bound))
	}
	if len(n.parts) == 0 {
		if open = 1; s.worst == nil || bound.Lower < s.worst.Lower {
			s.worst = bound
		}
	}
	if n.noted {
		s.inputs[n.obstacle.Input] += share * open
		s.nodes[n.obstacle.Node] += share * open
	}
	return open
}

func elected[K ~int | ~int32](votes map[K]float64) K {
	best := K(query.None)
	delete(votes, best)
	for k, count := range votes {
		if count > votes[best] || (count == votes[best] && k < best) {
			best = k
		}
	}
	return best
}
