package smt

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"proofmap/cells"
	"proofmap/encoder"
	"proofmap/nn/curve"
	"proofmap/nn/nntest"
	"proofmap/query"
	"proofmap/smtlib"
)

// An enclosure holds the exact range that a fused script leaves each of its names.
type enclosure map[string]cells.Interval

func (e enclosure) of(t smtlib.Term) cells.Interval {
	if v, named := e[t.Text]; named {
		return v
	} else if x, err := t.Rational(); err == nil {
		return cells.Exactly(x)
	}
	v := e.of(t.Args()[0])
	for _, arg := range t.Args()[1:] {
		v = map[string]func(cells.Interval) cells.Interval{"+": v.Plus, "*": v.Times, "max": v.Max}[t.Head()](e.of(arg))
	}
	if t.Head() == "-" {
		return v.Neg()
	}
	return v
}

// admits reports whether a formula may hold. The first statements of a name give its range.
func (e enclosure) admits(t smtlib.Term) bool {
	args := t.Args()
	unknown := func(t smtlib.Term) bool {
		_, err := t.Rational()
		return t.Kind == smtlib.Atom && err != nil && e[t.Text].Hi == nil
	}
	switch head := t.Head(); {
	case head == "or":
		return slices.ContainsFunc(args, e.admits)
	case head == "and":
		return !slices.ContainsFunc(args, func(arg smtlib.Term) bool { return !e.admits(arg) })
	case head == "=":
		e[args[0].Text] = e.of(args[1])
	case head == ">=":
		return e.of(args[0]).Hi.Cmp(e.of(args[1]).Lo) >= 0
	case unknown(args[1]):
		e[args[1].Text] = cells.Interval{Lo: e.of(args[0]).Lo}
	case unknown(args[0]):
		e[args[0].Text] = cells.Interval{Lo: e[args[0].Text].Lo, Hi: e.of(args[1]).Hi}
	default:
		return e.of(args[0]).Lo.Cmp(e.of(args[1]).Hi) <= 0
	}
	return true
}

// At a point, a script must admit the true values to within a float. On a narrow box it must
// rule out values that are off, or it would admit anything.
func TestFoldedScriptsHoldTheTrueValues(t *testing.T) {
	folded, withReLUs := 0, 0
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 7))
		g, out := nntest.Graph(rng, nntest.Options{Inputs: 3, Outputs: 2, Width: 4, Depth: 4, Smooth: seed%2 == 0})
		if seed%5 == 0 { // wide enough to be pruned, with ReLUs on both sides
			wide := g.Apply(curve.Sigmoid, nntest.Dense(rng, g, g.Apply(curve.ReLU, out), 40, 2))
			out = g.Apply(curve.ReLU, nntest.Dense(rng, g, wide, 2, 0))
		}
		var box cells.Box
		var point cells.Point
		narrow := seed%3 == 0
		for range g.Inputs {
			lo, width := rng.Float64()*2-1, rng.Float64()*float64(rng.IntN(3))
			if narrow {
				width *= 0x1p-24
			}
			box = append(box, cells.Range{Lo: lo, Hi: lo + width}.Interval())
			point = append(point, new(big.Rat).SetFloat64(lo+width*float64(rng.IntN(3))/2))
		}
		truth := nntest.Exact(g, point.Floats())[out]
		admitted := func(shift float64) (admitted, found bool) {
			var lows, highs []float64
			for _, y := range truth {
				near, _ := y.Float64()
				near += shift * (1 + math.Abs(near))
				lows, highs = append(lows, cells.Outward(near, near).Lo), append(highs, cells.Outward(near, near).Hi)
			}
			between := query.All(query.Compare(g, out, query.GreaterEqual, g.Const(lows...)), query.Compare(g, out, query.LessEqual, g.Const(highs...)))
			task := query.Task{Box: box, Query: query.New(g, box, nil, query.Not(between))}
			facts := Format{encoder.DReal, Assisted}.factsOf(t.Context(), task)
			if facts.Folded == nil {
				return false, false
			}
			folded, withReLUs = folded+1, withReLUs+min(len(facts.Folded.ReLUs), 1)
			var script bytes.Buffer
			if err := encoder.Ask(t.Context(), smtlib.NewPrinter(&script), within(task, point.Box()), encoder.DReal, facts); err != nil {
				t.Fatal(err)
			}
			commands, _ := smtlib.Parse(script.String())
			e := enclosure{}
			return !slices.ContainsFunc(commands, func(c smtlib.Term) bool { return c.Head() == "assert" && !e.admits(c.Args()[0]) }), true
		}
		if yes, found := admitted(0); found && !yes {
			t.Errorf("seed %d: the true values are ruled out", seed)
		} else if found && narrow {
			if yes, _ := admitted(0x1p-10); yes {
				t.Errorf("seed %d: false values are admitted", seed)
			}
		}
	}
	if folded < 200 || withReLUs < 50 {
		t.Errorf("only %d scripts are folded, and %d have a ReLU", folded, withReLUs)
	}
}

func TestOnlyWhatRowsCanSayIsFolded(t *testing.T) {
	for claim, want := range map[string]bool{
		"relu(x) + tanh(x*y) < 2": true, "0*(1/x) < 1": false, "floor(3*x) < 5": false, "exp(1000*x) > -1": false,
	} {
		task := taskOf(t, "prove: "+claim)
		if got := (Format{encoder.DReal, Assisted}).factsOf(t.Context(), task).Folded != nil; got != want {
			t.Errorf("%s: folded is %v", claim, got)
		}
	}
}
