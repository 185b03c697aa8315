package certificate

import (
	"bytes"
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"proofmap/nn"
	"proofmap/query"
)

func everyFeature() Proof {
	first, second := nn.Element{Node: 3, Index: 700}, nn.Element{Node: 3, Index: 2}
	return Proof{
		{Rule: SplitInput, Input: 300, At: -0.1, Backward: true, Sharp: true, Shear: &query.Shear{Input: 1, Weights: []float64{-0.3, 0, 0.5}}},
		{Rule: SplitNeuron, Neuron: first, Refutations: make([]Combination, 40)},
		{Rule: SplitCase, Case: 5},
		{Refutations: []Combination{{
			Atoms:  []AtomWeight{weigh(1, Weight{Value: 1}), weigh(2, Weight{Exact: big.NewRat(1, 3)})},
			Cuts:   []Cut{{Neuron: first, Argument: Weight{Value: -0.5}, Output: Weight{Exact: big.NewRat(-7, 2)}}, {Neuron: second}},
			Slopes: []NeuronWeight{at(second, 5.0/128), at(first, math.SmallestNonzeroFloat64)},
		}}},
		{Rule: SplitNeuron, Neuron: second, At: 0.3},
		{Refutations: []Combination{{UpperSlopes: []NeuronWeight{at(first, 0.5)}}}},
		{Start: Unfolded, Claims: []Claims{{}, {
			Lower: []NeuronWeight{at(second, -3), at(first, 1)}, Upper: []NeuronWeight{at(second, 4)},
			Slopes: []NeuronWeight{at(first, 0.25)}, UpperSlopes: []NeuronWeight{at(first, 2)},
		}}},
	}
}

var sameRat = cmp.Comparer(func(a, b *big.Rat) bool { return a == b || (a != nil && b != nil && a.Cmp(b) == 0) })

func TestDecodeUndoesEncode(t *testing.T) {
	got, err := Decode(Encode(everyFeature()))
	if difference := cmp.Diff(everyFeature(), got, sameRat); err != nil || difference != "" {
		t.Fatal(err, difference)
	}
}

func TestSlopesTakeTwoBytes(t *testing.T) {
	var c Combination
	for i := range int32(100) {
		c.Slopes = append(c.Slopes, at(nn.Element{Node: 9, Index: 7 * i}, float64(i)/128))
	}
	if size := len(Encode(Proof{{Refutations: []Combination{c}}})); size > 210 {
		t.Errorf("100 slopes take %d bytes", size)
	}
}

func TestDecodeRefusesDamage(t *testing.T) {
	whole := Encode(everyFeature())
	for size := range whole {
		if _, err := Decode(whole[:size]); err == nil {
			t.Errorf("the first %d bytes are accepted", size)
		}
	}
	for cause, encoded := range map[string][]byte{
		"bytes follow":     append(bytes.Clone(whole), 0),
		"format version 3": append([]byte{Version + 1}, whole[1:]...),
		"ends too soon":    Header(1 << 30),
		"out of range":     Header(-1),
		"not finite":       Encode(Proof{{Rule: SplitInput, At: math.NaN()}}),
		"denominator is 0": {Version, 1, 1 << refutationsShift, 1, 0, tagFraction, 1, 1, 0, 0, 0},
		"unknown start":    Encode(Proof{{Start: Unfolded + 1}}),
		"too long":         {Version, 1, 1 << refutationsShift, 1, 0, tagFraction, 0xff, 0xff, 0x7f},
	} {
		if _, err := Decode(encoded); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(Encode(everyFeature()))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		if proof, err := Decode(encoded); err == nil {
			again, err := Decode(Encode(proof))
			if difference := cmp.Diff(proof, again, sameRat); err != nil || difference != "" {
				t.Fatal(err, difference)
			}
		}
	})
}
