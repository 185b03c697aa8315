package bounds

import (
	"math"
	"slices"

	"proofmap/internal/kernel"
	"proofmap/nn/curve"
)

// A schedule is a form in float32, with the symbols that a backward pass from each row meets.
//
// A row is highest near one corner of a box, and the best line below an earlier ReLU is the one
// that touches it there. So each ReLU of a pass has a lean: how far that corner moves its argument.
type schedule struct {
	form   *Form
	gamma  float64 // of a sum in float32 with two terms for each symbol
	layers []laneLayer
	inputs []int32 // the constant's symbol, and the inputs'
	visits []visit
	picks  []int32 // of rows and of blocks
	leans  []float32

	// Of the row at hand, and of the layer that its pass is in:
	corner             []float64 // by symbol
	met, order, blocks []int32
	taken              []bool // by block
}

const (
	// steepness turns a ReLU's argument, as a share of its range in the form, into a gain.
	steepness = 6
	// The residuals move the best point too, so a lean goes only so far towards the corner.
	towardsCorner = 0.85

	noBlock, maxBlockRows = -1, 32
)

// chunk is how many rows' factors stay in the first-level cache.
const chunk = 128

type laneLayer struct {
	kernel.LaneRows
	// constants are left out of the rows, where they would be large beside the rest.
	constants []float64
	errors    []float64 // by row, for a factor of 1
	passes    [][]visit // by row
	work      int       // about the multiply-adds of them all
	// The rows of a block have tails in the same columns, as the channels of one pixel do.
	blocks  [][]int32
	blockOf []int32
}

// A visit is some symbols of one layer that a pass meets: spans of picks for them and for
// their blocks, and of leans if they are ReLUs.
type visit struct{ layer, rows, count, blocks, blockCount, leans int32 }

// write schedules a form, for boxes of about the given radii. It leaves marks as it found them.
func (s *schedule) write(f *Form, radii []float64, marks *tailSum) {
	s.form, s.gamma, s.corner = f, float64(2*len(f.neurons)+16)*0x1p-23, resize(s.corner, 1+f.inputs)
	s.layers, s.visits, s.picks, s.leans, s.inputs = s.layers[:0], s.visits[:0], s.picks[:0], s.leans[:0], s.inputs[:0]
	for i := range int32(1 + f.inputs) {
		s.inputs = append(s.inputs, i)
	}
	marks.widen(len(f.neurons))
	for k := range extend(&s.layers, len(f.layers)) {
		l, lanes := &f.layers[k], &s.layers[k]
		rows, arguments := f.rows(l), f.arguments(l)
		if lanes.Reset(l.head); rows.tails != nil {
			lanes.group(rows.tails[:l.count])
		}
		lanes.constants, lanes.errors, lanes.passes = resize(lanes.constants, len(arguments)), resize(lanes.errors, len(arguments)), resize(lanes.passes, len(arguments))
		picked := len(s.picks)
		for i := range arguments {
			n, head, t := &arguments[i], rows.From(i, 0).Data[:l.head], tail{}
			if rows.tails != nil {
				t = rows.tails[i]
			}
			rounded := lanes.AddHead(head)
			if lanes.constants[i] = 0; l.stage.curve != curve.ReLU {
				lanes.constants[i], rounded[0] = head[0], 0
			}
			// The last terms are for that difference, and for sums with the constant in float64.
			lanes.errors[i] = n.err + s.gamma*(n.size-math.Abs(lanes.constants[i])) + 4*roundoff*n.size + singleTiny
			for j := 1; j <= f.inputs; j++ {
				s.corner[j] = math.Copysign(towardsCorner*radii[f.neurons[j].index], head[j])
			}
			if lanes.passes[i] = nil; len(t.values) > 0 || slices.ContainsFunc(head[1+f.inputs:], func(x float64) bool { return x != 0 }) {
				lanes.passes[i] = s.pass(k, &t, marks)
			}
		}
		lanes.work = (len(s.picks) - picked) * l.head * kernel.Boxes
	}
}

// group puts tails into blocks.
func (l *laneLayer) group(tails []tail) {
	l.blocks, l.blockOf = l.blocks[:0], resize(l.blockOf, len(tails))
	latest := map[uint64]int32{} // block, by a hash of its columns
	for i, t := range tails {
		hash := uint64(len(t.columns))
		for _, column := range t.columns {
			hash = hash*0x9e3779b97f4a7c15 + uint64(column)
		}
		k, found := latest[hash]
		if !found || len(l.blocks[k]) == maxBlockRows || !slices.Equal(tails[l.blocks[k][0]].columns, t.columns) {
			k = int32(len(l.blocks))
			rows := &extend(&l.blocks, 1)[0]
			*rows, latest[hash] = (*rows)[:0], k
		}
		if l.blocks[k], l.blockOf[i] = append(l.blocks[k], int32(i)), k; len(t.columns) == 0 {
			l.blockOf[i] = noBlock
		}
	}
	var values [][]float64
	for _, rows := range l.blocks {
		values = values[:0]
		for _, i := range rows {
			values = append(values, tails[i].values)
		}
		l.AddBlock(tails[rows[0]].columns, values)
	}
}

// pass returns the visits of a row of layer top: to every symbol of its head, and to the local ones
// that its tail leads to.
func (s *schedule) pass(top int, t *tail, marks *tailSum) []visit {
	f, first := s.form, len(s.visits)
	marks.mark(t)
	for k := top - 1; k >= 0; k-- {
		l := &f.layers[k]
		if s.met = s.met[:0]; l.first >= f.layers[top].head {
			s.met = marks.takeMarks(s.met, l.first)
			s.visitMet(k, marks)
			continue
		}
		for i := range int32(l.count) {
			s.met = append(s.met, i)
		}
		s.visitMet(k, nil)
	}
	return s.visits[first:]
}

// visitMet adds visits to the symbols of a layer that have been met, and to the rest of their blocks.
// It marks the columns of their tails, unless marks is nil.
func (s *schedule) visitMet(layer int, marks *tailSum) {
	lanes, tails := &s.layers[layer], s.form.rows(&s.form.layers[layer]).tails
	s.taken = resize(s.taken, len(lanes.blocks))
	clear(s.taken)
	for _, i := range s.met {
		if tails == nil || lanes.blockOf[i] == noBlock || s.taken[lanes.blockOf[i]] {
			continue
		}
		block := lanes.blockOf[i]
		if len(s.order)+len(lanes.blocks[block]) > chunk {
			s.addVisit(layer)
		}
		if s.order, s.blocks, s.taken[block] = append(s.order, lanes.blocks[block]...), append(s.blocks, block), true; marks != nil {
			marks.mark(&tails[i])
		}
	}
	// The rows with no tails come last, since no block reads their factors.
	for _, i := range s.met {
		if len(s.order) == chunk {
			s.addVisit(layer)
		}
		if tails == nil || lanes.blockOf[i] == noBlock {
			s.order = append(s.order, i)
		}
	}
	s.addVisit(layer)
}

// addVisit moves the rows and blocks at hand to a visit.
func (s *schedule) addVisit(layer int) {
	if len(s.order) == 0 {
		return
	}
	l, start := &s.form.layers[layer], int32(len(s.picks))
	s.visits = append(s.visits, visit{int32(layer), start, int32(len(s.order)), start + int32(len(s.order)), int32(len(s.blocks)), int32(len(s.leans))})
	s.picks = append(append(s.picks, s.order...), s.blocks...)
	rows := s.form.rows(l)
	for k := 0; l.stage.curve == curve.ReLU && k < len(s.order); k++ {
		lean, n := 0.0, &s.form.neurons[l.first+int(s.order[k])]
		for j, x := range rows.Data[int(s.order[k])*rows.Stride:][:len(s.corner)] {
			lean += x * s.corner[j]
		}
		s.leans = append(s.leans, float32(lean*steepness/(n.Hi-n.Lo)))
	}
	s.order, s.blocks = s.order[:0], s.blocks[:0]
}
