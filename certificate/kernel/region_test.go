package kernel

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/nn/nntest"
	"proofmap/query"
)

func plainGuide() Guide {
	return Guide{Proceed: func(int) bool { return true }, Intervals: func(nn.NodeID, *curve.Curve) bool { return true }}
}

func square(inputs int) cells.Box {
	return slices.Repeat(cells.Box{{Lo: big.NewRat(-1, 1), Hi: big.NewRat(11, 10)}}, inputs)
}

// exceeds is the task whose violations have x > limit, for x in [−1, 1.1].
func exceeds(limit float64) query.Task {
	g := new(nn.Graph)
	violation := query.Compare(g, g.Apply(curve.ReLU, g.Input(1)), query.Greater, g.Const(limit))
	return query.Task{Box: square(1), Query: query.New(g, square(1), nil, query.Not(violation))}
}

func theoremOf(r *Region) Theorem {
	theorem, _ := r.Bound(plainGuide()).Theorem()
	return theorem
}

func joined(s Split, parts ...Theorem) Theorem {
	theorem, _ := s.Join(parts...)
	return theorem
}

func TestNoDriverForgesATheorem(t *testing.T) {
	var other Theorem
	if err := Prove(exceeds(2), func(r *Region) (Theorem, error) {
		other = theoremOf(r)
		return other, nil
	}); err != nil {
		t.Fatal(err)
	}
	half, neuron := big.NewRat(1, 2), nn.Element{Node: 1}
	for name, driver := range map[string]func(*Region) Theorem{
		"nothing":        func(*Region) Theorem { return Theorem{} },
		"an open region": theoremOf,
		"another task's": func(*Region) Theorem { return other },
		"no split":       func(*Region) Theorem { return joined(Split{}) },
		"a part's": func(r *Region) Theorem {
			_, parts := r.SplitInput(0, half)
			return theoremOf(parts[0])
		},
		"a missing part": func(r *Region) Theorem {
			split, parts := r.SplitInput(0, half)
			return joined(split, theoremOf(parts[0]))
		},
		"one part twice": func(r *Region) Theorem {
			split, parts := r.SplitInput(0, half)
			*parts[1] = *parts[0]
			return joined(split, theoremOf(parts[0]), theoremOf(parts[1]))
		},
		"a part in the whole's place": func(r *Region) Theorem {
			_, parts := r.SplitInput(0, half)
			*r = *parts[0]
			return theoremOf(r)
		},
		"a cut that moves": func(r *Region) Theorem {
			at := big.NewRat(0, 1)
			split, parts := r.SplitInput(0, at)
			first := theoremOf(parts[0])
			at.SetInt64(5)
			return joined(split, first, theoremOf(parts[1]))
		},
		"a changed box": func(r *Region) Theorem {
			r.Box()[0].Hi = half
			return theoremOf(r)
		},
		"the whole after a part was bounded": func(r *Region) Theorem {
			r = r.Bound(plainGuide())
			_, parts := r.SplitNeuron(neuron, 0)
			theoremOf(parts[0])
			return theoremOf(r.Refold(plainGuide()))
		},
		"a neuron that isn't there": func(r *Region) Theorem {
			split, _ := r.Bound(plainGuide()).SplitNeuron(nn.Element{Node: 1, Index: 9}, 0)
			return joined(split)
		},
		"cases of an atom": func(r *Region) Theorem {
			split, _, _ := r.SplitCase(0)
			return joined(split)
		},
	} {
		if Prove(exceeds(1), func(r *Region) (Theorem, error) { return driver(r), nil }) == nil {
			t.Errorf("%s is accepted", name)
		}
	}
}

func TestNoDriverForgesAWitness(t *testing.T) {
	task, bound := exceeds(1), func(r *Region) *Region { return r.Bound(plainGuide()) }
	var violated *Region
	if err := Confirm(task, cells.Point{big.NewRat(11, 10)}, func(r *Region) *Region {
		violated = bound(r)
		return violated
	}); err != nil {
		t.Fatal(err)
	}
	for _, driver := range []func(*Region) *Region{bound, func(r *Region) *Region { return r }, func(*Region) *Region { return violated }} {
		if Confirm(task, cells.Point{big.NewRat(1, 1)}, driver) == nil || Confirm(task, cells.Point{big.NewRat(2, 1)}, driver) == nil {
			t.Error("a point that is no witness is accepted")
		}
	}
}

// A trial follows one point down a random branch, with a guide that chooses at random.
// Every range must hold the exact value there, and no combination may be refuted.
type trial struct {
	*testing.T
	rng     *rand.Rand
	graph   *nn.Graph
	exact   [][]*big.Float
	neurons []nn.Element
	checked int
}

func (c *trial) argument(e nn.Element, curved bool) *big.Float {
	n := &c.graph.Nodes[e.Node]
	switch {
	case !curved:
		return c.exact[e.Node][e.Index]
	case n.Op == nn.Max:
		return new(big.Float).Sub(c.exact[n.Args[1]][e.Index], c.exact[n.Args[0]][e.Index])
	}
	return c.exact[n.Args[len(n.Args)-1]][e.Index]
}

func (c *trial) number() float64 {
	return []float64{0, 1, c.rng.Float64(), c.rng.Float64(), c.rng.NormFloat64(), 1e9 * c.rng.NormFloat64()}[c.rng.IntN(6)]
}

func (c *trial) slopes() (all []NeuronWeight) {
	for _, e := range c.neurons {
		if c.rng.IntN(4) == 0 {
			all = append(all, NeuronWeight{e, Weight{Value: c.number()}})
		}
	}
	return all
}

func (c *trial) guide(bits int) Guide {
	g, intervals := plainGuide(), c.rng.IntN(2) == 0
	g.Bits, g.Unfolded, g.Coarse = bits, c.rng.IntN(3) == 0, c.rng.IntN(2) == 0
	g.Intervals = func(nn.NodeID, *curve.Curve) bool { return intervals }
	g.Touch = func(p curve.Piece, slope float64) float64 { return p.Touch(slope) + c.number()*float64(c.rng.IntN(2)) }
	g.Keep = func(_ Layer, keep []bool) {
		for i := range keep {
			keep[i] = keep[i] != (c.rng.IntN(12) == 0)
		}
	}
	c.neurons, g.Frozen = nil, each(c.rng.IntN(20), func(int) bool { return c.rng.IntN(6) == 0 })
	g.Narrow = func(l Layer) {
		if c.rng.IntN(2) == 0 {
			l = l.WithSlopes(c.slopes(), c.slopes())
		}
		for i := range l.Len() {
			if c.rng.IntN(10) == 0 {
				l.Widen(i, c.rng.NormFloat64())
			}
			if l.Tighten(i, c.rng.IntN(2) == 0, []float64{math.NaN(), c.number()}[c.rng.IntN(2)]); l.Element(i).Node < 0 {
				continue
			}
			c.neurons = append(c.neurons, l.Element(i))
			// The oracle itself is good to 300 bits.
			x, t := c.argument(l.Element(i), l.Curve() != nil), l.layer.neurons[i].within
			value, _ := x.Rat(nil)
			doubt := t.add(power(-200)).mul(symmetric).mul(power(-200))
			if c.checked++; t.known() && !(arithmetic{1}).adopt(t).add(doubt).interval().Contains(value) {
				c.Fatalf("%v is %g, outside %v", l.Element(i), x, t.floats())
			}
		}
	}
	return g
}

func (c *trial) descend(r *Region, point []float64, bits int) {
	for depth := range 5 {
		if g := c.guide(bits); c.rng.IntN(3) == 0 {
			r = r.Bound(g)
		} else {
			r = r.Refold(g)
		}
		hint := Combination{Atoms: []AtomWeight{{0, Weight{Value: c.number()}}}, Slopes: c.slopes(), UpperSlopes: c.slopes()}
		for _, w := range c.slopes() {
			hint.Cuts = append(hint.Cuts, Cut{w.Neuron, Weight{Value: c.number() / 16}, Weight{Value: c.number() / 16}})
		}
		r.Refute(&Combination{Atoms: hint.Atoms, Slopes: hint.Slopes, UpperSlopes: hint.UpperSlopes})
		if r.Refute(&hint); r.closed {
			c.Fatalf("a region with a violation is closed at depth %d", depth)
		}
		input, at := c.rng.IntN(len(point)), c.rng.NormFloat64()*math.Pow(0.1, float64(depth))
		_, parts := r.SplitInput(input, new(big.Rat).SetFloat64(point[input]+at))
		if r = parts[1]; point[input]+at >= point[input] {
			r = parts[0]
		}
		if len(c.neurons) == 0 {
			continue
		}
		e := c.neurons[c.rng.IntN(len(c.neurons))]
		if _, parts = r.SplitNeuron(e, 0); parts != nil && c.graph.Nodes[e.Node].Splits() && r.system.layers[slices.IndexFunc(r.system.layers, named(e.Node))].kind == curved {
			r = parts[max(c.argument(e, true).Sign(), 0)]
		}
	}
}

func TestRegionsHoldAnExactEvaluation(t *testing.T) {
	checked := 0
	for seed := range uint64(400) {
		rng := rand.New(rand.NewPCG(seed, 5))
		o := nntest.Options{Inputs: 1 + rng.IntN(3), Outputs: 1, Width: 2 + rng.IntN(5), Depth: 1 + rng.IntN(3), Smooth: seed%2 == 0}
		o.Magnitudes = []float64{0, 0, 3, 12}[rng.IntN(4)]
		g, y := nntest.Graph(rng, o)
		if seed%5 == 0 {
			y = g.Sum(nntest.Dot(rng, g, y-1, y-1), nn.Whole(g.Size(y-1)))
		}
		if seed%7 == 0 { // huge, tiny and subnormal weights
			for _, n := range g.Nodes {
				if m, ok := n.Matrix.(*nn.Dense); ok && !o.Smooth {
					m.W[rng.IntN(len(m.W))] *= []float64{1e100, 1e-100, 1e-310}[rng.IntN(3)]
				}
			}
		}
		point := each(o.Inputs, func(int) float64 { return []float64{-1, 2*rng.Float64() - 1}[min(rng.IntN(4), 1)] })
		c := trial{T: t, rng: rng, graph: g, exact: nntest.Exact(g, point)}
		// The point violates the claim by the least that the oracle can tell.
		value, _ := new(big.Float).SetPrec(200).SetMode(big.ToNegativeInf).Set(c.exact[y][0]).Rat(nil)
		violation := query.Compare(g, y, query.GreaterEqual, g.Rational(arithmetic{1}.Rational(value).sub(power(-250)).interval().Lo))
		q := query.New(g, square(o.Inputs), nil, query.Not(violation))
		c.exact = nntest.Exact(g, point)
		bits := 0
		if seed%16 < 2 && o.Depth < 3 && o.Magnitudes == 0 && seed%7 != 0 {
			bits = 64
		}
		t.Log("seed", seed)
		c.descend(whole(q, square(o.Inputs)), point, bits)
		checked += c.checked
	}
	if checked < 10_000 {
		t.Errorf("only %d ranges were checked", checked)
	}
}

// Copies of one reciprocal would each have a residual of their own, and not cancel.
func TestRepeatedDivisorsShareAReciprocal(t *testing.T) {
	g := new(nn.Graph)
	x := g.Input(6)
	shares := g.ShiftedSoftmax(x, nn.Groups{{0, 1, 2}, {3, 4, 5}})
	total := nn.Element{Node: g.Sum(shares, nn.Whole(6))}
	guide, reciprocals := plainGuide(), 0
	guide.Narrow = func(l Layer) {
		if l.Curve() == curve.Reciprocal {
			reciprocals += l.Len()
		}
	}
	whole(query.New(g, square(6), nil, &query.Formula{Value: total, Relation: query.Greater}), square(6)).Bound(guide)
	if reciprocals != 2 {
		t.Errorf("two groups have %d reciprocals", reciprocals)
	}
}
