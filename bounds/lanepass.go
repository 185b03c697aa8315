package bounds

import (
	"slices"
	"sync"

	"proofmap/internal/kernel"
	"proofmap/nn/curve"
)

// A lanePass runs rows of one layer back to the inputs, in all the boxes of a batch. Each core
// has its own.
type lanePass struct {
	batch        *SubBoxes
	layer        int
	row          [1]int32
	coefficients []kernel.Lanes // by symbol; 0 between rows
	factors      [chunk]kernel.Lanes
	ledger       ledger
}

var lanePasses = sync.Pool{New: func() any { return new(lanePass) }}

// startPasses takes from lanePasses.
func (s *SubBoxes) startPasses(layer int) *lanePass {
	p := lanePasses.Get().(*lanePass)
	p.batch, p.layer, p.coefficients = s, layer, resize(p.coefficients, s.form.layers[layer].first+kernel.LanePadding)
	clear(p.coefficients)
	p.ledger.start(&s.corners)
	return p
}

func (p *lanePass) release() {
	p.batch = nil
	lanePasses.Put(p)
}

var bothSigns = [1]kernel.Lanes{{
	1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
}}

// run takes row i, and its negative, back to the inputs. It leaves their coefficients, and
// returns the constants that it has gathered on the way.
func (p *lanePass) run(i int) (total kernel.Lanes) {
	s := p.batch
	p.row[0] = int32(i)
	s.layers[p.layer].AddHeads(p.coefficients, p.row[:], bothSigns[:])
	if tails := s.form.rows(&s.form.layers[p.layer]).tails; tails != nil {
		kernel.AddTail(p.coefficients, tails[i].columns, tails[i].values)
	}
	for _, v := range s.layers[p.layer].passes[i] {
		l, picks := &s.form.layers[v.layer], s.picks[v.rows:][:v.count]
		var leans []float32
		if l.stage.curve == curve.ReLU {
			leans = s.leans[v.leans:][:v.count]
		}
		if p.layer == len(s.layers)-1 {
			p.trace(l.first, picks, leans)
		}
		if v.layer == 0 && s.corners.count > 0 {
			p.ledger.meet(picks, p.coefficients[l.first:])
		}
		kernel.Relax(&total, p.factors[:], p.coefficients[l.first:], s.bands[l.first:], picks, leans)
		s.layers[v.layer].AddHeads(p.coefficients, picks, p.factors[:])
		s.layers[v.layer].AddBlocks(p.coefficients, s.picks[v.blocks:][:v.blockCount], p.factors[:])
	}
	return total
}

// finish ends a row's pass over the boxes.
func (p *lanePass) finish(total kernel.Lanes) kernel.Lanes {
	p.batch.corners.recover(&total, &p.ledger, p.coefficients[1:])
	for inputs := range slices.Chunk(p.batch.inputs, chunk) {
		kernel.Relax(&total, p.factors[:], p.coefficients, p.batch.bands, inputs, nil)
	}
	return total
}
