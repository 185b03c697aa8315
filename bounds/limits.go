package bounds

import (
	"math"
	"slices"

	"proofmap/cells"
	"proofmap/internal/memory"
	"proofmap/nn/curve"
)

// A pass fits its task's share of memory by having fewer symbols, and so is looser.
// Half of the share is for the stages' rows, and half for the forms.

const entryBytes = 8

// halfShare is in entries.
func halfShare() int { return memory.Share() / 2 / entryBytes }

// countLiveRows finds, for each stage, the most rows in use at once from it on.
func (p *Program) countLiveRows() {
	live, freed := 0, make([]int, len(p.stages))
	for _, s := range p.stages {
		if s.liveRows = live + len(s.bias); s.kind != affine && s.kind != curved {
			s.liveRows += s.size
		}
		if s.local || p.tailedRows > 0 {
			p.tailedRows += 1 + int(s.density*float64(s.size+len(s.bias)))
		}
		freed[s.lastUse] += s.size
		live += s.size - freed[s.index]
	}
	most := 1
	for _, s := range slices.Backward(p.stages) {
		most = max(most, s.liveRows)
		s.liveRows = most
	}
}

// mostSymbols returns how many residuals a form can have.
func (p *Program) mostSymbols() int {
	if p.local {
		return maxLocalSymbols
	}
	return maxSymbols
}

// capacity returns how wide a form may be after a stage. A form is a triangle, and
// it takes over twice its size while it grows.
func (p *Program) capacity(f *Form, s *stage) int {
	entries := halfShare()
	if f.head > 0 {
		return min(maxLocalSymbols, min(entries, maxInputEntries)/p.tailedRows)
	}
	return min(s.maxSymbols, entries/s.liveRows, int(math.Sqrt(float64(entries))))
}

// maxInputEntries is the most rows times inputs that are worth a pass: 2.7 GB.
const maxInputEntries = 8 * maxStageEntries

// droppedRadius returns the radius up to which inputs count as errors, for want of
// room. A few symbols among many like them would gain nothing, so only inputs that
// are clearly wider than the rest keep theirs.
func (p *Program) droppedRadius(box []cells.Range) float64 {
	room := min(halfShare(), maxInputEntries) / p.stages[0].liveRows
	if len(box) <= room {
		return 0
	}
	radii := make([]float64, len(box))
	for i, v := range box {
		_, radii[i] = v.Ball()
	}
	slices.Sort(radii)
	return 2 * radii[len(box)-1-room]
}

// A pass of fewer multiply-adds than this always ends, so that a small task has a
// bound however short its time. A longer one looks up about as often.
const uninterrupted = 1 << 29

// stopped adds to the work of the pass, and reports whether to give that up.
func (b *Bounder) stopped(work int) bool {
	b.work += work
	return b.work >= uninterrupted && closed(b.Done)
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// shareUntilDone is share for a job that may leave its results unfinished, if it is
// large and the pass is being stopped. The caller must then ask stopped.
func (b *Bounder) shareUntilDone(n, work int, do func(from, to int)) {
	step := max(1, n/(1+work/uninterrupted))
	b.share(n, work, func(from, to int) {
		for ; from < to && (work < uninterrupted || !closed(b.Done)); from += step {
			do(from, min(from+step, to))
		}
	})
}

// giveUp makes f a form that says nothing: every atom may be undefined.
func (b *Bounder) giveUp(f *Form, box []cells.Range) {
	p := b.program
	f.start(box, math.Inf(1))
	f.thorough, f.interrupted = true, true
	f.causes, f.undefined = make([]float64, 1+f.inputs), slices.Repeat([]bool{true}, len(p.graph.Nodes))
	last := p.stages[len(p.stages)-1]
	rows := f.reserve(last.size, len(f.neurons))
	clear(rows.Data)
	b.keepAtoms(f, last, rows, slices.Repeat([]neuron{{Range: cells.Undefined(), err: math.NaN()}}, last.size))
}

// Interrupted reports whether the pass was stopped, so that the form says nothing.
func (f *Form) Interrupted() bool { return f.interrupted }

// crowds reports whether a stage's unstable ReLUs would take the form past [Bounder.MaxEntries].
func (b *Bounder) crowds(f *Form, s *stage, y table, rows []neuron) bool {
	entries := f.Entries()
	for i := 0; b.MaxEntries > 0 && s.curve == curve.ReLU && i < len(rows); i++ {
		if rows[i].Lo < 0 && rows[i].Hi > 0 {
			if entries += y.head; y.tails != nil {
				entries += tailCost * len(y.tails[i].values)
			}
		}
	}
	return 0 < b.MaxEntries && b.MaxEntries < entries
}

// Crowded reports whether the pass was ended by [Bounder.MaxEntries], so that the form says nothing.
func (f *Form) Crowded() bool { return f.crowded }
