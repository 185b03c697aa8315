# classifier.onnx is this recipe's regressor, a score for each direction:
#   go run draw.go && proofmap train train.yaml --data strokes.npz --out trained
labels:
  level:   {values: [0, 1]}
  rising:  {values: [0, 1]}
  upright: {values: [0, 1]}
  falling: {values: [0, 1]}
epsilon: 0.5

decoder:                    # a recipe needs one, but this example doesn't use it
  layers:
    - {dense: 64}
    - {reshape: [1, 8, 8]}
    - sigmoid
  adam: {steps: 100}

regressor:
  predicts: [level, rising, upright, falling]
  layers:
    - {dense: 24}
    - relu
    - {dense: 24}
    - relu
    - {dense: 4}
  adam: {steps: 4000, batch: 64, rate: 0.005}
