# The second experiment of Generate and Verify (arXiv 2012.09313), for images from
#   proofmap dataset lane --broken --theta=-0.3,0.25 --out broken.npz
labels:
  d:     {range: [-1, -0.75],  cells: 11, unit: m}
  theta: {range: [-0.25, 0.2], cells: 11, unit: rad}
latent:
  z:     {range: [-2, 2],      cells: 2}
epsilon: 0.5

# It is this small so that z learns the break, and not what the labels already say.
encoder:
  layers:
    - {dense: 8}
    - tanh
    - {dense: 2}
    - tanh
  kl: 1

decoder:
  layers:
    - {dense: 64}
    - relu
    - {dense: 64}
    - relu
    - {reshape: [1, 8, 8]}
    - {conv_transpose: 1, kernel: 2, stride: 2}
    - sigmoid
  adam: {steps: 10000, batch: 64, rate: 0.01}

regressor:
  predicts: d
  layers:
    - {average_pool: 2}
    - {conv: 1, kernel: 3}
    - tanh
    - {dense: 32}
    - tanh
    - {dense: 1}
    - scaled_sigmoid
  adam: {steps: 10000, batch: 64, rate: 0.01}
