package feed

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"proofmap/data"
	"proofmap/nn"
)

// A Scaling says what a model takes for a pixel p from 0 to 1:
// (Black + p·(White − Black) − Mean) / Std. The zero value passes p on.
type Scaling struct {
	Black, White float64
	Mean, Std    []float64 // none, one, or one for each channel
}

// A Format is the images that a model takes.
type Format struct {
	data.Layout
	// The model takes black + p·span for each value p. Both are nil if that is p.
	black, span []float64
}

// newFormat fits images to the input of a model.
func newFormat(images data.Layout, input nn.Shape, scaling Scaling) (*Format, error) {
	f := &Format{Layout: images}
	if flat := len(input.Squeezed()) <= 1; !flat || input.Size() != images.Size() {
		taken, err := data.LayoutOf(input)
		if f.ChannelsLast = taken.ChannelsLast; err != nil || taken != f.Layout {
			return nil, fmt.Errorf("its images have shape %v, but the model takes %v", images.Shape(), input)
		}
	}
	return f, f.scale(scaling)
}

func (f *Format) scale(s Scaling) error {
	if s.Black == 0 && s.White == 0 {
		s.White = 1
	}
	if s.Black == 0 && s.White == 1 && s.Mean == nil && s.Std == nil {
		return nil
	}
	for _, given := range [][]float64{s.Mean, s.Std} {
		if len(given) > 1 && len(given) != f.Channels {
			return fmt.Errorf("its images have shape %v, but the scaling is for %d channels", f.Shape(), len(given))
		}
	}
	pick := func(given []float64, channel int, otherwise float64) float64 {
		if len(given) == 0 {
			return otherwise
		}
		return given[channel%len(given)]
	}
	f.black, f.span = make([]float64, f.Size()), make([]float64, f.Size())
	for c := range f.Channels {
		mean, std := pick(s.Mean, c, 0), pick(s.Std, c, 1)
		black, span := (s.Black-mean)/std, (s.White-s.Black)/std
		if !(span > 0 && math.Abs(black)+span < math.Inf(1)) {
			return errors.New("the scaling must be finite, with white above black and a positive deviation")
		}
		for pixel := range f.Height * f.Width {
			i := f.Index(c, pixel/f.Width, pixel%f.Width)
			f.black[i], f.span[i] = black, span
		}
	}
	return nil
}

// ToModel adds what the model takes for an image.
func (f *Format) ToModel(g *nn.Graph, image nn.NodeID) nn.NodeID {
	if f.span == nil {
		return image
	}
	return g.Binary(nn.Add, g.Binary(nn.Mul, image, g.Const(f.span...)), g.Const(f.black...))
}

// fromModel turns what the model takes into an image, in place.
func (f *Format) fromModel(values []float64) {
	for i, span := range f.span {
		values[i] = (values[i] - f.black[i]) / span
	}
}

// overshoot is how far past black and white an image may go and still be taken
// for one. Decoders overshoot a little; another scaling misses by far more.
const overshoot = 0.5

// NextSavable reads an item as it would be saved with 8 bits a value. It refuses
// an image that this would change beyond recognition.
func NextSavable(source Source, item *Item) error {
	if err := source.Next(item); err != nil {
		return err
	}
	if lo, hi := slices.Min(item.Image), slices.Max(item.Image); !(lo >= -overshoot && hi <= 1+overshoot) {
		return fmt.Errorf("%s: its pixels run from %.3g to %.3g, where 0 is black and 1 white; "+
			"say how the model's input is scaled with --pixel-range, --mean and --std", source.Name(item.Index), lo, hi)
	}
	Quantise(item.Image)
	return nil
}
