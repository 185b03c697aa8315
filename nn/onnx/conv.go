package onnx

import (
	"slices"

	"proofmap/nn"
)

func (c *call) conv() tensor {
	x, w := c.ranked(0, 3), c.ranked(1, 3)
	if len(x.shape) > 4 {
		c.refuse("%d spatial axes aren't supported, only 1 or 2", len(x.shape)-2)
	}
	m := &nn.Conv{
		Batch: x.shape[0], InChannels: x.shape[1], OutChannels: w.shape[0],
		Groups: c.integer("group", 1), Transposed: c.source.OpType == "ConvTranspose",
	}
	reads := w.shape[1] * m.Groups
	if m.Transposed {
		reads, m.OutChannels = m.OutChannels, reads
	}
	if len(w.shape) != len(x.shape) || x.size()*w.size() == 0 || m.Groups < 1 || reads != m.InChannels || w.shape[0]%m.Groups != 0 {
		c.refuse("weights of shape %v with group=%d don't fit an input of shape %v", w.shape, m.Groups, x.shape)
	}
	kernel := w.shape[2:]
	if declared := c.integers("kernel_shape"); len(declared) > 0 && !slices.Equal(declared, kernel) {
		c.refuse("attribute kernel_shape=%v doesn't match weights of shape %v", declared, w.shape)
	}
	var slides []slide
	if m.Transposed {
		slides = c.transposedWindows(x.shape[2:], kernel)
	} else {
		slides = c.windows(x.shape[2:], kernel, false)
	}
	m.Y, m.X = pointwise(1), slides[len(slides)-1].ConvAxis
	if len(slides) == 2 {
		m.Y = slides[0].ConvAxis
	}
	c.channel = 1
	y := c.convolve(m, x, w, outputShape(m.Batch, m.OutChannels, slides))
	if c.has(2) {
		return c.add(y, c.perChannel(c.arg(2), y))
	}
	return y
}

func (b *builder) convolve(m *nn.Conv, x, w tensor, shape nn.Shape) tensor {
	size := b.reserve(shape...)
	if w.known() {
		m.W = b.finite(w.values)
		return computed(shape, b.g.Linear(m, nil, b.node(x)))
	}
	// The weights are computed, as under weight normalisation. With their numbers
	// in their place, the matrix's rows say which products to add up.
	b.reserve(size, w.size()/m.OutChannels)
	m.W = toFloats(count(w.size()))
	var xIndex, wIndex []int32
	var row []nn.Entry
	lengths := make([]int, size)
	for i := range lengths {
		row = m.AppendRow(row[:0], i)
		lengths[i] = len(row)
		for _, entry := range row {
			xIndex, wIndex = append(xIndex, entry.Col), append(wIndex, int32(entry.Weight))
		}
	}
	return b.sumsOfProducts(shape, x, w, xIndex, wIndex, lengths)
}

// perChannel lines up a value for each channel with axis 1 of x.
func (c *call) perChannel(values, x tensor) tensor {
	if values.size() != x.shape[1] {
		c.refuse("a weight of shape %v doesn't fit %d channels", values.shape, x.shape[1])
	}
	return c.fromAxis(values.as(x.shape[1]), 1, len(x.shape))
}
