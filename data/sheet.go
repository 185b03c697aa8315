package data

import (
	"image"
	"image/color"

	"golang.org/x/image/draw"
)

const (
	sheetTile = 64 // small images are enlarged to about this many pixels
	sheetGap  = 4
)

// Sheet lays out images of one size in rows, on a ground that neither black nor
// white blends into. A nil tile, other than the first, leaves its place empty.
func Sheet(tiles []image.Image, columns int) image.Image {
	size := image.Pt(1, 1)
	if len(tiles) > 0 {
		size = tiles[0].Bounds().Size()
	}
	size = size.Mul(max(1, sheetTile/max(size.X, size.Y)))
	columns = max(1, min(columns, len(tiles)))
	rows := (len(tiles) + columns - 1) / columns
	corner := func(column, row int) image.Point {
		return image.Pt(sheetGap+column*(size.X+sheetGap), sheetGap+row*(size.Y+sheetGap))
	}
	sheet := image.NewRGBA(image.Rectangle{Max: corner(columns, rows)})
	draw.Draw(sheet, sheet.Rect, image.NewUniform(color.RGBA{110, 130, 160, 255}), image.Point{}, draw.Src)
	for i, tile := range tiles {
		if tile != nil {
			place := image.Rectangle{Max: size}.Add(corner(i%columns, i/columns))
			draw.NearestNeighbor.Scale(sheet, place, tile, tile.Bounds(), draw.Src, nil)
		}
	}
	return sheet
}
