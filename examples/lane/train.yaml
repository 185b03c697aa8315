# The first experiment of Generate and Verify (arXiv 2012.09313), for images from
#   proofmap dataset lane --out lane.npz
labels:
  d:     {range: [-3, -0.37],   cells: 20, unit: m}
  theta: {range: [-0.03, 0.17], cells: 20, unit: rad}
epsilon: 0.25

decoder:
  layers:
    - {dense: 64}
    - relu
    - {dense: 64}           # 256 here and four channels below draw a sharper marker
    - relu
    - {reshape: [1, 8, 8]}
    - {conv_transpose: 1, kernel: 2, stride: 2}
    - sigmoid
  adam: {steps: 10000, batch: 64, rate: 0.02}

regressor:
  predicts: d
  layers:
    - {average_pool: 2}
    - {dense: 64}
    - tanh
    - {dense: 1}
  adam: {steps: 10000, batch: 64, rate: 0.01}

fine_tune:
  share: 0.5
  adam: {steps: 10000, batch: 64, rate: 0.005}
