package coverage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"proofmap/coverage/feed"
	"proofmap/inputs"
)

// ProfileFormat is the version of a saved profile.
const ProfileFormat = 1

// A Profile holds each neuron's extremes over the training data.
type Profile struct {
	Format     int       `json:"format"`
	Model      string    `json:"model"` // identifies the weights that it is true of
	PerElement bool      `json:"per_element"`
	Scaling    string    `json:"scaling,omitempty"` // the flags that scaled its pixels
	Images     int       `json:"images"`
	Low        []float64 `json:"low"`
	High       []float64 `json:"high"`
}

// NewProfile streams the training data through a network, which model identifies.
func NewProfile(ctx context.Context, n *Network, model string, training feed.Source, progress Progress) (*Profile, error) {
	p := &Profile{
		Format: ProfileFormat, Model: model, PerElement: n.PerElement, Images: training.Len(),
		Low: slices.Repeat([]float64{math.Inf(1)}, n.Neurons), High: slices.Repeat([]float64{math.Inf(-1)}, n.Neurons),
	}
	return p, stream(ctx, n, training, progress, func(index int, a Activity) error {
		for neuron := range p.Low {
			if value := a.value(neuron); !(p.Low[neuron] <= value && value <= p.High[neuron]) {
				if math.IsNaN(value) || math.IsInf(value, 0) {
					return fmt.Errorf("%s: neuron %d is %v, so it has no range", training.Name(index), neuron, value)
				}
				p.Low[neuron], p.High[neuron] = min(p.Low[neuron], value), max(p.High[neuron], value)
			}
		}
		return nil
	})
}

// Write saves the profile as JSON.
func (p *Profile) Write(w io.Writer) error { return json.NewEncoder(w).Encode(p) }

// ReadProfile reads a saved profile, which must be that of the network.
func ReadProfile(content []byte, n *Network, model string) (*Profile, error) {
	var p Profile
	text, err := inputs.Text(content)
	if err == nil {
		err = json.Unmarshal(text, &p)
	}
	switch {
	case p.Format > ProfileFormat:
		return nil, fmt.Errorf("the profile has format %d, but this proofmap reads only up to %d", p.Format, ProfileFormat)
	case err != nil:
		return nil, fmt.Errorf("not a saved profile: %w", err)
	case p.Format < 1 || p.Model == "":
		return nil, errors.New("not a saved profile: it names no format or no model")
	case p.Model != model:
		return nil, errors.New("the profile is of another model; make a new one from the training data")
	case p.PerElement && !n.PerElement:
		return nil, errors.New("the profile has a neuron for each element; add --per-element")
	case !p.PerElement && n.PerElement:
		return nil, errors.New("the profile has a neuron for each channel; leave out --per-element")
	case len(p.Low) != n.Neurons || len(p.High) != n.Neurons:
		return nil, fmt.Errorf("the profile has %d lows and %d highs, but the model has %d neurons", len(p.Low), len(p.High), n.Neurons)
	}
	for neuron, low := range p.Low {
		if low > p.High[neuron] {
			return nil, fmt.Errorf("neuron %d has its low, %v, above its high, %v", neuron, low, p.High[neuron])
		}
	}
	return &p, nil
}
