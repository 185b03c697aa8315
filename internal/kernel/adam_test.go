package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAdamFollowsItsFormula(t *testing.T) {
	eachSet(func(name string) {
		rng := rand.New(rand.NewPCG(1, 1))
		for n := range 20 {
			var before, after [4][20]float64
			for i := range 4 * 20 {
				before[i/20][i%20] = rng.Float64()
			}
			after = before
			Adam(after[0][:n], after[1][:n], after[2][:n], after[3][:n], 0.9, 0.99, 0.1, 0.5)
			for i := range 20 {
				want := [4]float64{before[0][i], before[1][i], before[2][i], before[3][i]}
				if w, g := want[0], want[1]; i < n {
					mean, square := 0.9*want[2]+g, 0.99*want[3]+g*g
					want = [4]float64{w - 0.1*mean/(math.Sqrt(square)+0.5), 0, mean, square}
				}
				for array := range want {
					if math.Abs(after[array][i]-want[array]) > 1e-14 {
						t.Fatalf("%s, %d weights: array %d has %v at %d, want %v", name, n, array, after[array][i], i, want[array])
					}
				}
			}
		}
	})
}
