package figure

import (
	"image"
	"image/color"
	"math"
	"strconv"
	"strings"
)

// Sizes of text, and of an axis's parts.
const (
	TitleSize = 13
	LabelSize = 11
	TickSize  = 10

	tickLength = 3.5
	ruleWidth  = 0.5
	overhang   = 15 // of a bottom label, past the chart's side

	// BottomMargin is the room that a bottom axis takes.
	BottomMargin = 38
)

// A Tick is a labelled place, from 0 at the start of its axis to 1 at the end.
type Tick struct {
	At    float64
	Label string
}

// An Axis is a side of a chart.
type Axis struct {
	Label string
	Ticks []Tick
}

// Ticks returns round numbers of [lo, hi], at most about count of them.
func Ticks(lo, hi float64, count int) []Tick {
	rough := (hi - lo) / float64(max(count, 2))
	largest := max(math.Abs(lo), math.Abs(hi))
	if !(rough > largest*1e-14 && rough > 1e-300) || math.IsInf(rough, 0) {
		return []Tick{{0.5, Number(lo/2 + hi/2)}}
	}
	exponent := int(math.Floor(math.Log10(rough)))
	step := math.Pow10(exponent)
	switch ratio := rough / step; {
	case ratio > 5:
		step, exponent = step*10, exponent+1
	case ratio > 2:
		step *= 5
	case ratio > 1:
		step *= 2
	}
	var ticks []Tick
	for i := int64(math.Ceil(lo/step - 1e-9)); float64(i) <= hi/step+1e-9; i++ {
		x := float64(i) * step
		label := strconv.FormatFloat(x, 'f', max(0, -exponent), 64)
		if largest >= 1e7 || largest < 1e-4 {
			label = strconv.FormatFloat(x, 'g', int(math.Floor(math.Log10(largest)))-exponent+1, 64)
		}
		ticks = append(ticks, Tick{(x - lo) / (hi - lo), withMinus(label)})
	}
	return ticks
}

// Number writes x for a label.
func Number(x float64) string { return withMinus(strconv.FormatFloat(x, 'g', 6, 64)) }

func withMinus(number string) string { return strings.ReplaceAll(number, "-", "−") }

// SideMargin returns the room that the axis takes at the left or right of a chart.
func (a Axis) SideMargin() float64 {
	widest := 0.0
	for _, tick := range a.Ticks {
		widest = max(widest, TextWidth(tick.Label, TickSize))
	}
	return math.Ceil(widest) + 2*tickLength + 2*LabelSize
}

// Frame outlines a rectangle.
func (f *Figure) Frame(r Rect) {
	const w = ruleWidth
	f.Fill(Rect{r.X - w, r.Y - w, r.W + 2*w, w}, Ink)
	f.Fill(Rect{r.X - w, r.Y + r.H, r.W + 2*w, w}, Ink)
	f.Fill(Rect{r.X - w, r.Y, w, r.H}, Ink)
	f.Fill(Rect{r.X + r.W, r.Y, w, r.H}, Ink)
}

// Bottom draws an axis below a chart, leaving out labels that would collide.
func (f *Figure) Bottom(chart Rect, axis Axis) {
	base, free := chart.Y+chart.H, math.Inf(-1)
	for _, tick := range axis.Ticks {
		x, half := chart.X+tick.At*chart.W, TextWidth(tick.Label, TickSize)/2
		f.Fill(Rect{x - ruleWidth/2, base, ruleWidth, tickLength}, Ink)
		// A long label moves inward, since a figure leaves little room beside a chart.
		if x = min(max(x, chart.X+half-overhang), chart.X+chart.W-half+overhang); x-half >= free {
			f.Text(Point{x, base + tickLength + TickSize + 1}, tick.Label, Style{Size: TickSize, Align: Middle})
			free = x + half + 4
		}
	}
	f.Text(Point{chart.X + chart.W/2, base + BottomMargin - 7}, Fit(axis.Label, LabelSize, chart.W), Style{Size: LabelSize, Align: Middle})
}

// Left draws an axis that rises beside a chart.
func (f *Figure) Left(chart Rect, axis Axis) {
	f.side(chart, axis, chart.X-tickLength, chart.X-2*tickLength, chart.X-axis.SideMargin()+1.3*LabelSize, End)
}

func (f *Figure) side(chart Rect, axis Axis, tickX, numberX, labelX float64, align Align) {
	for _, tick := range axis.Ticks {
		y := chart.Y + (1-tick.At)*chart.H
		f.Fill(Rect{tickX, y - ruleWidth/2, tickLength, ruleWidth}, Ink)
		f.Text(Point{numberX, y + 0.35*TickSize}, tick.Label, Style{Size: TickSize, Align: align})
	}
	f.Text(Point{labelX, chart.Y + chart.H/2}, Fit(axis.Label, LabelSize, chart.H+BottomMargin), Style{Size: LabelSize, Align: Middle, Upward: true})
}

// ColourBar draws a rising scale of colours, with its axis on the right.
func (f *Figure) ColourBar(bar Rect, colours color.Palette, axis Axis) {
	scale := image.NewPaletted(image.Rect(0, 0, 1, len(colours)), colours)
	for i := range scale.Pix {
		scale.Pix[i] = uint8(len(colours) - 1 - i)
	}
	f.Raster(bar, scale)
	f.Frame(bar)
	right := bar.X + bar.W
	f.side(bar, axis, right, right+2*tickLength, right+axis.SideMargin()-0.6*LabelSize, Start)
}

// Ramp returns count colours from dark blue through green to yellow. They grow
// lighter throughout, so they survive printing in grey.
func Ramp(count int) color.Palette {
	stops := [...]color.RGBA{{0x3b, 0x1f, 0x63, 0xff}, {0x39, 0x56, 0x8f, 0xff}, {0x22, 0x8f, 0x8d, 0xff}, {0x63, 0xc4, 0x62, 0xff}, {0xf8, 0xe6, 0x3a, 0xff}}
	colours := make(color.Palette, count)
	for i := range colours {
		at := float64(i) / float64(count-1) * float64(len(stops)-1)
		stop := min(int(at), len(stops)-2)
		channel := func(a, b uint8) uint8 { return uint8(float64(a) + (at-float64(stop))*(float64(b)-float64(a))) }
		from, to := stops[stop], stops[stop+1]
		colours[i] = color.RGBA{channel(from.R, to.R), channel(from.G, to.G), channel(from.B, to.B), 0xff}
	}
	return colours
}
