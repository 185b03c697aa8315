package bounds

import (
	"slices"

	"proofmap/internal/kernel"
	"proofmap/nn"
)

// One run of a program's stages may be local: the rows of each read few of the run's earlier
// symbols, and so have tails (table.go). Their heads hold the symbols from before the run.
// Later rows, such as a classifier's, read most symbols and are whole again.

const (
	// maxDensity is the share of the run's symbols past which a row is quicker whole.
	maxDensity = 0.25
	// minLocal is the fewest neurons of a run that pay for the tails' bookkeeping.
	minLocal = 2048
	// maxLocalSymbols is maxSymbols for a form that has tails.
	maxLocalSymbols = 1 << 15
)

// findLocal marks the local stages, and gives each stage its density.
func (p *Program) findLocal() {
	for _, s := range p.stages {
		s.density = 1
	}
	first := slices.IndexFunc(p.stages, (*stage).convolves)
	size := 0
	for _, s := range p.stages {
		size += s.size
	}
	if first < 0 || size < minLocal || p.noise > 0 {
		return
	}
	if before := p.stages[first-1]; before.kind == curved { // its symbols are an image's already
		first--
	}
	var densities []float64
	neurons := 0
	for _, s := range p.stages[first : len(p.stages)-1] {
		read := p.neuronsRead(s, first)
		if s.kind == product || float64(read) > maxDensity*float64(neurons) {
			break
		}
		if densities = append(densities, float64(read)/float64(max(1, neurons))); s.kind == curved {
			neurons += s.size
		}
	}
	for k := 0; neurons >= minLocal && k < len(densities); k++ {
		s := p.stages[first+k]
		s.local, s.density, p.local = true, densities[k], true
	}
}

// convolves reports whether each row reads a patch of an image, and not all of it.
func (s *stage) convolves() bool {
	return slices.ContainsFunc(s.links, func(l link) bool {
		_, conv := l.matrix.(*nn.Conv)
		return conv && 2*depth(l.matrix) < l.source.size
	})
}

// neuronsRead counts the neurons from stage first on that a row near the middle of an
// image depends on. For a dense link from those it counts them all.
func (p *Program) neuronsRead(top *stage, first int) (count int) {
	if len(top.bias) == 0 {
		return 0
	}
	middle := len(top.bias) / 2
	for _, l := range top.links {
		if conv, ok := l.matrix.(*nn.Conv); ok {
			middle = conv.Y.Out/2*conv.X.Out + conv.X.Out/2
		}
	}
	read := make([][]bool, top.index+1)
	read[top.index] = make([]bool, len(top.bias))
	read[top.index][middle] = true
	for _, s := range slices.Backward(p.stages[first : top.index+1]) {
		for _, is := range read[s.index] {
			if is && s != top && s.kind == curved {
				count++
			}
		}
		for _, l := range s.links {
			if _, dense := l.matrix.(*nn.Dense); l.source.index < first {
				continue
			} else if dense {
				return p.weights
			}
			if read[l.source.index] == nil {
				read[l.source.index] = make([]bool, l.source.size)
			}
			markColumns(read[l.source.index], l.matrix, read[s.index])
		}
	}
	return count
}

// markColumns marks the columns that the marked rows read.
func markColumns(columns []bool, m nn.Matrix, rows []bool) {
	// The channels of a convolution's group all read the same patch.
	plane, channels := 1, 1
	if conv, ok := m.(*nn.Conv); ok {
		plane, channels = conv.X.Out*conv.Y.Out, conv.OutChannels/conv.Groups
	}
	var entries []nn.Entry
	for row, marked := range rows {
		if !marked || (row/plane%channels > 0 && rows[row-plane]) {
			continue
		}
		entries = m.AppendRow(entries[:0], row)
		for _, e := range entries {
			columns[e.Col] = true
		}
	}
}

// headOf returns how many columns the heads of a stage's rows have, if the stage is next.
func (f *Form) headOf(s *stage) int {
	if !s.local || !f.tailed {
		return len(f.neurons)
	}
	if f.head == 0 {
		f.head = len(f.neurons)
	}
	return f.head
}

// localHeads returns the heads of the rows of the local stages' symbols, which lie together.
func (f *Form) localHeads() kernel.Mat {
	first := slices.IndexFunc(f.layers, func(l layer) bool { return l.stage.local })
	return f.rows(&f.layers[first]).Mat
}
