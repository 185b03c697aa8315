package nnet

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"proofmap/nn"
)

// A reader hands out the lines of a file that hold numbers.
type reader struct {
	path     string
	rest     []byte
	newline  []byte
	line     int
	cutShort bool
}

func newReader(path string, text []byte) *reader {
	r := &reader{path: path, rest: text, newline: []byte("\n")}
	if !bytes.Contains(text, r.newline) {
		r.newline = []byte("\r")
	}
	// A cut inside the last number would leave another number. It shows where
	// lines end in a comma, and the last has neither that nor a line break.
	lastBreak := bytes.LastIndex(text, r.newline)
	r.cutShort = lastBreak > 0 && !isSeparator(text[len(text)-1]) && lastBreak < len(text)-1 &&
		bytes.HasSuffix(bytes.TrimSpace(text[:lastBreak]), []byte(",")) && !bytes.HasPrefix(text[lastBreak+1:], []byte("//"))
	return r
}

func (r *reader) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", r.path, max(r.line, 1), fmt.Sprintf(format, args...))
}

// next skips comments and empty lines, and returns nil at the end.
func (r *reader) next() []byte {
	for len(r.rest) > 0 {
		var line []byte
		line, r.rest, _ = bytes.Cut(r.rest, r.newline)
		r.line++
		if line = skipSeparators(line); len(line) > 0 && !bytes.HasPrefix(line, []byte("//")) {
			return line
		}
	}
	return nil
}

func (r *reader) end() error {
	if r.next() != nil {
		return r.errorf("there is more after the last layer that the header announces")
	}
	if r.cutShort {
		return r.errorf("the file is truncated: its last number lacks the comma that ends the other lines")
	}
	return nil
}

// appendLine reads a line that must hold one of the given numbers of values.
func (r *reader) appendLine(values []float64, what string, lengths ...int) ([]float64, error) {
	line, before := r.next(), len(values)
	if line == nil {
		return nil, r.errorf("the file is truncated: it ends before %s", what)
	}
	for len(line) > 0 {
		value, length, ok := number(line)
		if !ok {
			return nil, r.errorf("expected %s, found %.40q", what, line[:length])
		}
		values, line = append(values, value), skipSeparators(line[length:])
	}
	if !slices.Contains(lengths, len(values)-before) {
		return nil, r.errorf("expected %d values for %s, found %d", lengths[0], what, len(values)-before)
	}
	return values, nil
}

func (r *reader) list(what string, lengths ...int) ([]float64, error) {
	return r.appendLine(nil, what, lengths...)
}

func (r *reader) counts(what string, n int) ([]int, error) {
	values, err := r.list(what, n)
	counts := make([]int, len(values))
	for i, v := range values {
		if v < 1 || v > nn.MaxElements || v != math.Trunc(v) {
			return nil, r.errorf("expected whole numbers from 1 to %d for %s, found %v", nn.MaxElements, what, v)
		}
		counts[i] = int(v)
	}
	return counts, err
}

func (r *reader) matrix(what string, rows, cols int) (values []float64, err error) {
	if err := (nn.Shape{rows, cols}).Check(); err != nil {
		return nil, r.errorf("%v", err)
	}
	// A value takes two bytes at least, so a false header can't claim much memory.
	values = make([]float64, 0, min(rows*cols, len(r.rest)/2))
	for range rows {
		if values, err = r.appendLine(values, what, cols); err != nil {
			return nil, err
		}
		row := values[len(values)-cols:]
		if i := slices.IndexFunc(row, notFinite); i >= 0 {
			return nil, r.errorf("value %d of %s is %v, but weights must be finite", i+1, what, row[i])
		}
	}
	return values, nil
}

func notFinite(v float64) bool { return !(math.Abs(v) <= math.MaxFloat64) }
