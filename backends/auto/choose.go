package auto

import (
	"slices"
	"time"

	"proofmap/backends/paired"
	"proofmap/bounds"
	"proofmap/nn"
	"proofmap/query"
)

const (
	// Halving each of up to fewInputs is the best way to tighten bounds. Past
	// manyInputs it is hopeless.
	fewInputs, manyInputs = 8, 40
	// maxZonotopeWork, in multiplications, is about half a second's for the first box.
	maxZonotopeWork = 1 << 32
	// Past maxZonotopeNeurons a wide box has more residuals than a zonotope keeps.
	maxZonotopeNeurons = 10_000
	// Past maxZonotopeProducts, as in a normalised image, even a narrow box has no room for them.
	maxZonotopeProducts = 2048
	// maxQuickPairing, in multiplications, is written out within a few turns.
	maxQuickPairing = 1 << 16
	// maxTableauNeurons is where a simplex tableau is seldom quicker than gradient steps.
	maxTableauNeurons = 2048
)

// A plan is the engines of a race. The first has the head start to itself.
type plan struct {
	entrants  []*entrant
	headStart time.Duration
}

func (b backend) choose(task query.Task) plan {
	s, inputs := query.Derive(task.Query, shapeOf), task.Box.Varying()
	// The weights are the shares of time.
	var p plan
	switch {
	case inputs == 1 && s.neurons > maxZonotopeNeurons:
		// Halving one input makes up for any lack of room, and crown's first turn is long.
		p = plan{[]*entrant{{engine: b.interval, weight: 16}, {engine: b.crown, weight: 2}}, time.Minute}
	case inputs <= manyInputs && inputs > 1 && s.products == 0 && bounds.For(task.Query).Local() && bounds.ConstraintsOf(task.Query) == nil:
		// A convolution's zonotope is sparse, so it has room for every residual.
		p = plan{[]*entrant{{engine: b.interval, weight: 30}, {engine: b.crown, weight: 2}, {engine: b.search, searches: true, weight: 1}}, 4 * time.Second}
	case inputs <= manyInputs && s.neurons > maxZonotopeNeurons:
		// A zonotope is far quicker if it has room for the residuals, and else soon hopeless.
		p = plan{[]*entrant{{engine: b.interval, weight: 2}, {engine: b.crown, weight: 16}, {engine: b.search, searches: true, weight: 1}}, 4 * time.Second}
		if s.products > maxZonotopeProducts {
			p.headStart = turn // which lasts for one box
		}
	case inputs <= manyInputs && bounds.ConstraintsOf(task.Query) != nil: // only crown's ranges know them
		p = plan{[]*entrant{{engine: b.crown, weight: 6}, {engine: b.reluplex, weight: 4}, {engine: b.interval, weight: 4}, {engine: b.search, searches: true, weight: 1}}, turn}
	case inputs <= fewInputs: // interval samples as it goes, and so needs no search beside it
		p = plan{[]*entrant{{engine: b.interval, weight: 30}, {engine: b.reluplex, weight: 1}, {engine: b.crown, weight: 2}}, 2 * time.Second}
	case inputs <= manyInputs && s.relus > maxTableauNeurons:
		p = plan{[]*entrant{{engine: b.interval, weight: 12}, {engine: b.crown, weight: 2}, {engine: b.search, searches: true, weight: 1}}, turn}
	case inputs <= manyInputs:
		p = plan{[]*entrant{{engine: b.interval, weight: 6}, {engine: b.reluplex, weight: 4}, {engine: b.crown, weight: 4}, {engine: b.search, searches: true, weight: 1}}, turn}
	default:
		p = plan{[]*entrant{{engine: b.crown, weight: 24}, {engine: b.search, searches: true, weight: 4, lasts: true}, {engine: b.reluplex, weight: 6}, {engine: b.interval, weight: 1}}, turn}
	}
	p.entrants = slices.DeleteFunc(p.entrants, func(e *entrant) bool {
		return (e.engine == b.reluplex && (s.curved || s.relus > maxTableauNeurons)) ||
			(e.engine == b.interval && inputs > manyInputs && (inputs+s.relus/4)*s.work > maxZonotopeWork)
	})
	if paired.Suits(task.Query) {
		// Where it helps it is quick, but writing out a large network's pairs is not.
		e := &entrant{engine: b.paired, weight: p.entrants[0].weight / 4}
		if s.work <= maxQuickPairing {
			return plan{slices.Insert(p.entrants, 0, e), turn}
		}
		return plan{slices.Insert(p.entrants, 1, e), time.Second}
	}
	return p
}

// A shape is the size and kind of what a query's violation needs.
type shape struct {
	work     int // multiplications
	neurons  int // of every kind
	relus    int
	curved   bool // some curve other than a ReLU varies
	products int  // and quotients, of two varying arguments
}

func shapeOf(q *query.Query) (s shape) {
	g, varying := q.Graph, q.Graph.Varying()
	for id, needed := range g.Needed(q.Violation.Nodes()...) {
		n := &g.Nodes[id]
		if !needed || !varying[id] {
			continue
		}
		if n.Op == nn.Curve || n.Op == nn.Max {
			s.neurons += n.Size
		} else if n.Nonlinear(varying) {
			s.products += n.Size
		}
		if s.work += n.Work(); n.Splits() {
			s.relus += n.Size
		} else if n.Op == nn.Curve {
			s.curved = true
		}
	}
	return s
}
