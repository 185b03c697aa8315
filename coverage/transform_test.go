package coverage

import (
	"math"
	"slices"
	"testing"

	"proofmap/data"
)

func TestFilterMovesEachChannelAndRepeatsTheEdge(t *testing.T) {
	layout := data.Layout{Channels: 3, Height: 2, Width: 2, ChannelsLast: true}
	got := make([]float64, layout.Size())
	filter(got, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, layout, []tap{{-1, 0, 1}})
	if want := []float64{1, 2, 3, 1, 2, 3, 7, 8, 9, 7, 8, 9}; !slices.Equal(got, want) {
		t.Errorf("moved right: got %v, want %v", got, want)
	}
}

func TestBlurKeepsTheLight(t *testing.T) {
	got := make([]float64, 5)
	filter(got, []float64{0, 0, 1, 0, 0}, data.Layout{Channels: 1, Height: 5, Width: 1}, gaussian(1, 0, 1))
	if sum := got[0] + got[1] + got[2] + got[3] + got[4]; math.Abs(sum-1) > 1e-12 || math.Abs(got[1]/got[2]-math.Exp(-0.5)) > 1e-12 {
		t.Errorf("a blurred point is %v", got)
	}
}
