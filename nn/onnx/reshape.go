package onnx

import (
	"slices"

	"proofmap/nn"
)

// This file has the operators that keep every element in its place.

func (c *call) dropout() tensor {
	c.irrelevant("ratio", "seed")
	if c.has(2) && c.single(2) != 0 {
		c.refuse("training_mode isn't supported; export the model for inference")
	}
	c.requireInference()
	return c.arg(0)
}

func (c *call) requireInference() {
	if c.opset < 7 && !c.flag("is_test") {
		c.refuse("attribute is_test=0 (training) isn't supported; export the model for inference")
	}
	if c.flag("training_mode") {
		c.refuse("attribute training_mode=1 isn't supported; export the model for inference")
	}
}

func (c *call) reshape() tensor {
	x, wanted := c.arg(0), toInts(c.numbers(c.arg(1)))
	shape, allowZero := nn.Shape(slices.Clone(wanted)), c.flag("allowzero")
	for axis, extent := range shape {
		if extent == 0 && !allowZero && axis < len(x.shape) {
			shape[axis] = x.shape[axis]
		}
	}
	if open := slices.Index(shape, -1); open >= 0 {
		shape[open] = 1
		if shape.Check() == nil {
			shape[open] = x.size() / max(shape.Size(), 1)
		}
	}
	if len(shape) > maxRank || shape.Check() != nil || shape.Size() != x.size() {
		c.refuse("shape %v can't become %v", x.shape, wanted)
	}
	return x.as(shape...)
}

func (c *call) flatten() tensor {
	x, axis := c.arg(0), c.integer("axis", 1)
	if axis != len(x.shape) {
		axis = c.axis(axis, len(x.shape))
	}
	return x.as(x.shape[:axis].Size(), x.shape[axis:].Size())
}

func (c *call) squeeze() tensor {
	x, named := c.arg(0), c.list("axes", 1)
	axes, shape := c.axes(named, len(x.shape)), nn.Shape{}
	for axis, extent := range x.shape {
		chosen := slices.Contains(axes, axis)
		if chosen && extent != 1 && len(named) > 0 {
			c.refuse("axis %d of shape %v isn't of size 1", axis, x.shape)
		}
		if !chosen || extent != 1 {
			shape = append(shape, extent)
		}
	}
	return x.as(shape...)
}

func (c *call) unsqueeze() tensor {
	x, axes := c.arg(0), c.list("axes", 1)
	if len(axes) == 0 {
		return x
	}
	shape := ones(len(x.shape) + len(axes))
	c.reserve(shape...)
	axes, rest := c.axes(axes, len(shape)), x.shape
	for axis := range shape {
		if !slices.Contains(axes, axis) {
			shape[axis], rest = rest[0], rest[1:]
		}
	}
	return x.as(shape...)
}
