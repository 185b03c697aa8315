package certificate

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"proofmap/nn"
	"proofmap/query"
)

// Version is the first byte of an encoded proof. docs/certificates.md has the layout.
// Version 1 is the same without extended steps.
const Version = 2

// A step's first byte holds its rule, these flags, and its number of
// refutations, or manyRefutations if that follows as a varint. A varint of 0
// marks an extended step, which has room for all of a [Step].
const (
	ruleMask         = 3
	backwardFlag     = 4
	refutationsShift = 3
	manyRefutations  = 31
)

// These flags are in an extended step's start. The data of the first two follow it.
const relationFlag, shearFlag, sharpFlag = 128, 64, 32

// A number's first byte is k for k/128, up to 1, or one of these tags.
const (
	tagFloat32 = 129 + iota
	tagFloat64
	tagFraction
	tagNegativeFraction
)

// maxIntegerBytes limits a fraction's two parts, since reducing it takes
// quadratic time. It admits a Farkas multiplier of thousands of float64 rows.
const maxIntegerBytes = 1 << 16

// Encode writes a proof in its stored form.
func Encode(p Proof) []byte {
	out := Header(len(p))
	for i := range p {
		out = AppendStep(out, &p[i])
	}
	return out
}

// Header returns the start of an encoded proof of so many steps. With
// [AppendStep], it lets an engine encode each step as it goes.
func Header(steps int) []byte { return appendCount([]byte{Version}, steps) }

func appendCount(out []byte, n int) []byte { return binary.AppendUvarint(out, uint64(n)) }

// AppendStep appends the stored form of a step.
func AppendStep(out []byte, s *Step) []byte {
	extended := s.Start != FromParent || s.Relation != nil || s.Shear != nil || s.Sharp || len(s.Claims) > 0 || (s.Rule == SplitNeuron && s.At != 0) ||
		slices.ContainsFunc(s.Refutations, func(c Combination) bool { return len(c.UpperSlopes) > 0 })
	head, count := byte(s.Rule)&ruleMask, len(s.Refutations)
	if s.Backward {
		head |= backwardFlag
	}
	switch {
	case extended:
		out = appendCount(appendStart(append(out, head|manyRefutations<<refutationsShift, 0), s), count)
	case count >= manyRefutations:
		out = appendCount(append(out, head|manyRefutations<<refutationsShift), count)
	default:
		out = append(out, head|byte(count)<<refutationsShift)
	}
	switch s.Rule {
	case Leaf:
	case SplitInput:
		out = appendWeight(appendCount(out, s.Input), Weight{Value: s.At})
	case SplitNeuron:
		if out = appendNeuron(out, s.Neuron, new(nn.Element)); extended {
			out = appendWeight(out, Weight{Value: s.At})
		}
	case SplitCase:
		out = appendCount(out, int(s.Case))
	default:
		panic("certificate: unknown rule")
	}
	for _, c := range s.Refutations {
		var last nn.Element
		out = appendCount(appendAtoms(out, c.Atoms), len(c.Cuts))
		for _, cut := range c.Cuts {
			out = appendWeight(appendWeight(appendNeuron(out, cut.Neuron, &last), cut.Argument), cut.Output)
		}
		if out = appendNeuronWeights(out, &last, c.Slopes); extended {
			out = appendNeuronWeights(out, &last, c.UpperSlopes)
		}
	}
	if extended {
		out = appendCount(out, len(s.Claims))
		for _, c := range s.Claims {
			out = appendNeuronWeights(out, new(nn.Element), c.Lower, c.Upper, c.Slopes, c.UpperSlopes)
		}
	}
	return out
}

func appendStart(out []byte, s *Step) []byte {
	start := len(out)
	if out = append(out, byte(s.Start)); s.Relation != nil {
		out[start] |= relationFlag
		out = appendRelation(out, s.Relation)
	}
	if s.Sharp {
		out[start] |= sharpFlag
	}
	if s.Shear != nil {
		out[start] |= shearFlag
		out = appendCount(appendCount(out, s.Shear.Input), len(s.Shear.Weights))
		for _, weight := range s.Shear.Weights {
			out = appendWeight(out, Weight{Value: weight})
		}
	}
	return out
}

func appendAtoms(out []byte, atoms []AtomWeight) []byte {
	out = appendCount(out, len(atoms))
	for _, a := range atoms {
		out = appendWeight(appendCount(out, int(a.Atom)), a.Weight)
	}
	return out
}

func appendNeuronWeights(out []byte, last *nn.Element, lists ...[]NeuronWeight) []byte {
	for _, list := range lists {
		out = appendCount(out, len(list))
		for _, w := range list {
			out = appendWeight(appendNeuron(out, w.Neuron, last), w.Weight)
		}
	}
	return out
}

// appendNeuron writes 2·(the step from the last index) within a node, and else
// 2·node + 1 and the index, so that a list in order takes a byte for most.
func appendNeuron(out []byte, e nn.Element, last *nn.Element) []byte {
	if e.Node == last.Node && e.Index >= last.Index {
		out = appendCount(out, 2*int(e.Index-last.Index))
	} else {
		out = appendCount(appendCount(out, 2*int(e.Node)+1), int(e.Index))
	}
	*last = e
	return out
}

func appendWeight(out []byte, w Weight) []byte {
	if w.Exact != nil {
		tag := byte(tagFraction)
		if w.Exact.Sign() < 0 {
			tag = tagNegativeFraction
		}
		out = append(out, tag)
		for _, part := range []*big.Int{w.Exact.Num(), w.Exact.Denom()} {
			digits := part.Bytes()
			out = append(appendCount(out, len(digits)), digits...)
		}
		return out
	}
	switch k := w.Value * 128; {
	case 0 <= k && k <= 128 && k == math.Trunc(k):
		return append(out, byte(k))
	case float64(float32(w.Value)) == w.Value:
		return binary.LittleEndian.AppendUint32(append(out, tagFloat32), math.Float32bits(float32(w.Value)))
	}
	return binary.LittleEndian.AppendUint64(append(out, tagFloat64), math.Float64bits(w.Value))
}

// Decode reads a stored proof. Its numbers are finite and its indexes aren't
// negative; whether they fit a task is for [Check] to say.
func Decode(encoded []byte) (Proof, error) {
	r := reader{rest: encoded}
	if version := r.byte(); r.err == nil && (version < 1 || version > Version) {
		return nil, fmt.Errorf("the certificate has format version %d, and this proofmap reads up to version %d", version, Version)
	}
	proof := list(&r, r.index(), r.step)
	if len(r.rest) > 0 {
		r.fail("bytes follow its last step")
	}
	if r.err != nil {
		return nil, r.err
	}
	return proof, nil
}

// A reader gives zeros after its first error.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail(cause string) {
	if r.rest = nil; r.err == nil {
		r.err = errors.New("the certificate is damaged: " + cause)
	}
}

func (r *reader) bytes(n int) []byte {
	if n > len(r.rest) {
		r.fail("it ends too soon")
		return make([]byte, n)
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) byte() byte { return r.bytes(1)[0] }

func (r *reader) index() int {
	n, size := binary.Uvarint(r.rest)
	switch {
	case size == 0:
		r.fail("it ends too soon")
	case size < 0 || bits.Len64(n) > 31:
		r.fail("an index is out of range")
	default:
		r.rest = r.rest[size:]
		return int(n)
	}
	return 0
}

// list reads n items. Each takes a byte or more, which bounds the memory.
func list[T any](r *reader, n int, item func() T) []T {
	if n > len(r.rest) {
		r.fail("it ends too soon")
	}
	if n == 0 || r.err != nil {
		return nil
	}
	items := make([]T, n)
	for i := 0; i < n && r.err == nil; i++ {
		items[i] = item()
	}
	return items
}

func (r *reader) step() Step {
	head := r.byte()
	s := Step{Rule: Rule(head & ruleMask), Backward: head&backwardFlag != 0}
	refutations, extended := int(head>>refutationsShift), false
	if refutations == manyRefutations {
		if refutations = r.index(); refutations == 0 {
			if s.Start = Start(r.byte()); s.Start&relationFlag != 0 {
				s.Start, s.Relation = s.Start&^relationFlag, r.relation()
			}
			if s.Start&shearFlag != 0 {
				s.Start, s.Shear = s.Start&^shearFlag, &query.Shear{Input: r.index()}
				s.Shear.Weights = list(r, r.index(), func() float64 { return r.float(r.byte()) })
			}
			s.Start, s.Sharp = s.Start&^sharpFlag, s.Start&sharpFlag != 0
			extended, refutations = true, r.index()
		}
	}
	if s.Start > Unfolded {
		r.fail("a step has an unknown start")
	}
	switch s.Rule { // two bits hold no other
	case Leaf:
	case SplitInput:
		s.Input, s.At = r.index(), r.float(r.byte())
	case SplitNeuron:
		if s.Neuron = r.neuron(new(nn.Element)); extended {
			s.At = r.float(r.byte())
		}
	case SplitCase:
		s.Case = query.PartID(r.index())
	}
	if s.Refutations = list(r, refutations, func() Combination { return r.combination(extended) }); extended {
		s.Claims = list(r, r.index(), func() Claims {
			last := new(nn.Element)
			return Claims{r.neuronWeights(last), r.neuronWeights(last), r.neuronWeights(last), r.neuronWeights(last)}
		})
	}
	return s
}

func (r *reader) combination(extended bool) Combination {
	var last nn.Element
	c := Combination{
		Atoms:  r.atoms(),
		Cuts:   list(r, r.index(), func() Cut { return Cut{Neuron: r.neuron(&last), Argument: r.weight(), Output: r.weight()} }),
		Slopes: r.neuronWeights(&last),
	}
	if extended {
		c.UpperSlopes = r.neuronWeights(&last)
	}
	return c
}

func (r *reader) atoms() []AtomWeight {
	return list(r, r.index(), func() AtomWeight { return AtomWeight{Atom: query.PartID(r.index()), Weight: r.weight()} })
}

func (r *reader) neuronWeights(last *nn.Element) []NeuronWeight {
	return list(r, r.index(), func() NeuronWeight { return NeuronWeight{Neuron: r.neuron(last), Weight: r.weight()} })
}

func (r *reader) neuron(last *nn.Element) nn.Element {
	if code := r.index(); code%2 == 1 {
		*last = nn.Element{Node: nn.NodeID(code / 2), Index: int32(r.index())}
	} else if last.Index += int32(code / 2); last.Index < 0 {
		r.fail("an index is out of range")
	}
	return *last
}

func (r *reader) weight() Weight {
	tag := r.byte()
	if tag != tagFraction && tag != tagNegativeFraction {
		return Weight{Value: r.float(tag)}
	}
	num, den := r.integer(), r.integer()
	if den.Sign() == 0 {
		r.fail("a denominator is 0")
		return Weight{}
	}
	if tag == tagNegativeFraction {
		num.Neg(num)
	}
	return Weight{Exact: new(big.Rat).SetFrac(num, den)}
}

func (r *reader) integer() *big.Int {
	size := r.index()
	if size > maxIntegerBytes {
		r.fail("a fraction is too long")
		size = 0
	}
	return new(big.Int).SetBytes(r.bytes(size))
}

func (r *reader) float(tag byte) float64 {
	x := math.NaN()
	switch {
	case tag < tagFloat32:
		return float64(tag) / 128
	case tag == tagFloat32:
		x = float64(math.Float32frombits(binary.LittleEndian.Uint32(r.bytes(4))))
	case tag == tagFloat64:
		x = math.Float64frombits(binary.LittleEndian.Uint64(r.bytes(8)))
	}
	if !finite(x) {
		r.fail("a number is not finite")
		return 0
	}
	return x
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
