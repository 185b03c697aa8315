package interval

import (
	"math"
	"slices"

	"proofmap/bounds"
	"proofmap/cells"
	"proofmap/query"
)

// On a large network a bound is dear, and one that falls far short says about how small the
// boxes that close will be. So the search halves such a box several times without bounds.

// A forecast is a box that hasn't been bounded, and a guess at its bounds.
type forecast struct {
	*node
	values []float64 // at its centre, by part
	margin float64   // by which those miss the violation
	loss   float64   // the radius of the range of the atom that decides that
	blames []float64 // by input
	cut    float64   // the loss is the last bound's, times this to the power
}

const (
	// firstPower is how the loss grows with the blame, until a search has seen for itself. It is
	// over 2, since a wider band widens those after it.
	firstPower = 2.4
	// The power is greater by so much of the logarithm of the shortfall.
	steepening = 0.25
	// learning is the weight of each box in the power.
	learning = 0.03
)

// forecast starts from the current box, which has just been bounded. It reports
// false if nothing can be said.
func (w *worker) forecast(n *node) (f forecast, ok bool) {
	if !w.forecasts || w.form.Truncated() {
		return f, false
	}
	for i, side := range w.box {
		w.guess[i], _ = side.Ball()
	}
	f = forecast{node: n, values: make([]float64, len(w.values)), blames: slices.Clone(w.blames), cut: 1}
	w.bounder.Estimate(w.form, w.guess, f.values)
	if atom := w.judge(&f); n.Region.batched != nil {
		f.loss = n.Region.batched.loss
	} else if atom >= 0 {
		_, f.loss = w.bounder.Range(w.form, atom).Ball()
	}
	return f, f.margin > 0 && 0 < f.loss && f.loss < math.Inf(1)
}

// judge sets a forecast's margin from its atoms' values, and returns the atom that gives it.
// A shear's own limits don't count, since a box that straddles them needs a bound all the same.
func (w *worker) judge(f *forecast) query.PartID {
	c := w.task.Query.Violation
	if w.sheared != nil {
		c = c[:c.Root()]
	}
	margin, atom := c.Nearest(f.values)
	f.margin = margin
	return atom
}

// shortfall is above 1 where the box is expected to stay open.
func (f *forecast) shortfall() float64 { return f.loss / max(f.margin, 0) }

// resize multiplies one input's blame by a factor, and the loss goes with it.
func (f *forecast) resize(input int, factor, power float64) {
	total := 0.0
	for _, blame := range f.blames {
		total += blame
	}
	left := 1 + (factor-1)*f.blames[input]/total
	f.blames[input] *= factor
	left = math.Pow(left, 1+steepening*math.Log(min(max(f.shortfall(), 1), 20)))
	f.loss, f.cut = f.loss*math.Pow(left, power), f.cut*left
}

// leaf returns how many more halvings the box is expected to need, up to a limit, and
// the radii that they leave.
func (w *worker) leaf(f forecast, limit int) (halvings int, radii []float64) {
	radii = cells.Radii(f.Region.box)
	for f.blames = slices.Clone(f.blames); halvings < limit && f.shortfall() > 1; halvings++ {
		input := slices.Index(f.blames, slices.Max(f.blames))
		if input < 0 {
			break
		}
		f.resize(input, 0.5, w.power)
		radii[input] /= 2
	}
	return halvings, radii
}

// learn takes the bounds that a box has been given. Those of a likely leaf correct the power.
func (w *worker) learn(f *forecast, form *bounds.Form, likelyLeaf bool) {
	for id, part := range w.task.Query.Violation {
		if part.Kind == query.Atom {
			f.values[id], _ = w.bounder.Range(form, query.PartID(id)).Ball()
		}
	}
	loss := math.NaN()
	if atom := w.judge(f); atom >= 0 {
		_, loss = w.bounder.Range(form, atom).Ball()
	}
	const enoughCut = 0.8 // to tell the power from chance
	if miss := math.Log(loss/f.loss) / math.Log(f.cut); likelyLeaf && f.cut < enoughCut && !math.IsNaN(miss) {
		w.power = max(1, w.power+learning*max(-1, min(1, miss)))
	}
	f.loss, f.cut = loss, 1
}
