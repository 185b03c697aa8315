package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBatchVersionsAgree(t *testing.T) {
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	for seed := range uint64(500) {
		var results [][]float64
		eachSet(func(string) { results = append(results, runBatch(rand.New(rand.NewPCG(seed, 2)))) })
		for i, result := range results {
			if !slices.EqualFunc(result, results[len(results)-1], same) {
				t.Fatalf("seed %d: %s differs from the Go twin", seed, sets[i].name)
			}
		}
	}
}

// runBatch returns destinations with a spare row, so that a stray write shows.
func runBatch(rng *rand.Rand) (all []float64) {
	rows, lanes := 1+rng.IntN(9), 1+rng.IntN(26)
	n := rows * lanes
	vector := func() []float64 { return smallIntegers(rng, 1, n).Data }
	x, y, odd, highs := vector(), vector(), vector(), vector()
	odd[rng.IntN(n)], odd[rng.IntN(n)] = math.NaN(), math.Inf(1)
	index, other := make([]int32, rows), make([]int32, rows)
	for i := range index {
		index[i], other[i] = rng.Int32N(int32(rows)), rng.Int32N(int32(rows))
	}
	for _, run := range []func([]float64){
		func(dst []float64) { Max(dst, x, odd) },
		func(dst []float64) { Max(dst, odd, x) },
		func(dst []float64) { MulNonzero(dst, x, odd) },
		func(dst []float64) { Gate(dst, odd, x, y, true) },
		func(dst []float64) { Gate(dst, x, odd, y, true) },
		func(dst []float64) { Gate(dst, x, odd, y, false) },
		func(dst []float64) { Spread(dst, x[:rows], lanes) },
		func(dst []float64) { GatherRows(dst, x, index, lanes) },
		func(dst []float64) { ScatterRows(dst, x, index, lanes) },
		func(dst []float64) { PickMax(dst, odd, index, other, lanes) },
		func(dst []float64) { RouteMax(dst, x, odd, index, other, lanes) },
		func(dst []float64) { Summarise(dst[:lanes], y[:lanes], highs[:lanes], x) },
	} {
		dst := smallIntegers(rng, 1, n+lanes).Data
		run(dst[:n])
		all = append(all, dst...)
	}
	return slices.Concat(all, y, highs)
}

func TestRowsOutsideTheMatrixAreRefused(t *testing.T) {
	eachSet(func(name string) {
		for _, row := range []int32{-1, 2} {
			func() {
				defer func() {
					if recover() == nil {
						t.Errorf("%s gathered row %d of 2", name, row)
					}
				}()
				GatherRows(make([]float64, 8), make([]float64, 16), []int32{row}, 8)
			}()
		}
	})
}
