// Package figure draws simple charts, and writes them as PNG, SVG or PDF.
//
// A [Figure] is a list of rectangles, lines, text and rasters, measured in
// points from its top left corner. It takes the place of a plotting library
// because those parse their fonts whenever the program starts, and draw in full
// colour, which together cost more than proving a small map.
package figure

import (
	"image"
	"image/color"
	"io"
)

// A Point is a place in a figure.
type Point struct{ X, Y float64 }

// A Rect is a rectangle with its top left corner at X, Y.
type Rect struct{ X, Y, W, H float64 }

// The colours of text and paper.
var (
	Ink   = color.RGBA{0x22, 0x22, 0x22, 0xff}
	Paper = color.RGBA{0xff, 0xff, 0xff, 0xff}
)

// Align says which part of a text lies at its place.
type Align uint8

// The alignments.
const (
	Start Align = iota
	Middle
	End
)

// A Style is how a text is set.
type Style struct {
	Size   float64
	Align  Align
	Upward bool       // turned to read from bottom to top
	Colour color.RGBA // Ink if zero
}

// A canvas is a file format's way to draw.
type canvas interface {
	fill(r Rect, c color.RGBA)
	line(points []Point, width float64, c color.RGBA)
	text(at Point, text string, style Style)
	raster(r Rect, cells *image.Paletted)
}

// A Figure is a drawing on white paper.
type Figure struct {
	Width, Height float64
	steps         []func(canvas)
}

// Fill paints a rectangle.
func (f *Figure) Fill(r Rect, c color.RGBA) {
	f.steps = append(f.steps, func(on canvas) { on.fill(r, c) })
}

// Line joins points.
func (f *Figure) Line(width float64, c color.RGBA, points ...Point) {
	f.steps = append(f.steps, func(on canvas) { on.line(points, width, c) })
}

// Text writes one line, with its baseline through at.
func (f *Figure) Text(at Point, text string, style Style) {
	if style.Colour.A == 0 {
		style.Colour = Ink
	}
	f.steps = append(f.steps, func(on canvas) { on.text(at, printable(text), style) })
}

// Raster stretches an image over a rectangle, each pixel as a sharp cell. The
// image starts at the origin, and its palette holds RGBA values.
func (f *Figure) Raster(r Rect, cells *image.Paletted) {
	f.steps = append(f.steps, func(on canvas) { on.raster(r, cells) })
}

func (f *Figure) draw(on canvas) {
	for _, step := range f.steps {
		step(on)
	}
}

// A Format is a kind of file that a figure can be written as.
type Format struct {
	Extension string
	Write     func(*Figure, io.Writer) error
}

// The formats.
var (
	PNG = Format{".png", (*Figure).WritePNG}
	SVG = Format{".svg", (*Figure).WriteSVG}
	PDF = Format{".pdf", (*Figure).WritePDF}
)

// maxVectorCells is the largest raster that SVG and PDF hold as shapes. Beyond
// it an embedded image is smaller, and viewers' smoothing doesn't show.
const maxVectorCells = 1 << 16

// fillRuns paints a raster as rectangles, one for each run of a colour in a row.
// Each reaches under its later neighbours, or viewers would show seams.
func fillRuns(on canvas, r Rect, cells *image.Paletted) {
	columns, rows := cells.Rect.Dx(), cells.Rect.Dy()
	w, h := r.W/float64(columns), r.H/float64(rows)
	for y := range rows {
		row := cells.Pix[y*cells.Stride:][:columns]
		for start, x := 0, 1; x <= columns; x++ {
			if x == columns || row[x] != row[start] {
				run := Rect{r.X + float64(start)*w, r.Y + float64(y)*h, float64(min(x+1, columns)-start) * w, float64(min(2, rows-y)) * h}
				on.fill(run, cells.Palette[row[start]].(color.RGBA))
				start = x
			}
		}
	}
}
