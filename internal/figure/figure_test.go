package figure

import (
	"bytes"
	"encoding/xml"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestFormats(t *testing.T) {
	const label = `θ < 1 & "</text>"`
	red, blue := color.RGBA{R: 255, A: 255}, color.RGBA{B: 255, A: 255}
	for _, side := range []int{2, 300} { // as shapes, and as an embedded image
		cells := image.NewPaletted(image.Rect(0, 0, side, side), color.Palette{red, blue})
		for i := len(cells.Pix) / 2; i < len(cells.Pix); i++ {
			cells.Pix[i] = 1
		}
		f := &Figure{Width: 100, Height: 60}
		f.Raster(Rect{0, 0, 40, 40}, cells)
		f.Text(Point{5, 55}, label+"\x00", Style{Size: 10})
		f.Line(2, blue, Point{50, 0}, Point{130, 80})
		written := map[string]*bytes.Buffer{}
		for _, format := range []Format{PNG, SVG, PDF} {
			written[format.Extension] = new(bytes.Buffer)
			if err := format.Write(f, written[format.Extension]); err != nil {
				t.Fatal(err)
			}
		}

		picture, err := png.Decode(written[".png"])
		if err != nil {
			t.Fatal(err)
		}
		for at, want := range map[image.Point]color.RGBA{{40, 39}: red, {40, 40}: blue, {80, 40}: Paper, {120, 20}: blue} {
			if got := picture.At(at.X, at.Y); got != want {
				t.Errorf("pixel %v is %v, want %v", at, got, want)
			}
		}
		var svg struct {
			Text string `xml:"text"`
		}
		if err := xml.Unmarshal(written[".svg"].Bytes(), &svg); err != nil || svg.Text != label+"?" {
			t.Errorf("the SVG says %q, %v", svg.Text, err)
		}
		if pdf := written[".pdf"].Bytes(); !bytes.HasPrefix(pdf, []byte("%PDF-")) || !bytes.Contains(pdf, []byte("/FontFile2")) {
			t.Error("the PDF has no header or no font")
		}
	}
}

func TestTicksAreFewDistinctAndInRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Float64().Draw(t, "a"), rapid.Float64().Draw(t, "b")
		ticks := Ticks(min(a, b), max(a, b), 8)
		distinct := slices.CompactFunc(slices.Clone(ticks), func(a, b Tick) bool { return a.Label == b.Label })
		outside := slices.ContainsFunc(ticks, func(tick Tick) bool { return !(math.Abs(tick.At-0.5) < 0.51) })
		if len(ticks) == 0 || len(ticks) > 9 || len(distinct) < len(ticks) || outside {
			t.Fatalf("got %v", ticks)
		}
	})
}
