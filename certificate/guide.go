package certificate

import (
	"math"
	"sync"
	"sync/atomic"

	"proofmap/certificate/kernel"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/query"
)

// A proof's hints were made for the engine's bounds. A tighter range gives another
// chord, for which they may fail, so by default the guide chooses as the engine does.

// A method is how a region is bounded.
type method struct {
	unfolded bool
	backward bool // each unstable ReLU gets backward passes
	atoms    bool // and so does each open atom
	sharp    bool // see lean.go
	afresh   bool // the step asks for a system from the graph
	claims   []Claims

	precise   bool // no coarse products, and no small residual left out
	intervals bool // plain intervals cut every range
	wide      bool // smooth bands are made about an eighth wider than they need be

	bits int  // of irrational values, in rationals; 0 for words
	work *int // in rationals, how many more products may be made

	frozen []bool             // the parent's variables that stay as they are
	watch  func(kernel.Layer) // sees each layer's ranges; may be nil
}

// A survey is what the driver saw of a system as it was made.
type survey struct {
	layers []kernel.Layer // of a folded system
	// partial says that it has a product's residual, or lacks an atom that may be
	// undefined. Refolding improves neither.
	partial bool
	// slack is the open atoms' that is largest beside their width, and share that ratio.
	slack, share float64

	leaning *leaning // nil unless it is sharp
	relaxed sync.Once
	floats  relaxation

	ranked sync.Once
	ranks  []float64 // see [region.rank]
}

// A guide makes the choices for one system.
type guide struct {
	method
	*survey
	region   *region
	followed map[nn.NodeID][]bool        // the rounding errors that get variables
	leant    int                         // how many of the layers the leaning has
	unstable bool                        // an earlier layer has ReLUs
	claimed  map[nn.NodeID][]*claimedEnd // those that are still to confirm
}

func newGuide(r *region) *guide {
	g := &guide{method: r.method, region: r, survey: new(survey), claimed: byNode(r.method.claims)}
	if g.sharp && !g.unfolded && g.bits == 0 {
		g.leaning = new(leaning)
	}
	return g
}

func (g *guide) forKernel() kernel.Guide {
	return kernel.Guide{
		Bits: g.bits, Unfolded: g.unfolded, Coarse: g.coarse(), Sharp: g.leaning != nil,
		Frozen: g.frozen, Proceed: g.proceed, Intervals: g.cutsByIntervals, Narrow: g.narrow, Keep: g.keep, Touch: g.touch,
	}
}

// minCoarse is the smallest system whose rows are long enough for coarse products to pay.
const minCoarse = 64

func (g *guide) coarse() bool {
	variables := 0
	if parent := g.region.survey; parent != nil {
		for _, l := range parent.layers {
			variables += l.Len()
		}
	}
	return !g.precise && !g.unfolded && g.claimed == nil && (g.region.survey == nil || variables >= minCoarse)
}

func (g *guide) proceed(products int) bool {
	if g.work != nil {
		if *g.work -= products; *g.work < 0 {
			return false
		}
	}
	return g.region.walk.ctx.Err() == nil
}

// cutsByIntervals leaves out a network's layers, on which intervals are slow, and
// looser than the zonotope.
func (g *guide) cutsByIntervals(id nn.NodeID, c *curve.Curve) bool {
	if g.intervals || id < 0 {
		return true
	} else if n := &g.region.walk.query.Graph.Nodes[id]; n.Op == nn.Linear {
		rows, cols := n.Matrix.Dims()
		return n.Work() <= 1024+4*(rows+cols)
	}
	return c != curve.ReLU && c != curve.Sigmoid && c != curve.Tanh
}

func (g *guide) touch(p curve.Piece, slope float64) float64 {
	var x float64
	switch p.Smooth { // The commonest have a closed form, which is ten times as fast.
	case curve.Sigmoid:
		x = math.Copysign(sigmoidTouch(slope), p.Lo+p.Hi)
	case curve.Tanh:
		x = math.Copysign(sigmoidTouch(slope/4)/2, p.Lo+p.Hi)
	default:
		x = searchTouch(p, slope)
	}
	if x = min(max(x, p.Lo), p.Hi); g.wide { // a parabola's tangent that is off by a 32nd costs an eighth
		return x + math.Copysign((p.Hi-p.Lo)/32, p.Lo/2+p.Hi/2-x)
	}
	return x
}

// sigmoidTouch returns the x ≥ 0 at which the sigmoid has a slope.
func sigmoidTouch(slope float64) float64 {
	y := (1 + math.Sqrt(max(1-4*slope, 0))) / 2
	return math.Log(y * y / max(slope, 0))
}

func searchTouch(p curve.Piece, slope float64) float64 { return p.Touch(slope) }

func (g *guide) narrow(l kernel.Layer) {
	if l.Len() == 0 {
		return
	}
	claimed := g.confirm(l)
	if g.leaning != nil {
		l = g.lean(l)
	}
	// With no unstable ReLU before it, a pass finds what a zonotope already has.
	if g.backward && l.Curve() == curve.ReLU && (g.unstable || g.unfolded) {
		var wanted []bool
		if g.unfolded {
			wanted = query.Derive(g.region.walk.query, neededBy)[l.Element(0).Node]
		}
		g.spread(l.Len(), func(i int) {
			if (claimed == nil || claimed[i] == [2]*claimedEnd{}) && (wanted == nil || wanted[l.Element(i).Index]) {
				g.stabilise(l, i)
			}
		})
	}
	for i := 0; g.atoms && l.IsAtoms() && i < l.Len(); i++ {
		g.stabilise(l, i)
	}
	if g.watch != nil {
		g.watch(l)
	}
}

// stabilise tightens an unstable ReLU. It begins at the end that is nearer to 0,
// since once that crosses, the other doesn't matter.
func (g *guide) stabilise(l kernel.Layer, i int) {
	t := l.Range(i)
	if !(t.Lo < 0 && t.Hi > 0) {
		return
	}
	upper := t.Hi < -t.Lo
	g.tighten(l, i, upper)
	if t = l.Range(i); (t.Lo < 0 && t.Hi > 0) || g.region.walk.pinned[l.Element(i)] {
		g.tighten(l, i, !upper)
	}
}

func (g *guide) tighten(l kernel.Layer, i int, upper bool) {
	if g.leaning != nil {
		g.leaning.aim(l, i, upper)
	}
	l.Tighten(i, upper, math.NaN())
}

// lean returns a layer whose passes choose their lines, and narrows those of its smooth curves
// that matter.
func (g *guide) lean(l kernel.Layer) kernel.Layer {
	for ; g.leant < len(g.layers); g.leant++ {
		g.leaning.add(g.layers[g.leant])
	}
	l = l.WithBlades(g.leaning.blade)
	for i := 0; i < l.Len() && g.unstable && l.Curve() != nil && l.Curve() != curve.ReLU; i++ {
		g.tighten(l, i, false)
		g.tighten(l, i, true)
	}
	return l
}

// spread does n jobs until the check is called off. Passes over an unfolded graph are
// long, so spare processors take some.
func (g *guide) spread(n int, do func(i int)) {
	w := g.region.walk
	if !g.unfolded || w.Spare == nil {
		for i := 0; i < n && w.ctx.Err() == nil; i++ {
			do(i)
		}
		return
	}
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n && w.ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var helpers sync.WaitGroup
	for k := minShared; k < n && w.Spare.TryAcquire(); k += minShared {
		helpers.Go(func() {
			defer w.Spare.Release()
			work()
		})
	}
	work()
	helpers.Wait()
}

const (
	// In a wide layer of a bounded curve most neurons may be saturated. A residual below this
	// share of the mean isn't worth a variable.
	minPrunedLayer = 32
	negligible     = 0x1p-12
	// A product's residual below this share of its values is only rounding.
	rounding = 0x1p-44
)

func (g *guide) keep(l kernel.Layer, keep []bool) {
	g.layers = append(g.layers, l)
	switch {
	case l.IsInputs():
		box := g.region.Box()
		for i := range keep {
			keep[i] = keep[i] && !box[l.Element(i).Index].IsPoint()
		}
	case l.IsNoise():
		for i := range keep {
			keep[i] = keep[i] && g.followed[l.Element(i).Node] != nil && g.followed[l.Element(i).Node][i]
		}
	case l.IsAtoms():
		live := g.region.live()
		for i := range keep {
			id := query.PartID(l.Element(i).Index)
			keep[i] = live[id]
			g.partial = g.partial || (live[id] && g.region.isOpenAtom(id) && !l.Range(i).Defined())
			if t := l.Range(i); keep[i] && t.Lo < 0 && t.Hi > 0 && l.Slack(i) > g.share*(t.Hi-t.Lo) {
				g.slack, g.share = l.Slack(i), l.Slack(i)/(t.Hi-t.Lo)
			}
		}
	case l.IsProducts():
		for i := range keep {
			keep[i] = keep[i] && (g.bits > 0 || l.Residual(i) > rounding*l.Range(i).Magnitude())
			g.partial = g.partial || keep[i]
		}
	case l.Curve() == curve.ReLU:
		for i := range keep {
			g.unstable = g.unstable || keep[i]
		}
	case l.Curve() != nil && finite(l.Curve().Image.Magnitude()) && len(keep) >= minPrunedLayer && !g.precise:
		total := 0.0
		for i := range keep {
			total += l.Residual(i)
		}
		for i := range keep {
			keep[i] = keep[i] && !(l.Residual(i) < negligible*total/float64(len(keep)))
		}
	}
	for i := 0; i < len(keep) && len(g.region.walk.pinned) > 0; i++ {
		keep[i] = keep[i] || g.region.walk.pinned[l.Element(i)]
	}
}
