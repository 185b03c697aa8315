package coverage

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"proofmap/cells"
)

// A Kind is a way to give a neuron goals. It is a flag's value.
type Kind int

// The kinds of metric. All but Neuron need a profile.
const (
	Neuron       Kind = iota // exceed the threshold, with the layer scaled to [0, 1]
	Multisection             // each of k equal sections of [low, high]
	Boundary                 // below low, and above high
	Strong                   // above high
	AlphaBin                 // each of ⌈α·max L / L⌉ equal bins of [low, high], in a layer of L neurons
)

// Kinds lists every kind.
var Kinds = [...]Kind{Neuron, Multisection, Boundary, Strong, AlphaBin}

var kindNames = []string{"neuron", "multisection", "boundary", "strong", "alpha-bin"}

func (k Kind) String() string { return kindNames[k] }

// Type names the flag's value.
func (*Kind) Type() string { return "metric" }

// Set reads a kind's name.
func (k *Kind) Set(name string) error {
	i := slices.Index(kindNames, strings.ToLower(name))
	if i < 0 {
		return fmt.Errorf("choose one of %s", strings.Join(kindNames, ", "))
	}
	*k = Kind(i)
	return nil
}

// A Metric is a kind, and the parameter that it reads.
type Metric struct {
	Kind      Kind
	Threshold float64 // Neuron
	Sections  int     // Multisection
	Alpha     float64 // AlphaBin
}

// Title names the metric with its parameter.
func (m Metric) Title() string {
	switch m.Kind {
	case Neuron:
		return fmt.Sprintf("neuron>%v", m.Threshold)
	case Multisection:
		return fmt.Sprintf("%d-section", m.Sections)
	case AlphaBin:
		return fmt.Sprintf("%v-bin", m.Alpha)
	}
	return m.Kind.String()
}

// maxGoals limits a metric's goals, to 128 MB of bits.
const maxGoals = 1 << 30

// Check refuses a parameter that makes no sense.
func (m Metric) Check() error {
	switch {
	case m.Kind == Neuron && !(0 <= m.Threshold && m.Threshold < 1):
		return fmt.Errorf("the threshold is %v, but must be at least 0 and below 1", m.Threshold)
	case m.Kind == Multisection && (m.Sections < 1 || m.Sections > maxGoals):
		return fmt.Errorf("there are %d sections, but must be from 1 to %d", m.Sections, maxGoals)
	case m.Kind == AlphaBin && !(0 < m.Alpha && m.Alpha <= maxGoals):
		return fmt.Errorf("alpha is %v, but must be above 0 and at most %d", m.Alpha, maxGoals)
	}
	return nil
}

// goals returns how many goals each neuron has in a layer of the given size.
func (m Metric) goals(neurons, widest int) int64 {
	switch m.Kind {
	case Multisection:
		return int64(m.Sections)
	case Boundary:
		return 2
	case AlphaBin:
		// Alpha is read as the decimal that it prints as: in floats, 0.07·100 is above 7.
		bins, _ := cells.ParseNumber(strconv.FormatFloat(m.Alpha, 'g', -1, 64))
		bins.Mul(bins, big.NewRat(int64(widest), int64(neurons)))
		whole := new(big.Int).Quo(bins.Num(), bins.Denom()).Int64()
		if !bins.IsInt() {
			whole++
		}
		return whole
	}
	return 1
}

// none is the goal of a value that meets no goal.
const none = -1

// met returns which of a neuron's goals a value meets. For Neuron, low and high
// are the layer's extremes on that image.
func (m *Metric) met(value, low, high float64, goals int) int {
	switch m.Kind {
	case Neuron:
		if high > low && (value-low)/(high-low) > m.Threshold {
			return 0
		}
	case Strong, Boundary:
		if value > high {
			return 0
		} else if value < low && m.Kind == Boundary {
			return 1
		}
	default:
		if value == low {
			return 0
		} else if low < value && value <= high {
			return max(0, min(int((value-low)/(high-low)*float64(goals)), goals-1))
		}
	}
	return none
}
