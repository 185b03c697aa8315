package coverage

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Judge says when answers differ. The zero value compares classes.
type Judge struct {
	Regress   bool
	Tolerance float64 // the most that two values of a regressor may differ by
}

// slack is the share of the outputs' size within which a float32 runtime might
// answer otherwise.
const slack = 1e-5

// Class returns the index of the greatest output.
func Class(outputs []float64) int { return max(0, slices.Index(outputs, slices.Max(outputs))) }

// Differ reports whether any two answers differ, and whether they would in
// float32 too. An answer that isn't a number is never clear.
func (j Judge) Differ(answers ...[]float64) (differ, clearly bool) {
	margin := 0.0
	for _, outputs := range answers {
		margin = max(margin, slack*slices.Max(outputs), -slack*slices.Min(outputs))
	}
	if j.Regress {
		_, gap := Widest(answers)
		return !(gap <= j.Tolerance), gap > j.Tolerance+margin
	}
	clearly = true
	for _, scores := range answers {
		class := Class(scores)
		differ = differ || class != Class(answers[0])
		for rival, score := range scores {
			clearly = clearly && (rival == class || scores[class]-score > margin)
		}
	}
	return differ, differ && clearly
}

// Widest returns the output on which answers lie furthest apart, and how far.
func Widest(answers [][]float64) (output int, gap float64) {
	for i := range answers[0] {
		lo, hi := math.Inf(1), math.Inf(-1)
		for _, outputs := range answers {
			lo, hi = min(lo, outputs[i]), max(hi, outputs[i])
		}
		if hi-lo > gap || math.IsNaN(hi-lo) {
			output, gap = i, hi-lo
		}
	}
	return output, gap
}

// Answer returns what outputs say: themselves for a regressor, else their class.
func (j Judge) Answer(outputs []float64) []float64 {
	if j.Regress {
		return outputs
	}
	return []float64{float64(Class(outputs))}
}

// Expected returns the outputs that a label asks for, or nil if it doesn't fit.
// A classifier's label is a class, or has a 1 for it among zeros.
func (j Judge) Expected(label []float64, outputs int) []float64 {
	expected := make([]float64, outputs)
	switch {
	case j.Regress && len(label) == outputs:
		return label
	case j.Regress || outputs < 2:
	case len(label) == outputs:
		if expected[Class(label)] = 1; slices.Equal(expected, label) {
			return expected
		}
	case len(label) == 1 && label[0] == math.Floor(label[0]) && 0 <= label[0] && label[0] < float64(outputs):
		expected[int(label[0])] = 1
		return expected
	}
	return nil
}

// TableDigits is the significant digits of an answer in a table.
const TableDigits = 9

// Digits returns the significant digits of an answer in a caption.
func (j Judge) Digits() int {
	if j.Regress {
		return 3
	}
	return TableDigits
}

// FormatValues writes values with some significant digits, and spaces between.
func FormatValues(values []float64, digits int) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = strconv.FormatFloat(value, 'g', digits, 64)
	}
	return strings.Join(texts, " ")
}
