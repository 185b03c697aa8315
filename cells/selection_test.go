package cells

import (
	"math/big"
	"slices"
	"testing"
)

func TestSelectionSortsAndJoinsItsRanges(t *testing.T) {
	var s Selection
	for _, text := range []string{"7, 2-4", "3-5,0"} {
		if err := s.Set(text); err != nil {
			t.Fatal(err)
		}
	}
	ids, err := s.Of(8)
	if got := slices.Collect(ids); err != nil || !slices.Equal(got, []ID{0, 2, 3, 4, 5, 7}) || s.String() != "0,2-5,7" {
		t.Errorf("got %v (%s), %v", got, &s, err)
	}
	if _, err := s.Of(7); err == nil {
		t.Error("cell 7 of 7 was accepted")
	}
	for _, text := range []string{"", "1,", "-1", "3-2", "1-2-3", "x", "99999999999999999999"} {
		if new(Selection).Set(text) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzSelection(f *testing.F) {
	f.Add("0,7,20-39")
	f.Fuzz(func(t *testing.T, text string) {
		var first, second Selection
		if first.Set(text) == nil && (second.Set(first.String()) != nil || second.String() != first.String()) {
			t.Errorf("%q reads as %s, and then as %s", text, &first, &second)
		}
	})
}

func TestShardsPartitionTheCells(t *testing.T) {
	for id := range All(20) {
		holders := 0
		for k := 1; k <= 3; k++ {
			if (Shard{k, 3}).Has(id) {
				holders++
			}
		}
		if holders != 1 || !(Shard{}).Has(id) {
			t.Errorf("cell %d is in %d shards", id, holders)
		}
	}
	for _, text := range []string{"0/3", "4/3", "1", "1/0", "a/b"} {
		if new(Shard).Set(text) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestSubCells(t *testing.T) {
	unit := Interval{big.NewRat(0, 1), big.NewRat(1, 1)}
	grid, err := NewGrid([]Axis{{Range: unit, Cells: 2}, {Range: unit, Cells: 1}, {Range: unit, Cells: 3}})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, v := range grid.SubBox(0, "101") {
		got = append(got, FormatNumber(v.Lo), FormatNumber(v.Hi))
	}
	if want := []string{"0.375", "0.5", "0", "1", "0", "1/6"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if err := grid.Covers([]Path{"0", "100", "101", "11"}); err != nil {
		t.Error(err)
	}
	for _, paths := range [][]Path{nil, {"0"}, {"1", "0"}, {"0", "11"}, {"0", "0", "1"}, {"", "1"}, {"0", "2"}, {"0", "1x1"}} {
		if grid.Covers(paths) == nil {
			t.Errorf("%q was taken to cover a cell", paths)
		}
	}
}
