//go:build ignore

// Draw writes strokes.npz, the images that the classifier learnt from, and
// stroke.npy, one more. Each is a noisy stroke in one of four directions.
package main

import (
	"bytes"
	"errors"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"proofmap/data"
	"proofmap/nn"
)

const side, count = 8, 8000

var classes = []string{"level", "rising", "upright", "falling"}

func stroke(rng *rand.Rand, class int) (pixels []uint8) {
	sin, cos := math.Sincos((float64(class) + 0.6*(rng.Float64()-0.5)) * math.Pi / 4)
	offset := 4 * (rng.Float64() - 0.5)
	for i := range side * side {
		distance := (float64(i%side)-3.5)*sin + (float64(i/side)-3.5)*cos - offset
		pixels = append(pixels, data.Byte(0.2+0.6*math.Exp(-distance*distance)+0.08*rng.NormFloat64()))
	}
	return pixels
}

func main() {
	rng := rand.New(rand.NewPCG(1, 1))
	var pixels []uint8
	labels := make([]float64, count*len(classes))
	for i := range count {
		pixels = append(pixels, stroke(rng, i%len(classes))...)
		labels[i*len(classes)+i%len(classes)] = 1
	}
	var set, one bytes.Buffer
	if err := errors.Join(
		data.WriteImages(&set, data.Layout{Channels: 1, Height: side, Width: side}, pixels, classes, labels),
		data.WriteArray(&one, nn.Shape{side, side}, stroke(rng, 1)),
		os.WriteFile("strokes.npz", set.Bytes(), 0o666),
		os.WriteFile("stroke.npy", one.Bytes(), 0o666),
	); err != nil {
		log.Fatal(err)
	}
}
