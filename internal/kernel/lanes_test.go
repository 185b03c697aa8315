package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// runLanes runs every kernel on numbers for which only the division rounds.
func runLanes(rng *rand.Rand) (results []Lanes) {
	const rows, head, width = 7, 5, 20
	small := func() float32 { return float32(rng.IntN(9)-4) / 2 }
	floats := func(n int) (xs []float64) {
		for range n {
			xs = append(xs, float64(small()))
		}
		return xs
	}
	fill := func(lists ...*[Boxes]float32) {
		for _, list := range lists {
			for i := range list {
				list[i] = small()
			}
		}
	}
	var r LaneRows
	r.Reset(head)
	bands, coefficients := make([]Bands, rows), make([]Lanes, width+rows)
	for i := range bands {
		r.AddHead(floats(head))
		b := &bands[i]
		fill(&b.Slope, &b.Shift, &b.Radius, &b.Low, &b.High, &b.Centre, (*[Boxes]float32)(coefficients[width+i][:]), (*[Boxes]float32)(coefficients[width+i][Boxes:]))
	}
	r.AddBlock([]int32{6, 9, 10, 15}, [][]float64{floats(4), floats(4), floats(4)})
	r.AddBlock(nil, [][]float64{nil})
	r.AddBlock([]int32{9}, [][]float64{floats(1)})
	AddTail(coefficients, []int32{7, 9}, floats(2))

	var total Lanes
	picks, factors, leans := []int32{6, 0, 3, 2, 5}, make([]Lanes, 5), []float32{small(), small(), small(), small(), small()}
	if rng.IntN(2) == 0 {
		leans = nil
	}
	Relax(&total, factors, coefficients[width:], bands, picks, leans)
	r.AddHeads(coefficients, picks, factors)
	r.AddBlocks(coefficients, []int32{2, 1, 0}, factors)

	radii, caps, budgets := make([][Boxes]float32, 3), make([]Caps, 3), make([]Lanes, 6)
	for i := range caps {
		for box := range Boxes {
			radii[i][box], caps[i].First[box], caps[i].Second[box] = 2+small(), 2+small(), 2+small()
		}
		caps[i].Budget = int32(2*i + rng.IntN(2))
	}
	Budgets(budgets, coefficients, radii)
	Recover(&total, &coefficients[4], budgets, caps, make([]Lanes, 6))
	return append(append(append(coefficients, factors...), budgets...), total)
}

func TestLaneVersionsAgree(t *testing.T) {
	for seed := range uint64(100) {
		var results [][]Lanes
		eachSet(func(string) { results = append(results, runLanes(rand.New(rand.NewPCG(seed, 3)))) })
		for i, result := range results {
			for k, twin := range results[len(results)-1] {
				for lane, x := range twin {
					if !(math.Abs(float64(result[k][lane]-x)) < 0x1p-12) {
						t.Fatalf("seed %d: %s has %g for number %d, and the Go twin %g", seed, sets[i].name, result[k][lane], k, x)
					}
				}
			}
		}
	}
}
