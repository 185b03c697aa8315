# Is an 8×8 image of a rising stroke still classed as rising, however each pixel
# changes by up to epsilon? That is 64 free inputs, too many to split:
#   proofmap verify spec.yaml --backend reluplex
networks:
  classifier: classifier.onnx
tensors:
  stroke: stroke.npy
variables:
  epsilon: {values: [0.02, 0.04, 0.06, 0.07, 0.08, 0.09, 0.1, 0.11, 0.12, 0.14]}
  noise:   {range: [-1, 1], size: 64}
let:
  image: stroke/255 + epsilon*noise
prove: argmax(classifier(image)) == 1
show: {value: image, shape: [8, 8]}
