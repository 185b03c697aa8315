// Package feed supplies the images that models are tested on: stored ones, or
// the scenes that a spec's decoder draws.
//
// Every image has values from 0 (black) to 1 (white), in the order of the
// model's input. A [Format] says what the model takes in their place.
package feed

import (
	"io"
	"slices"

	"proofmap/data"
)

// An Item is one test.
type Item struct {
	Index int // in its source, or that of the seed that it was made from
	Image []float64
	Scene []float64 // the spec's variables; nil for a stored image
	Label []float64 // nil unless the source was asked for labels
}

// Clone returns an item that shares no memory with it.
func (it *Item) Clone() Item {
	return Item{it.Index, slices.Clone(it.Image), slices.Clone(it.Scene), slices.Clone(it.Label)}
}

// A Source is a sequence of items: [Images] or [Scenes].
type Source interface {
	io.Closer
	Len() int
	Format() *Format
	// Name says where an item comes from.
	Name(index int) string
	// Next overwrites item with the next one, reusing its memory. It may be
	// called Len times.
	Next(item *Item) error
	// UseLabels gives the items the named labels or, without names, those that
	// the source holds. It returns how many each item has.
	UseLabels(names []string) (int, error)
}

// Quantise makes an image what it will be once saved with 8 bits a value.
func Quantise(image []float64) {
	for i, value := range image {
		image[i] = Level(data.Byte(value))
	}
}

// Level returns the value of an 8-bit pixel.
func Level(pixel uint8) float64 { return float64(pixel) / 255 }

func resized(values []float64, size int) []float64 { return slices.Grow(values[:0], size)[:size] }
