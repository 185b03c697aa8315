package data

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"io/fs"
	"os"
	"slices"

	_ "image/jpeg" // formats for image.Decode
	_ "image/png"

	"proofmap/nn"
)

// decodeFile runs a decoder on a file. Its errors leave the path to the caller.
func decodeFile[T any](path string, decode func(io.Reader) (T, string, error)) (result T, err error) {
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return result, pathErr.Err
	}
	defer file.Close()
	if result, _, err = decode(file); err != nil {
		err = fmt.Errorf("not a readable PNG or JPEG file: %w", err)
	}
	return result, err
}

func pictureLayout(path string) (Layout, error) {
	config, err := decodeFile(path, image.DecodeConfig)
	if err != nil {
		return Layout{}, err
	}
	layout := Layout{Channels: channelsOf(config.ColorModel), Height: config.Height, Width: config.Width}
	return layout, nn.Shape{layout.Channels, layout.Height, layout.Width}.Check()
}

func channelsOf(model color.Model) int {
	grey := model == color.GrayModel || model == color.Gray16Model
	if palette, ok := model.(color.Palette); ok {
		grey = !slices.ContainsFunc(palette, func(c color.Color) bool {
			r, g, b, _ := c.RGBA()
			return r != g || g != b
		})
	}
	if grey {
		return 1
	}
	return 3
}

// readPicture reuses buffer for a file's planes, with values from 0 to 255.
// What is transparent becomes black.
func readPicture(buffer []float64, path string) ([]float64, Layout, error) {
	decoded, err := decodeFile(path, image.Decode)
	if err != nil {
		return buffer, Layout{}, err
	}
	picture, bounds := decoded.(image.RGBA64Image), decoded.Bounds()
	layout := Layout{Channels: channelsOf(picture.ColorModel()), Height: bounds.Dy(), Width: bounds.Dx()}
	values := slices.Grow(buffer[:0], layout.Size())[:layout.Size()]
	for y := range layout.Height {
		for x := range layout.Width {
			c := picture.RGBA64At(bounds.Min.X+x, bounds.Min.Y+y)
			for channel, value := range []uint16{c.R, c.G, c.B}[:layout.Channels] {
				values[layout.Index(channel, y, x)] = float64(value) / 257
			}
		}
	}
	return values, layout, nil
}
