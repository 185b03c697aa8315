package cells

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestEncloseIsTight(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		x := big.NewRat(rng.Int64()>>rng.IntN(63)*int64(1-2*rng.IntN(2)), 1+rng.Int64()>>(1+rng.IntN(62)))
		lo, hi := Enclose(x)
		enclosure := Interval{new(big.Rat).SetFloat64(lo), new(big.Rat).SetFloat64(hi)}
		if _, exact := x.Float64(); !enclosure.Contains(x) || exact != (lo == hi) || math.Nextafter(lo, hi) != hi {
			t.Fatalf("Enclose(%v) = %v, %v", x, lo, hi)
		}
	}
}

func TestCellsTileTheGrid(t *testing.T) {
	unit := Interval{big.NewRat(0, 1), big.NewRat(1, 1)}
	g, err := NewGrid([]Axis{{Name: "a", Range: unit, Cells: 3}, {Name: "b", Range: unit, Cells: 7}})
	if err != nil {
		t.Fatal(err)
	}
	for id := range ID(g.Len()) {
		a, b := int64(id/7), int64(id%7)
		box := g.Box(id)
		if box[0].Lo.Cmp(big.NewRat(a, 3)) != 0 || box[1].Hi.Cmp(big.NewRat(b+1, 7)) != 0 || g.At(g.Position(id)) != id {
			t.Errorf("cell %d is %v", id, box)
		}
	}
	if _, err := NewGrid([]Axis{{Range: unit, Cells: 2}, {Range: unit, Cells: math.MaxInt}}); err == nil {
		t.Error("a grid past the limit was accepted")
	}
}

func FuzzParseNumber(f *testing.F) {
	for _, seed := range []string{"-0.37", "1e-1", "+.5", "5.", "007", "-1/3", "1/0", "010/3", "1e99999", "0x10", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		x, err := ParseNumber(text)
		if err != nil {
			return
		}
		if written := FormatNumber(x); len(written) <= maxNumberLength {
			if again, err := ParseNumber(written); err != nil || again.Cmp(x) != 0 {
				t.Errorf("%q was written as %q: %v", text, written, err)
			}
		}
	})
}
