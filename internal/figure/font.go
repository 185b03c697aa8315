package figure

import (
	"image"
	"math"
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

// A typeface is Liberation Sans, which has the widths of Arial and Helvetica,
// with the glyphs that have been used so far.
type typeface struct {
	sync.Mutex
	font     *sfnt.Font
	buffer   sfnt.Buffer
	advances map[rune]float64
	glyphs   map[glyphKey]*image.Alpha
}

type glyphKey struct {
	r      rune
	pixels float64
	phase  int
}

// phases is the number of places within a pixel at which a glyph may start.
const phases = 2

var sans = sync.OnceValue(func() *typeface {
	parsed, err := sfnt.Parse(liberationsansregular.TTF)
	if err != nil {
		panic(err) // the font is compiled in
	}
	return &typeface{font: parsed, advances: map[rune]float64{}, glyphs: map[glyphKey]*image.Alpha{}}
})

// index returns the font's empty box for a character that it lacks.
func (t *typeface) index(r rune) sfnt.GlyphIndex {
	index, _ := t.font.GlyphIndex(&t.buffer, r)
	return index
}

// advance returns a character's width at size 1.
func (t *typeface) advance(r rune) float64 {
	t.Lock()
	defer t.Unlock()
	if _, known := t.advances[r]; !known {
		em := fixed.Int26_6(t.font.UnitsPerEm())
		advance, _ := t.font.GlyphAdvance(&t.buffer, t.index(r), em, font.HintingNone)
		t.advances[r] = float64(advance) / float64(em)
	}
	return t.advances[r]
}

// glyph returns a character's coverage, placed relative to the pen.
func (t *typeface) glyph(key glyphKey) *image.Alpha {
	t.Lock()
	defer t.Unlock()
	if t.glyphs[key] != nil {
		return t.glyphs[key]
	}
	segments, _ := t.font.LoadGlyph(&t.buffer, t.index(key.r), fixed.Int26_6(math.Round(key.pixels*64)), nil)
	box := segments.Bounds()
	mask := image.NewAlpha(image.Rect(box.Min.X.Floor(), box.Min.Y.Floor(), box.Max.X.Ceil()+1, box.Max.Y.Ceil()))
	path := vector.NewRasterizer(mask.Rect.Dx(), mask.Rect.Dy())
	at := func(p fixed.Point26_6) (float32, float32) {
		return float32(p.X)/64 - float32(mask.Rect.Min.X) + float32(key.phase)/phases, float32(p.Y)/64 - float32(mask.Rect.Min.Y)
	}
	for _, segment := range segments {
		switch x, y := at(segment.Args[0]); segment.Op {
		case sfnt.SegmentOpMoveTo:
			path.MoveTo(x, y)
		case sfnt.SegmentOpLineTo:
			path.LineTo(x, y)
		default: // TrueType's curves are all quadratic
			toX, toY := at(segment.Args[1])
			path.QuadTo(x, y, toX, toY)
		}
	}
	path.Draw(mask, mask.Rect, image.Opaque, image.Point{})
	t.glyphs[key] = mask
	return mask
}

// TextWidth returns the width of a line of text.
func TextWidth(text string, size float64) float64 {
	width := 0.0
	for _, r := range printable(text) {
		width += sans().advance(r)
	}
	return width * size
}

// Fit returns text, cut short with an ellipsis if it is wider than width.
func Fit(text string, size, width float64) string {
	if TextWidth(text, size) <= width {
		return text
	}
	used := TextWidth("…", size)
	for i, r := range text {
		if used += TextWidth(string(r), size); used > width {
			return text[:i] + "…"
		}
	}
	return text
}

// printable replaces what XML or a PDF font can't hold.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r) || r > 0xffff:
			return '?'
		}
		return r
	}, text)
}

// lead returns how far before its place a text starts.
func (s Style) lead(text string) float64 { return TextWidth(text, s.Size) * float64(s.Align) / 2 }
