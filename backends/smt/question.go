package smt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"proofmap/encoder"
	"proofmap/query"
)

// Encoding says how much of our own analysis goes into a script.
type Encoding uint8

// The encodings.
const (
	Auto     Encoding = iota // chosen for each query by [Format.For]
	Plain                    // the graph as it is
	Assisted                 // with the neuron ranges that package bounds finds
)

var encodingNames = []string{"auto", "plain", "assisted"}

func (e Encoding) String() string { return encodingNames[e] }

// Set reads an encoding's name.
func (e *Encoding) Set(name string) error {
	i := slices.Index(encodingNames, strings.ToLower(name))
	if i < 0 {
		return fmt.Errorf("choose from %s", strings.Join(encodingNames, ", "))
	}
	*e = Encoding(i)
	return nil
}

// Type names an encoding in a flag's help.
func (*Encoding) Type() string { return "encoding" }

// A Format is a way to write tasks.
type Format struct {
	Dialect  encoder.Dialect
	Encoding Encoding
}

// For resolves [Auto]: plain where that is exact and linear, and for dReal
// wherever it has the functions; else assisted.
func (f Format) For(q *query.Query) Format {
	if f.Encoding != Auto {
		return f
	}
	if f.Encoding = Assisted; encoder.Exact(q) || (f.Dialect == encoder.DReal && encoder.Check(q, f.Dialect, false) == nil) {
		f.Encoding = Plain
	}
	return f
}

// Check returns why the format can't write a query's tasks.
func (f Format) Check(q *query.Query) error {
	return encoder.Check(q, f.Dialect, f.For(q).Encoding == Assisted)
}

// Question returns the one script for a task. If ctx ends, it may lack some ranges.
func (f Format) Question(ctx context.Context, task query.Task) Question {
	question := Question{Task: task, Dialect: f.Dialect}
	if f.For(task.Query).Encoding == Assisted {
		question.Facts = f.factsOf(ctx, task)
	}
	return question
}

// A Question is one script.
type Question struct {
	Task    query.Task
	Dialect encoder.Dialect
	Facts   *encoder.Facts // nil for the plain encoding
}

func (q Question) encoding() Encoding {
	if q.Facts == nil {
		return Plain
	}
	return Assisted
}
