package coverage

import (
	"image/color"

	"proofmap/internal/figure"
)

// Colours that stay apart for colour-blind readers, one for each kind of metric.
var colours = [len(Kinds)]color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff}, {0x56, 0xb4, 0xe9, 0xff},
}

const (
	plotHeight, plotMargin = 150.0, 26.0
	groupWidth             = 56.0  // of a layer's bars
	maxBarsWidth           = 1600. // a deep network's bars get thinner
	curveWidth             = 400.0
)

// newPlot draws the frame of a chart of percentages, with a legend above it.
func newPlot(width float64, bottom figure.Axis, legend ...string) (*figure.Figure, figure.Rect) {
	left := figure.Axis{Label: "coverage (%)", Ticks: figure.Ticks(0, 100, 6)}
	chart := figure.Rect{X: left.SideMargin(), Y: plotMargin, W: width, H: plotHeight}
	f := &figure.Figure{Height: plotMargin + plotHeight + figure.BottomMargin}
	x := chart.X
	for i, name := range legend {
		f.Fill(figure.Rect{X: x, Y: 9, W: 9, H: 9}, colours[i])
		f.Text(figure.Point{X: x + 13, Y: 17}, name, figure.Style{Size: figure.TickSize})
		x += 26 + figure.TextWidth(name, figure.TickSize)
	}
	f.Width = max(x, chart.X+chart.W+plotMargin/2)
	f.Left(chart, left)
	f.Bottom(chart, bottom)
	f.Frame(chart)
	return f, chart
}

// PlotLayers draws each tracker's coverage of each layer, and of the network.
func PlotLayers(n *Network, trackers []*Tracker) *figure.Figure {
	groups := len(n.Layers) + 1
	width := min(groupWidth, maxBarsWidth/float64(groups))
	bottom := figure.Axis{Label: "layer"}
	for i := range groups {
		name := "all"
		if i < len(n.Layers) {
			name = figure.Fit(n.Layers[i].Name, figure.TickSize, groupWidth-8)
		}
		bottom.Ticks = append(bottom.Ticks, figure.Tick{At: (float64(i) + 0.5) / float64(groups), Label: name})
	}
	var legend []string
	for _, t := range trackers {
		legend = append(legend, t.Metric.Title())
	}
	f, chart := newPlot(width*float64(groups), bottom, legend...)
	bar := width / float64(len(trackers)+2)
	for k, t := range trackers {
		for i := range groups {
			share := t.Total()
			if i < len(n.Layers) {
				share = t.Layer(i)
			}
			if height := chart.H * share.Fraction(); height > 0 {
				f.Fill(figure.Rect{X: chart.X + float64(i)*width + float64(k+1)*bar, Y: chart.Y + chart.H - height, W: bar, H: height}, colours[k])
			}
		}
	}
	return f
}

// Plot draws how coverage rose, for the suite and for random seeds.
func (s *Suite) Plot(m Metric) *figure.Figure {
	longest := float64(max(len(s.Curve), len(s.Random), 1))
	f, chart := newPlot(curveWidth, figure.Axis{Label: "images", Ticks: figure.Ticks(0, longest, min(6, int(longest)))}, m.Title()+", grown", "random seeds")
	for k, curve := range [][]Share{s.Curve, s.Random} {
		points := []figure.Point{{X: chart.X, Y: chart.Y + chart.H}}
		for i, share := range curve {
			points = append(points, figure.Point{X: chart.X + chart.W*float64(i+1)/longest, Y: chart.Y + chart.H*(1-share.Fraction())})
		}
		f.Line(1.5, colours[k], points...)
	}
	return f
}
