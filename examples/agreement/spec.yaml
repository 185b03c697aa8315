# Do two distance regressors agree on one image, whatever its brightness and contrast?
# The image is a seed from which "proofmap explore" found a disagreement: see docs/testing.md.
networks:
  dense: ../lane/regressor.onnx
  convolutional: ../lane-broken/regressor.onnx
tensors:
  seed: seed.npy
variables:
  brightness: {range: [-0.4, 0.4], cells: 16}
  contrast:   {range: [0.5, 1.5],  cells: 10}
let:
  tolerance: 0.25
  image: clip(contrast*(seed - 0.5) + 0.5 + brightness, 0, 1)
  gap: dense(image) - convolutional(image)
prove: abs(gap) <= tolerance
