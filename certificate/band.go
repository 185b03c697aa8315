package certificate

// This file puts a function f between two parallel lines: over a range of t,
// f(t) − slope·t lies in a span, the rest. Any slope gives a true statement.
// The chord's gives the narrowest, and is what the engines use.

// A curve is a function of one number. Every nonlinear operation comes to these.
type curve uint8

const (
	relu curve = iota
	sigmoid
	exponential // up to maxExp
	square
	root       // from 0 on
	reciprocal // above 0
)

// value encloses f(t).
func (a *algebra[N]) value(f curve, t N) span[N] {
	switch f {
	case relu:
		return point(most(t, a.zero))
	case sigmoid:
		// σ(−|t|) = e/(1+e) with e = exp(−|t|), and σ(|t|) is 1 less that.
		e := a.value(exponential, abs(t).neg())
		low := span[N]{
			a.Shorten(e.lo.quo(a.one.add(e.lo, up), down), down),
			a.Shorten(e.hi.quo(a.one.add(e.hi, down), up), up),
		}
		if t.sign() < 0 {
			return low
		}
		return point(a.one).sub(low)
	case exponential:
		if t.less(a.expLimit.neg()) {
			return span[N]{a.zero, a.value(f, a.expLimit.neg()).hi}
		}
		e := a.Exp(t)
		return span[N]{a.Shorten(e.lo, down), a.Shorten(e.hi, up)}
	case square:
		return point(t).times(t)
	case root:
		return span[N]{a.Sqrt(t, down), a.Sqrt(t, up)}
	default:
		return point(a.one).over(t)
	}
}

// band returns a slope and the rest over t, and the plain range of f there.
// A flat band has the slope 0, unless it is exact.
func (a *algebra[N]) band(f curve, t span[N], flat bool) (slope N, rest, image span[N]) {
	if f == relu && !t.straddles() {
		if t.hi.sign() <= 0 {
			return a.zero, rest, image
		}
		return a.one, rest, t
	}
	left, right := a.value(f, t.lo), a.value(f, t.hi)
	if image = left.join(right); f == square && t.straddles() {
		image.lo = a.zero
	}
	width := t.width()
	if !flat && width.sign() > 0 {
		slope = a.Shorten(sub(right.lo, left.lo, down).quo(width, down), down)
	}
	if slope.sign() == 0 || (f == root && slope.sign() < 0) || (f == reciprocal && slope.sign() > 0) {
		return a.zero, image, image
	}

	// Where f is convex the rest is highest at an end, and where concave, lowest.
	rest = left.sub(point(t.lo).times(slope)).join(right.sub(point(t.hi).times(slope)))
	switch f {
	case relu: // linear on each side of 0
		rest = rest.join(point(a.zero))
	case square: // t² − st ≥ −s²/4
		rest.lo = slope.mul(slope, up).shift(-2).neg()
	case root: // √t − st ≤ 1/4s
		rest.hi = a.one.quo(slope, up).shift(-2)
	case reciprocal: // 1/t − st ≥ 2√−s
		rest.lo = a.Sqrt(slope.neg(), down).shift(1)
	default:
		rest = a.bulges(f, slope, t, left, right, rest)
	}
	return slope, rest, image
}

// bulges widens the rest at the two ends to the rest between them, for exp,
// which is convex, or the sigmoid, which is convex up to 0 and concave from there.
func (a *algebra[N]) bulges(f curve, slope N, t span[N], left, right, ends span[N]) span[N] {
	h := hill[N]{a, f, slope, false}
	from, to := h.sample(t.lo, left), h.sample(t.hi, right)
	turn := to
	if f == sigmoid && t.straddles() {
		turn = h.sample(a.zero, point(a.one.shift(-1)))
	} else if f == sigmoid && t.lo.sign() >= 0 {
		turn = from
	}
	rest := ends.join(turn.height)
	if turn.t.less(to.t) {
		rest.hi = most(rest.hi, h.top(turn, to, rest.lo))
	}
	if h.inverted = true; from.t.less(turn.t) {
		rest.lo = least(rest.lo, h.top(from.invert(), turn.invert(), rest.hi.neg()).neg())
	}
	return rest
}

// A hill is f(t) − slope·t, or if inverted its negative, where that is concave.
type hill[N number[N]] struct {
	*algebra[N]
	f        curve
	slope    N
	inverted bool
}

// A sample encloses a hill's height and derivative at t.
type sample[N number[N]] struct {
	t            N
	height, rise span[N]
}

func (s sample[N]) invert() sample[N] { return sample[N]{s.t, s.height.neg(), s.rise.neg()} }

// sample takes an enclosure y of f(t). The derivative is y for exp, and y(1−y)
// for the sigmoid.
func (h hill[N]) sample(t N, y span[N]) sample[N] {
	derivative := y
	if h.f == sigmoid {
		derivative = span[N]{y.lo.mul(sub(h.one, y.hi, down), down), y.hi.mul(sub(h.one, y.lo, up), up)}
	}
	s := sample[N]{t, y.sub(point(t).times(h.slope)), derivative.sub(point(h.slope))}
	if h.inverted {
		return s.invert()
	}
	return s
}

// The search for a hill's top ends when its doubt is so many bits below the
// hill's height, or after hillSteps. Few leaves need the fine search.
const (
	roughHills = 8
	fineHills  = 24
	hillSteps  = 40
)

// top bounds the hill between two samples. A concave function lies below its
// tangents, so for any x between, it is below the left tangent up to x, and
// below the right one from there. The samples close in on the top.
func (h hill[N]) top(left, right sample[N], floor N) N {
	for step := 0; ; step++ {
		climb, fall := left.rise.hi, right.rise.lo.neg()
		if climb.sign() <= 0 {
			return left.height.hi
		} else if fall.sign() <= 0 {
			return right.height.hi
		}
		width, steep := sub(right.t, left.t, down), climb.add(fall, up)
		inside := func(lead N) N {
			return least(most(h.Shorten(left.t.add(lead.quo(steep, down), down), down), left.t), right.t)
		}
		x := inside(sub(right.height.hi, left.height.hi, down).add(fall.mul(width, down), down)) // the tangents cross
		bound := most(
			left.height.hi.add(climb.mul(sub(x, left.t, up), up), up),
			right.height.hi.add(fall.mul(sub(right.t, x, up), up), up))
		excess := sub(bound, most(left.height.hi, right.height.hi), down)
		if step == hillSteps || !sub(bound, floor, up).less(excess.shift(h.hillBits)) {
			return h.Shorten(bound, up)
		}
		if step%2 == 1 {
			x = inside(climb.mul(width, down)) // the derivative's secant is 0
		}
		switch next := h.sample(x, h.value(h.f, x)); {
		case next.rise.lo.sign() >= 0:
			left = next
		case next.rise.hi.sign() <= 0:
			right = next
		default: // the tangent here is all but level
			return h.Shorten(next.height.hi.add(next.rise.largest().mul(sub(right.t, left.t, up), up), up), up)
		}
	}
}
