package report

import (
	"image"
	"image/color"
	"math"
	"strings"

	"proofmap/cells"
	"proofmap/internal/figure"
)

// Sizes in points.
const (
	margin      = 12
	gap         = 32 // between panels
	lineHeight  = 16
	barWidth    = 12
	minRuled    = 5 // the smallest cell that is outlined
	minMarked   = 7 // and that carries its mark
	maxPanels   = 25
	rampColours = 48
)

var (
	faintInk  = color.RGBA{0x66, 0x66, 0x66, 0xff}
	blank     = color.RGBA{0xf4, 0xf4, 0xf4, 0xff}
	unbounded = color.RGBA{0xd6, 0x2f, 0x2f, 0xff} // in no part of the ramp
)

// A mark tells a colour apart without colour. It is strokes in a square from -1 to 1.
type mark [][]figure.Point

var (
	cross = mark{{{X: -1, Y: -1}, {X: 1, Y: 1}}, {{X: -1, Y: 1}, {X: 1, Y: -1}}}
	ring  = mark{{{X: -1}, {Y: -1}, {X: 1}, {Y: 1}, {X: -1}}}
	dash  = mark{{{X: -1}, {X: 1}}}
	tick  = mark{{{X: -1, Y: 0.1}, {X: -0.3, Y: 0.8}, {X: 1, Y: -0.8}}}
	plus  = mark{{{X: -1}, {X: 1}}, {{Y: -1}, {Y: 1}}}
)

func (m mark) draw(f *figure.Figure, in figure.Rect) {
	radius := min(0.2*min(in.W, in.H), 6)
	for _, stroke := range m {
		points := make([]figure.Point, len(stroke))
		for i, p := range stroke {
			points[i] = figure.Point{X: in.X + in.W/2 + p.X*radius, Y: in.Y + in.H/2 + p.Y*radius}
		}
		f.Line(1, figure.Paper, points...)
	}
}

// A class is an entry of a legend. One without a label is left out of it.
type class struct {
	label  string
	colour color.RGBA
	mark   mark
}

// A chart is a layer with all that explains it. The layer's values index
// classes or, if there are none, run from 0 to 1 along the scale.
type chart struct {
	layer
	title, subtitle string
	classes         []class
	scale           figure.Axis

	columns       int
	width, height float64 // of a panel
}

func newChart(grid *cells.Grid, halvings int, title, subtitle string) *chart {
	v := newView(grid, halvings, maxPanels)
	c := &chart{title: title, subtitle: subtitle, columns: v.panelCount()}
	if c.columns > 3 {
		c.columns = int(math.Ceil(math.Sqrt(float64(c.columns))))
	}
	size := [...][2]float64{{400, 320}, {240, 220}, {200, 180}, {160, 140}}[min(c.columns, 4)-1]
	if c.width, c.height = size[0], size[1]; v.y.Axis == nil {
		c.height = 100
	}
	v.fit(int(c.width*figure.PixelsPerPoint), int(c.height*figure.PixelsPerPoint))
	if names := v.merged(); names != nil {
		c.subtitle = strings.TrimPrefix(c.subtitle+"; the worst shows where cells of "+strings.Join(names, ", ")+" merge", "; ")
	}
	c.layer = v.newLayer()
	return c
}

func (c *chart) draw() *figure.Figure {
	xAxis, yAxis := c.x.axis(int(c.width/40)), c.y.axis(int(c.height/30))
	count, heading := c.panelCount(), 0.0
	if count > 1 {
		heading = lineHeight
	}
	rows := (count + c.columns - 1) / c.columns
	area := figure.Rect{
		X: margin/2 + yAxis.SideMargin(), Y: margin + lineHeight + 8,
		W: float64(c.columns)*(c.width+gap) - gap, H: float64(rows)*(heading+c.height+margin) - margin,
	}
	f := &figure.Figure{Width: area.X + area.W + 2*margin}
	f.Text(figure.Point{X: area.X, Y: margin + figure.TitleSize}, figure.Fit(c.title, figure.TitleSize, area.W), figure.Style{Size: figure.TitleSize})
	if c.subtitle != "" {
		f.Text(figure.Point{X: area.X, Y: area.Y + 4}, figure.Fit(c.subtitle, figure.TickSize, area.W), figure.Style{Size: figure.TickSize, Colour: faintInk})
		area.Y += lineHeight - 2
	}
	for i := range count {
		panel := figure.Rect{
			X: area.X + float64(i%c.columns)*(c.width+gap), Y: area.Y + heading + float64(i/c.columns)*(heading+c.height+margin),
			W: c.width, H: c.height,
		}
		c.drawPanel(f, panel, c.panel(i))
		if count > 1 {
			title := figure.Fit(c.panelTitle(i), figure.TickSize, panel.W+gap-4)
			f.Text(figure.Point{X: panel.X + panel.W/2, Y: panel.Y - 5}, title, figure.Style{Size: figure.TickSize, Align: figure.Middle})
		}
		if i%c.columns == 0 {
			f.Left(panel, yAxis)
		}
		if i+c.columns >= count {
			f.Bottom(panel, xAxis)
		}
	}
	f.Height = area.Y + area.H + figure.BottomMargin + margin/2
	if c.classes != nil {
		c.drawLegend(f, area.X)
		return f
	}
	f.ColourBar(figure.Rect{X: f.Width - 6, Y: area.Y + heading, W: barWidth, H: area.H - heading}, figure.Ramp(rampColours), c.scale)
	f.Width += barWidth + c.scale.SideMargin()
	return f
}

func (c *chart) drawPanel(f *figure.Figure, panel figure.Rect, values []float64) {
	var palette color.Palette
	for _, class := range c.classes {
		palette = append(palette, class.colour)
	}
	if c.classes == nil {
		palette = figure.Ramp(rampColours)
	}
	raster := image.NewPaletted(image.Rect(0, 0, c.x.bins, c.y.bins), append(palette, blank, unbounded))
	for i, value := range values {
		switch {
		case math.IsNaN(value):
			raster.Pix[i] = uint8(len(palette))
		case math.IsInf(value, 0):
			raster.Pix[i] = uint8(len(palette) + 1)
		case c.classes == nil:
			raster.Pix[i] = uint8(min(max(value*rampColours, 0), rampColours-1))
		default:
			raster.Pix[i] = uint8(value)
		}
	}
	f.Raster(panel, raster)

	columns, rows := c.x.Cells, 1
	if c.y.Axis != nil {
		rows = c.y.Cells
	}
	if w, h := panel.W/float64(columns), panel.H/float64(rows); min(w, h) >= minRuled {
		for i := 1; i < columns; i++ {
			f.Fill(figure.Rect{X: panel.X + float64(i)*w - 0.25, Y: panel.Y, W: 0.5, H: panel.H}, figure.Paper)
		}
		for i := 1; i < rows; i++ {
			f.Fill(figure.Rect{X: panel.X, Y: panel.Y + float64(i)*h - 0.25, W: panel.W, H: 0.5}, figure.Paper)
		}
	}
	if w, h := panel.W/float64(c.x.bins), panel.H/float64(c.y.bins); min(w, h) >= minMarked {
		for i, class := range raster.Pix {
			if int(class) < len(c.classes) {
				c.classes[class].mark.draw(f, figure.Rect{X: panel.X + float64(i%c.x.bins)*w, Y: panel.Y + float64(i/c.x.bins)*h, W: w, H: h})
			}
		}
	}
	f.Frame(panel)
}

// drawLegend adds the legend at the foot of the figure.
func (c *chart) drawLegend(f *figure.Figure, left float64) {
	const swatch = 12
	x, y := left, f.Height
	for _, class := range c.classes {
		if class.label == "" {
			continue
		}
		width := swatch + 5 + figure.TextWidth(class.label, figure.TickSize)
		if x > left && x+width > f.Width {
			x, y = left, y+lineHeight+2
		}
		box := figure.Rect{X: x, Y: y, W: swatch, H: swatch}
		f.Fill(box, class.colour)
		f.Frame(box)
		class.mark.draw(f, box)
		f.Text(figure.Point{X: x + swatch + 5, Y: y + swatch - 2.5}, class.label, figure.Style{Size: figure.TickSize})
		x = math.Ceil(x+width) + lineHeight
	}
	f.Height = y + swatch + margin
}
