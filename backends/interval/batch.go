package interval

import (
	"cmp"
	"slices"

	"proofmap/bounds"
	"proofmap/cells"
	"proofmap/certificate"
)

// A box that is several halvings from closing becomes an anchor: the boxes some levels below it
// are bounded in batches, through its form. If those are its leaves, none gets a form of its own.

const (
	// An anchor is at least so many levels above its leaves. If it is more than the most, they
	// would be slowed by the size of its form, so it leaps up to a batch's worth of levels instead.
	minAnchorLevels, maxAnchorLevels, maxLeap = 2, 6, 4
	// boldness is the shortfall up to which a box is worth a bound. One that fails costs less than
	// one that is split needlessly.
	boldness = 1.08
	// Room in a batch is filled by halving the boxes with a shortfall of at least this.
	doubtful = 0.9
	// A box gets a form of its own if it is still open so many levels below its anchor, or has
	// such a shortfall.
	maxLevelsBelowAnchor, maxShortfall = 10, 2.5
)

// A batcher is a worker's memory for the boxes below an anchor.
type batcher struct {
	anchor   *bounds.Form
	depth    int // of the anchor
	leap     int // how many levels below that the boxes are, or 0 if they are to be leaves
	subBoxes bounds.SubBoxes
	planes   [bounds.MaxSubBoxes]bounds.Form
}

// A batched is what a batch has found of a box that it left open.
type batched struct {
	parent      *bounds.Form
	ranges      []cells.Range // of its neurons
	loss, power float64       // see forecast.go
}

// anchorAt reports whether it has taken over the current box, which is open. The step is ready
// but for its split.
func (w *worker) anchorAt(n *node, step certificate.Step) bool {
	f, ok := w.forecast(n)
	if !ok {
		return false
	}
	levels, radii := w.leaf(f, maxAnchorLevels+maxLeap)
	if w.leap = 0; levels > maxAnchorLevels {
		w.leap = min(maxLeap, levels-maxAnchorLevels+1)
		_, radii = w.leaf(f, w.leap)
	} else if w.mayShearAt(n.Depth+levels) && w.seekShear(radii) {
		return true
	}
	if levels < minAnchorLevels || !w.subBoxes.Prepare(w.bounder, w.form, radii) {
		return false
	}
	n.Region, w.anchor, w.depth, step.Sharp = w.partOf(n), w.form, n.Depth, true
	open, _ := w.halve(nil, f, step)
	var batch []forecast
	for len(open) > 0 {
		batch, open = w.fillBatch(batch[:0], open)
		open = w.visitBatch(batch, open)
	}
	return true
}

// halve splits a box below the anchor by a step, which may have refutations, and appends the
// halves that need a bound. It reports false if no input can be cut.
func (w *worker) halve(dst []forecast, f forecast, step certificate.Step) ([]forecast, bool) {
	step.Rule, step.Backward = certificate.SplitInput, true
	if step.Input, step.At = w.chooseSplit(f.Region.box, f.blames); step.Input < 0 || f.Depth >= maxDepth {
		return dst, false
	}
	parts := w.halves(node{Region: f.Region, Priority: float64(f.Depth)}, f.Region.box, &step)
	w.job.Divide(f.node, &step, parts)
	_, radius := f.Region.box[step.Input].Ball()
	f.Region.box, f.Region.truths, f.blames = nil, nil, slices.Clone(f.blames)
	f.resize(step.Input, 0.5, w.power)
	for side := range parts {
		half := f
		half.node, half.values = &parts[side], slices.Clone(f.values)
		w.bounder.Shift(w.anchor, step.Input, (float64(side)-0.5)*radius, half.values)
		if w.judge(&half); !w.closeOutside(half.node) {
			dst = append(dst, half)
		}
	}
	return dst, true
}

// seeksLeaves reports whether a box is to be halved, and not given a form, if it falls a little short.
func (w *worker) seeksLeaves(f *forecast) bool {
	return w.leap == 0 && f.margin > 0 && f.Depth < w.depth+maxLevelsBelowAnchor
}

// fillBatch moves open boxes to a batch, once they have been halved enough.
func (w *worker) fillBatch(batch, open []forecast) (_, _ []forecast) {
	for len(open) > 0 && len(batch) < bounds.MaxSubBoxes {
		f, halved := open[len(open)-1], false
		if open = open[:len(open)-1]; f.Depth < w.depth+w.leap || (w.seeksLeaves(&f) && f.shortfall() > boldness) {
			open, halved = w.halve(open, f, certificate.Step{})
		}
		if !halved {
			batch = append(batch, f)
		}
	}
	// Room that is left costs nothing, and may save another batch.
	for halved := true; halved && len(batch) > 0 && len(batch) < bounds.MaxSubBoxes; {
		slices.SortFunc(batch, func(a, b forecast) int { return cmp.Compare(a.shortfall(), b.shortfall()) })
		worst := batch[len(batch)-1]
		if !w.seeksLeaves(&worst) || !(worst.shortfall() >= doubtful) {
			break
		} else if batch, halved = w.halve(batch[:len(batch)-1], worst, certificate.Step{}); !halved {
			batch = append(batch, worst)
		}
	}
	return batch, open
}

// visitBatch closes each box, or appends its halves, or gives it to the job.
func (w *worker) visitBatch(batch, open []forecast) []forecast {
	var boxes [][]cells.Range
	for _, f := range batch {
		boxes = append(boxes, f.Region.box)
	}
	bounded := len(batch) > 0 && w.subBoxes.Relax(w.bounder, w.planes[:], boxes)
	w.job.Spend(bounds.MaxSubBoxes)
	w.effort += w.anchor.Entries()
	for k, f := range batch {
		if bounded {
			open = w.visitSubBox(open, f, k)
		} else {
			w.job.Abandon(f.node, "", maxDepth)
		}
	}
	return open
}

func (w *worker) visitSubBox(open []forecast, f forecast, k int) []forecast {
	w.enter(f.node, &w.planes[k])
	closed := w.examine()
	step := certificate.Step{Backward: true, Refutations: w.refutations}
	if w.learn(&f, w.form, w.leap == 0); closed {
		w.job.Close(f.node, &step)
		return open
	}
	f.Note(w.obstacle)
	if truths := f.Region.truths; w.seeksLeaves(&f) && f.shortfall() < maxShortfall {
		f.Region.truths = slices.Clone(w.truths)
		if open, halved := w.halve(open, f, step); halved {
			return open
		}
		f.Region.truths = truths
	}
	// Any job may read the anchor from now on, so this one mustn't use its memory again.
	f.Region.batched, w.forms[len(w.forms)-1] = &batched{w.anchor, w.subBoxes.Ranges(k), f.loss, w.power}, nil
	f.Priority = -float64(f.Depth) // the deepest jobs run first, so few anchors are held at once
	w.job.Push(f.node)
	return open
}
