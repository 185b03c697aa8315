package interval

import (
	"math"
	"slices"

	"proofmap/backends"
	"proofmap/bounds"
	"proofmap/certificate"
	"proofmap/query"
)

const (
	// maxDepth lets four inputs shrink to the width of a rounding error.
	maxDepth = 220
	// A box that can't be decided usually lies on a whole surface of them. So
	// the search drops its neighbours too, up to the boxes of this depth.
	regionDepth = 5
)

// A worker runs jobs. It keeps a frame for each level of its dive.
type worker struct {
	*search
	job      *job
	bounder  *bounds.Bounder
	frames   []*frame
	budget   int
	effort   int // the entries of the forms that the job made
	misses   int // candidates that weren't counterexamples
	deadlock int // exact attempts that failed
	examiner
}

type frame struct {
	form   bounds.Form
	truths []query.Truth
}

func (w *worker) run(s *search, j *job) {
	w.search, w.job, w.budget, w.effort, w.misses, w.deadlock = s, j, j.budget, 0, 0, 0
	w.bounder = s.plan.program.Borrow()
	defer w.bounder.Return()
	w.bounder.Cores = s.cores
	if s.descent != nil {
		s.descent.aim(w.bounder)
	}
	j.root, _ = w.dive(nil, j.truths, 0, j.priority)
	if w.budget <= 0 && s.descent == nil {
		w.hunt()
	}
	j.box, j.truths, w.search = nil, nil, nil
}

// dive closes the job's current box, whose parent's form may be nil. It returns
// the box's node and, if it had to give up, why.
func (w *worker) dive(parent *bounds.Form, truths []query.Truth, level int, priority float64) (id nodeID, reason string) {
	if level > 0 && (w.budget <= 0 || w.stopped()) {
		return w.leave(truths, level, priority, ""), ""
	}
	w.budget--
	if level == len(w.frames) {
		w.frames = append(w.frames, new(frame))
	}
	j, f := w.job, w.frames[level]
	f.truths, w.refutations = append(f.truths[:0], truths...), w.refutations[:0]
	w.bounder.Relax(&f.form, parent, j.box)
	closed, reason := w.close(f)
	step := certificate.Step{Backward: f.form.Narrowed(), Refutations: w.refutations}
	if closed {
		return j.addNode(&step), ""
	}
	w.effort += f.form.Entries()
	priority = w.probe(f, j.depth+level)
	step.Rule = certificate.SplitInput
	if step.Input, step.At = w.chooseSplit(); reason == "" && (step.Input < 0 || j.depth+level >= maxDepth) {
		reason = w.whyStuck()
	}
	if reason != "" {
		return w.leave(nil, level, priority, reason), reason
	}
	id = j.addNode(&step)
	whole, worse := j.box[step.Input], 0
	if w.corner[step.Input] > 0 {
		worse = 1
	}
	for _, side := range [2]int{worse, 1 - worse} {
		j.box[step.Input] = [2]bounds.Interval{{Lo: whole.Lo, Hi: step.At}, {Lo: step.At, Hi: whole.Hi}}[side]
		var child nodeID
		if reason == tooManyInputs || (reason != "" && j.depth+level >= regionDepth) {
			child = w.leave(nil, level+1, priority, reason)
		} else {
			child, reason = w.dive(&f.form, f.truths, level+1, priority)
		}
		j.nodes[id].children[side] = child
	}
	j.box[step.Input] = whole
	return id, reason
}

// leave makes the current box a job of its own.
func (w *worker) leave(truths []query.Truth, level int, priority float64, hopeless string) nodeID {
	j := w.job
	j.deferred = append(j.deferred, &job{
		box: slices.Clone(j.box), truths: slices.Clone(truths), depth: j.depth + level,
		seed:   j.seed*0x9e3779b97f4a7c15 + uint64(len(j.deferred)) + 1,
		budget: min(2*j.budget, fullBudget), priority: priority, hopeless: hopeless, narrowed: w.frames[max(0, level-1)].form.Narrowed(),
	})
	return ^nodeID(len(j.deferred) - 1)
}

// close tries to refute the violation in the current box. If it can't, and
// splitting won't help either, it says why.
func (w *worker) close(f *frame) (closed bool, reason string) {
	if w.examine(f) {
		return true, ""
	}
	worst := w.worst
	tie := worst.Lower+2*worst.Error >= 0
	if !f.form.Thorough() && (tie || !(worst.Error < (worst.Slack+worst.Swing)/8)) {
		// The form's errors may be those of a much larger box, or of pruning.
		w.bounder.RelaxThoroughly(&f.form, w.job.box)
		return w.close(f)
	}
	flat := worst.Slack+worst.Swing <= worst.Error
	if f.form.Truncated() || !(tie || flat || (math.IsNaN(worst.Lower) && w.deadlock == 0)) {
		return false, ""
	}
	if w.descent == nil {
		// A near tie is more often the edge of a violation than an exact tie.
		if w.locate(); w.tryGuess() {
			return false, ""
		}
		if w.refuteExactly(f) {
			return true, ""
		}
	}
	const patience = 16
	if w.deadlock++; flat || w.deadlock > patience {
		reason = w.whyStuck()
	}
	return false, reason
}

// refuteExactly retries in rationals, with the best hints for every clause.
func (w *worker) refuteExactly(f *frame) bool {
	if w.plan.program.Weights() > maxExactWeights {
		return false
	}
	box := slices.Clone(w.task.Box)
	for i, v := range w.job.box {
		ends, ok := backends.Nearest(slices.Repeat(box[i:i+1], 2), []float64{v.Lo, v.Hi})
		if ok {
			box[i].Lo, box[i].Hi = ends[0], ends[1]
		}
	}
	known := len(w.refutations)
	w.hintAll(f)
	if certificate.RefuteExactly(w.ctx, w.task.Query, box, w.refutations) {
		return true
	}
	w.refutations = w.refutations[:known]
	return false
}

// maxExactWeights is the largest network on which a pass in rationals takes
// seconds, not hours.
const maxExactWeights = 1 << 20

// tooManyInputs holds for all of a job's boxes alike, so it ends the job, and a
// chain moves on without waiting for the time limit.
const tooManyInputs = "splitting the inputs doesn't tighten the bounds enough"

func (w *worker) whyStuck() string {
	switch {
	case math.IsNaN(w.worst.Lower):
		return "a value overflows, or a denominator or square root can't be kept in its domain"
	case w.worst.Slack+w.worst.Swing <= 16*w.worst.Error || w.deadlock > 0:
		return "the property is within rounding error of failing"
	}
	return tooManyInputs
}

// swingShare lets an input that moves the bound, but causes no slack, be cut at last.
const swingShare = 0.1

// chooseSplit returns the input most to blame and where to cut it, or -1 if no
// input can be cut.
func (w *worker) chooseSplit() (input int, at float64) {
	input, best, widest := -1, 0.0, 0.0
	for i, v := range w.job.box {
		mid := v.Lo/2 + v.Hi/2
		if !(v.Lo < mid && mid < v.Hi) {
			continue
		}
		// With no blame to go by, the input that was cut least is next.
		blame, width := w.blames[i]+swingShare*math.Abs(w.swings[i]), (v.Hi/2-v.Lo/2)/w.halfWidths[i]
		if blame > best || (best == 0 && width > widest) {
			input, at, widest = i, mid, width
			if blame > best {
				best = blame
			}
		}
	}
	// A float32 is shorter to store.
	if short := float64(float32(at)); input >= 0 && math.Abs(short-at) < (at-w.job.box[input].Lo)/8 {
		at = short
	}
	return input, at
}
