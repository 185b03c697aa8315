package coverage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"proofmap/nn"
)

// Kinds of operator, by the part that they play in a layer of neurons.
var (
	starters = []string{
		"Gemm", "MatMul", "Conv", "ConvTranspose", "MaxPool", "AveragePool", "GlobalMaxPool", "GlobalAveragePool", "Softmax",
	}
	adjusters = []string{
		"Add", "Sub", "Mul", "Div", "Sum", "Transpose",
		"BatchNormalization", "InstanceNormalization", "GroupNormalization", "LayerNormalization", "RMSNormalization",
	}
	activations = []string{
		"Relu", "LeakyRelu", "PRelu", "Clip", "Sigmoid", "Tanh", "HardSigmoid", "HardSwish", "Swish", "Softsign", "Elu", "Selu", "Celu",
	}
)

// A Network is a model with one input, and its neurons.
type Network struct {
	Input      nn.Shape
	Output     nn.Shape // of its one output, or of all, joined
	Layers     []Layer
	Neurons    int
	PerElement bool

	model  *nn.Model
	scores []nn.NodeID // the outputs, before any softmax
}

// A Layer is the units of a dense layer or a softmax, or the channels of a
// convolution or a pooling, after their activation.
type Layer struct {
	Name    string
	First   int // the number of its first neuron in the network
	Neurons int

	node nn.NodeID
	// Each neuron is the mean of repeats runs of elements, which take turns with
	// the other neurons' runs.
	repeats, run int
}

// NewNetwork finds a model's neurons. With perElement, each position of a
// channel is a neuron of its own.
func NewNetwork(model *nn.Model, perElement bool) (*Network, error) {
	if len(model.Inputs) != 1 {
		return nil, fmt.Errorf("the model has %d inputs, but must take one image", len(model.Inputs))
	}
	n := &Network{Input: model.Inputs[0].Shape, PerElement: perElement, model: model}
	w := newWiring(model)
	for i, output := range model.Outputs {
		if i == 0 {
			n.Output = output.Shape
		} else {
			n.Output = nn.Shape{n.Output.Size() + output.Shape.Size()}
		}
		n.scores = append(n.scores, w.beforeSoftmax(output.Node))
	}
	for _, start := range model.Layers {
		if !slices.Contains(starters, start.Kind) {
			continue
		}
		node, laidOut := w.follow(start)
		size := model.Graph.Size(node)
		if size == 0 || !w.needed[node] || slices.ContainsFunc(n.Layers, func(l Layer) bool { return l.node == node }) {
			continue
		}
		layer := Layer{Name: cmp.Or(w.owners[w.withBias(start.Node)].Name, start.Name), First: n.Neurons, Neurons: size, node: node, repeats: 1, run: 1}
		if axis := laidOut.ChannelAxis; !perElement && axis != nn.NoChannels && axis < len(laidOut.Shape) {
			layer.repeats, layer.Neurons, layer.run = laidOut.Shape[:axis].Size(), laidOut.Shape[axis], laidOut.Shape[axis+1:].Size()
		}
		n.Layers, n.Neurons = append(n.Layers, layer), n.Neurons+layer.Neurons
	}
	if n.Neurons == 0 || n.Output.Size() == 0 {
		return nil, errors.New("the model has no dense, convolution or pooling layer, so it has no neurons")
	}
	return n, nil
}

// A wiring says which of a model's operators read which, by their nodes.
type wiring struct {
	model   *nn.Model
	needed  []bool
	owners  map[nn.NodeID]nn.Layer // the first operator with that result; later ones only reshape it
	readers map[nn.NodeID][]nn.Layer
}

func newWiring(model *nn.Model) *wiring {
	var outputs []nn.NodeID
	for _, output := range model.Outputs {
		outputs = append(outputs, output.Node)
	}
	w := &wiring{model, model.Graph.Needed(outputs...), map[nn.NodeID]nn.Layer{}, map[nn.NodeID][]nn.Layer{}}
	for _, layer := range model.Layers {
		if _, owned := w.owners[layer.Node]; !owned && w.needed[layer.Node] {
			for _, source := range w.sources(layer.Node) {
				w.readers[source] = append(w.readers[source], layer)
			}
			w.owners[layer.Node] = layer
		}
	}
	return w
}

// sources returns the results of operators that a node is computed from.
func (w *wiring) sources(node nn.NodeID) (sources []nn.NodeID) {
	seen := map[nn.NodeID]bool{}
	for todo := slices.Clone(w.model.Graph.Nodes[node].Args); len(todo) > 0; todo = todo[1:] {
		if id := todo[0]; !seen[id] {
			seen[id] = true
			if _, owned := w.owners[id]; owned {
				sources = append(sources, id)
			} else {
				todo = append(todo, w.model.Graph.Nodes[id].Args...)
			}
		}
	}
	return sources
}

func (w *wiring) beforeSoftmax(output nn.NodeID) nn.NodeID {
	sources := w.sources(output)
	if w.owners[output].Kind == "Softmax" && len(sources) == 1 && w.model.Graph.Size(sources[0]) == w.model.Graph.Size(output) {
		return sources[0]
	}
	return output
}

// follow goes from the start of a layer to its activation or, if it has none,
// to its last bias or normalisation. It also returns the last operator that
// changed the order of the elements.
func (w *wiring) follow(start nn.Layer) (node nn.NodeID, laidOut nn.Layer) {
	node, laidOut = w.withBias(start.Node), start
	for {
		readers := w.readers[node]
		if i := slices.IndexFunc(readers, func(l nn.Layer) bool { return slices.Contains(activations, l.Kind) }); i >= 0 {
			return readers[i].Node, laidOut
		}
		if len(readers) != 1 || !slices.Contains(adjusters, readers[0].Kind) || readers[0].Shape.Size() != start.Shape.Size() {
			return node, laidOut
		}
		if next := readers[0]; next.Kind == "Transpose" {
			if next.ChannelAxis == nn.NoChannels {
				return node, laidOut
			}
			laidOut = next
		}
		node = readers[0].Node
	}
}

// withBias returns the node that replaced a product when its bias was added.
func (w *wiring) withBias(product nn.NodeID) nn.NodeID {
	nodes := w.model.Graph.Nodes
	for id := product; int(id) < len(nodes) && nodes[product].Op == nn.Linear; id++ {
		if w.needed[id] && nodes[id].Matrix == nodes[product].Matrix && slices.Equal(nodes[id].Args, nodes[product].Args) {
			return id
		}
	}
	return product
}
