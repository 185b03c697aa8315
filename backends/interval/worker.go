package interval

import (
	"context"
	"math"
	"slices"
	"sync"

	"proofmap/backends"
	"proofmap/backends/internal/shear"
	"proofmap/backends/internal/tree"
	"proofmap/bounds"
	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/query"
)

const (
	// maxDepth lets four inputs shrink to the width of a rounding error.
	maxDepth = 220
	// firstBudget is above maxDepth, so that the first job finds out if splitting is hopeless.
	firstBudget = 256
	// A box that can't be decided usually lies on a whole surface of them. So
	// the search drops its neighbours too, up to the boxes of this depth.
	neighbourhoodDepth = 5
)

// A region is a box, with what is known of it before it is bounded.
type region struct {
	box      []cells.Range
	truths   []query.Truth // its parent's, which it shares
	narrowed bool          // its priority came from a form with backward passes
	level    int           // how many forms its ancestors have
	batched  *batched      // nil unless a batch has bounded it
	scale    *scale        // nil until a form has grown too large
	orphan   bool          // its parent has no form
}

type node = tree.Node[region]

// A search is what the workers on one task share.
type search struct {
	task    query.Task
	plan    *plan
	program *bounds.Program
	cores   backends.Cores
	whole   region
	varying []int    // inputs
	minimum *minimum // nil unless the search is after one

	// forecasts says that the network is large enough for forecast.go and scale.go.
	forecasts bool

	sheared   *shear.Task // nil unless the task is in new coordinates
	mayShear  bool        // the first job has yet to look for such
	better    *shear.Task // what it found
	leafRadii []float64   // and for what leaves; nil until then

	searching sync.Mutex
	thorough  *backends.Search // of the whole box, once a job has run out of budget
}

func newSearch(task query.Task, cores backends.Cores) *search {
	s := &search{
		task: task, plan: query.Derive(task.Query, newPlan), program: bounds.ForBox(task.Query, task.Box), cores: cores,
		whole: region{box: task.Box.Ranges(), truths: make([]query.Truth, len(task.Query.Violation))},
	}
	for i, side := range s.whole.box {
		if side.Lo != side.Hi {
			s.varying = append(s.varying, i)
		}
	}
	s.forecasts = s.program.Local() && len(s.varying) > 1
	return s
}

// A worker runs jobs.
type worker struct {
	*search
	job           *tree.Job[region]
	bounder       *bounds.Bounder
	forms         []*bounds.Form // of the current box and its ancestors in the job
	effort        int            // the entries of the forms that the job made
	misses        int            // candidates that weren't counterexamples
	nearTies      int            // that were split in the hope of chance
	ties          int            // that rationals didn't settle
	stride        float64        // the widest box that is worth a bound, or 0; see stride.go
	power         float64        // see forecast.go
	crowdedLevels float64        // above its leaves, of the smallest box whose form grew too large
	closedShare   float64        // of the task's box, that the job's forms have closed
	batcher
	examiner
}

func (s *search) run(ctx context.Context) query.Answer {
	return tree.New(ctx, s.cores, s.whole, firstBudget).Run(s.work)
}

func (s *search) work(job *tree.Job[region]) {
	w := s.plan.workers.Get().(*worker)
	defer s.plan.workers.Put(w)
	w.search, w.job, w.effort, w.misses, w.nearTies, w.ties, w.stride = s, job, 0, 0, 0, 0, 0
	w.power, w.crowdedLevels, w.closedShare = firstPower, math.Inf(1), 0
	w.bounder = s.program.Borrow()
	defer w.bounder.Return()
	w.bounder.Cores, w.bounder.Done, w.minimax.inputs = s.cores, job.Context.Done(), s.varying
	box := job.Root.Region.box
	for n := job.Next(); n != nil; n = job.Next() {
		if w.closeOutside(n) || w.halveByStride(n) || w.halveTooWide(n) {
			continue
		}
		if w.relax(n); w.form.Crowded() {
			w.retry(n)
		} else {
			w.visit(n)
		}
	}
	w.keepForms(0)
	if job.Exhausted() && s.minimum == nil {
		w.sample(box)
	}
	w.search, w.job, w.anchor = nil, nil, nil
}

// keepForms shortens the path of forms. Small ones stay behind it, for their memory.
func (w *worker) keepForms(count int) {
	for _, form := range w.forms[count:] {
		if form != nil { // else it has been given away
			form.Release()
		}
	}
	w.forms = w.forms[:count]
}

// reserveForm makes the path of forms end with that of a box.
func (w *worker) reserveForm(n *node) (level int) {
	level = n.Region.level - w.job.Root.Region.level
	w.keepForms(level)
	if w.forms = slices.Grow(w.forms, 1)[:level+1]; w.forms[level] == nil {
		w.forms[level] = new(bounds.Form)
	}
	return level
}

// enter makes a box the current one.
func (w *worker) enter(n *node, form *bounds.Form) {
	w.box, w.form, w.truths, w.refutations = n.Region.box, form, append(w.truths[:0], n.Region.truths...), w.refutations[:0]
}

// partOf returns what the parts of the current box know, with the whole of its box.
func (w *worker) partOf(n *node) region {
	return region{box: w.box, truths: slices.Clone(w.truths), narrowed: w.form.Narrowed(), level: n.Region.level + 1, scale: n.Region.scale}
}

// relax enters a box, and gives it a form from its parent's.
func (w *worker) relax(n *node) {
	level := w.reserveForm(n)
	var parent *bounds.Form
	var ranges []cells.Range
	if found := n.Region.batched; found != nil {
		parent, ranges, w.power = found.parent, found.ranges, found.power
	} else if level > 0 && !n.Region.orphan {
		parent = w.forms[level-1]
	}
	w.enter(n, w.forms[level])
	if parent == nil {
		w.bounder.MaxEntries = w.maxEntries(n)
	}
	w.bounder.RelaxWithin(w.form, parent, w.box, ranges)
	if w.bounder.MaxEntries = 0; w.minimum != nil {
		w.minimum.aim(w.bounder)
	}
}

// closeOutside reports whether it has closed a box that a shear has put outside the task's.
func (w *worker) closeOutside(n *node) bool {
	outside := w.sheared.Misses(n.Region.box)
	if outside {
		w.job.Close(n, &certificate.Step{})
	}
	return outside
}

// visit closes the current box, or splits it, or gives it up.
func (w *worker) visit(n *node) {
	closed, reason := w.close()
	step := certificate.Step{Backward: w.form.Narrowed(), Refutations: w.refutations}
	if w.program.Noisy() && w.form.Thorough() { // a parent's rounding errors are those of a larger box
		step.Start = certificate.Folded
	}
	if closed {
		if w.minimum != nil {
			w.minimum.noteLeaf(w)
		}
		w.noteStride()
		n.Region.batched, w.closedShare = nil, w.closedShare+math.Ldexp(1, -n.Depth)
		if w.job.Close(n, &step); w.mayShearAt(n.Depth) {
			w.seekShear(cells.Radii(w.box))
		}
		return
	}
	if w.form.Interrupted() {
		w.job.Abandon(n, "", n.Depth)
		return
	}
	w.effort += w.form.Entries()
	n.Priority, n.Region.narrowed = w.probe(n.Depth), step.Backward
	step.Rule = certificate.SplitInput
	for i, swing := range w.swings {
		w.blames[i] += swingShare * math.Abs(swing)
	}
	if step.Input, step.At = w.chooseSplit(w.box, w.blames); reason == "" && (step.Input < 0 || n.Depth >= maxDepth) {
		reason = w.whyStuck()
	}
	if step.Input >= 0 && w.blames[step.Input] > 0 {
		w.obstacle.Input = step.Input
	}
	n.Note(w.obstacle)
	switch reason {
	case "":
		worse := 0
		if w.corner[step.Input] > 0.5 {
			worse = 1
		}
		if w.anchorAt(n, step) {
			return
		}
		w.job.Split(n, &step, w.halves(node{Region: w.partOf(n), Priority: n.Priority}, w.box, &step), worse)
	case tooManyInputs:
		w.job.Abandon(n, reason, 0)
	default:
		w.job.Abandon(n, reason, neighbourhoodDepth)
	}
	n.Region.box, n.Region.truths, n.Region.batched = nil, nil, nil
}

func (w *worker) found(witness cells.Point) {
	w.job.End(query.Answer{Verdict: query.Violated, Witness: witness})
}
