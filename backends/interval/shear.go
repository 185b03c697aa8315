package interval

import (
	"math/rand/v2"

	"proofmap/backends/internal/shear"
	"proofmap/bounds"
	"proofmap/cells"
	"proofmap/query"
)

// Once the first job knows how small a leaf is, it looks for coordinates in which that is larger.

const (
	// minShearDepth is that of the first leaf of a tree that is worth starting again.
	minShearDepth = 8
	// shearSamples is how many boxes, all over the task's, the shear is fitted to.
	shearSamples = 4
	// With no forecasts, the first leaves are the smallest and mislead. So the search must have
	// closed less than a share of the task's box with so many boxes.
	minShearBoxes, maxShearShare = 128, 1.0 / 64
)

// mayShearAt reports whether a leaf at some depth is the cue to look for a shear.
func (w *worker) mayShearAt(depth int) bool {
	return w.job.Root.Depth == 0 && w.mayShear && depth >= minShearDepth &&
		(w.forecasts || (w.job.Examined() >= minShearBoxes && w.closedShare < maxShearShare))
}

// seekShear is told the radii of a leaf. If it finds a shear, it ends the search and reports true.
func (w *worker) seekShear(radii []float64) bool {
	w.mayShear = false
	if w.better, w.leafRadii = shear.Fit(w.task, w.sensitivities(radii), radii), radii; w.better != nil {
		w.job.End(query.Undecided("a shear suits the task better"))
	}
	return w.better != nil
}

// sensitivities returns those of the worst sum of atoms, in boxes half as wide as a leaf.
func (w *worker) sensitivities(radii []float64) (rates [][]float64) {
	b, rng := w.program.Borrow(), rand.New(rand.NewPCG(1, 1))
	defer b.Return()
	b.Cores, b.Done = w.cores, w.job.Context.Done()
	var form bounds.Form
	box := make([]cells.Range, len(radii))
	for range shearSamples {
		for i, side := range w.whole.box {
			box[i].Lo = side.Lo + rng.Float64()*max(0, side.Hi-side.Lo-radii[i])
			box[i].Hi = min(side.Hi, box[i].Lo+radii[i])
		}
		b.RelaxThoroughly(&form, box)
		b.Lower(&form, w.worstSum)
		rates = b.Sensitivities(&form, rates)
	}
	return rates
}
