package interval

import (
	"math"
	"slices"

	"proofmap/bounds"
	"proofmap/cells"
)

// On a large network, a box that is far too wide takes many times as long to bound as a leaf,
// and its bound says nothing. So if the first form grows too large, the search finds the size of
// a leaf from below, and halves the boxes far above that without bounds.

// A scale is what a search knows of its leaves. It never changes.
type scale struct {
	radii   []float64 // by input
	entries int       // of the largest form that is worth making
	levels  float64   // the most halvings from a box that is worth one to its leaves
}

const (
	// firstEntries limits the first form, which then takes a few tenths of a second.
	firstEntries = 5 << 19
	// firstProbe is the width of the first small box, as a share of the task's.
	firstProbe = 1.0 / 32
	// A box with this shortfall shows the size of a leaf.
	nearlyOpen = 0.5
	// A form may be so many levels above its leaves, and so many times as large as theirs.
	firstLevels, formGrowth = 4, 4
	// Such leaves are so dear that a shear pays so many levels sooner.
	dearLevels = 3
)

// maxEntries returns the limit for a box's pass from the network, or 0.
func (w *worker) maxEntries(n *node) int {
	if n.Region.scale != nil {
		return n.Region.scale.entries
	} else if n.Depth == 0 && w.forecasts {
		return firstEntries
	}
	return 0
}

// above returns how many times as wide as a leaf a box is, by input, and the halvings that takes.
func (s *scale) above(box []cells.Range) (ratios []float64, levels float64) {
	ratios = cells.Radii(box)
	for i := range ratios {
		if s.radii[i] > 0 {
			ratios[i] /= s.radii[i]
			levels += math.Log2(max(ratios[i], 1))
		}
	}
	return ratios, levels
}

// halveTooWide reports whether it has split a box that is too far above the leaves for a bound.
func (w *worker) halveTooWide(n *node) bool {
	s := n.Region.scale
	if s == nil || n.Region.batched != nil {
		return false
	}
	ratios, levels := s.above(n.Region.box)
	return levels > min(s.levels+0.5, w.crowdedLevels-0.5) && w.halveUnseen(n, ratios)
}

// retry takes a box whose form grew too large. It is halved, like the job's later ones of its
// size, or else it is given to the job again.
func (w *worker) retry(n *node) {
	s := n.Region.scale
	if s == nil {
		n.Region.scale = w.calibrate(n)
	} else if ratios, levels := s.above(n.Region.box); levels > 1 && w.halveUnseen(n, ratios) {
		w.crowdedLevels = min(w.crowdedLevels, levels)
		return
	} else {
		n.Region.scale = &scale{s.radii, math.MaxInt, s.levels}
	}
	if w.job.Stopped() {
		w.job.Abandon(n, "", n.Depth)
	} else {
		w.job.Push(n)
	}
}

// calibrate bounds ever larger boxes at the centre of one, until they are about to stay open.
func (w *worker) calibrate(n *node) *scale {
	limits := cells.Radii(n.Region.box)
	radii := slices.Clone(limits)
	for i := range radii {
		if radii[i] *= firstProbe; w.leafRadii != nil {
			radii[i] = min(limits[i], w.leafRadii[i]/2)
		}
	}
	var form bounds.Form
	for {
		f, ok := w.probeCentre(n, radii, &form)
		if !ok {
			return &scale{limits, math.MaxInt, 0}
		}
		if shortfall := f.shortfall(); !w.widen(&f, radii, limits) || shortfall > nearlyOpen {
			s := &scale{radii, max(firstEntries, int(formGrowth*float64(form.Entries())/min(max(shortfall, nearlyOpen/2), 1))), firstLevels}
			if _, levels := s.above(n.Region.box); w.mayShearAt(int(levels) + dearLevels) {
				w.seekShear(radii)
			}
			return s
		}
	}
}

// probeCentre bounds a box of given radii at the centre of another.
func (w *worker) probeCentre(n *node, radii []float64, form *bounds.Form) (f forecast, ok bool) {
	probe := &node{Region: region{truths: n.Region.truths}}
	for i, side := range n.Region.box {
		centre, _ := side.Ball()
		probe.Region.box = append(probe.Region.box, cells.Range{Lo: centre - radii[i], Hi: centre + radii[i]}.Meet(side))
	}
	w.enter(probe, form)
	w.bounder.Relax(form, nil, w.box)
	if f, ok = w.forecast(probe); ok {
		w.worstSum = append(w.worstSum[:0], bounds.Term{Atom: w.judge(&f), Weight: 1})
		bound := w.bounder.Lower(form, w.worstSum)
		w.bounder.Blame(form, bound, f.blames)
		f.loss = f.margin - bound.Lower
	}
	return f, ok
}

// widen doubles the radii that are least to blame, as long as the box is expected to close, and
// no more often than there are inputs. It reports whether it doubled any.
func (w *worker) widen(f *forecast, radii, limits []float64) (widened bool) {
	for range w.varying {
		input := -1
		for _, i := range w.varying {
			if 0 < radii[i] && 2*radii[i] <= limits[i] && (input < 0 || f.blames[i] < f.blames[input]) {
				input = i
			}
		}
		if input < 0 || !(f.shortfall() <= 1) {
			break
		}
		f.resize(input, 2, w.power)
		radii[input], widened = 2*radii[input], true
	}
	return widened
}
