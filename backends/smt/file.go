package smt

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"

	"proofmap/cells"
	"proofmap/encoder"
	"proofmap/smtlib"
)

// A File says how a question is saved.
type File struct {
	Title   string
	Licence string
	Status  smtlib.Status
	Bare    bool // it asks only for the verdict, as a benchmark in the SMT-LIB library must
}

const tagPrefix = "question-"

// Write writes a self-contained script.
//
// Unless it is bare, the solver echoes a hash of the commands, which Write returns.
// That ties a saved reply to its question. The tag follows the verdict, which so stays
// the first line, and precedes the get-value, at whose error some solvers stop. dReal
// has no echo, and its tag is "".
func (q Question) Write(w io.Writer, f File) (tag string, err error) {
	hash, tagged := sha256.New(), !f.Bare && q.Dialect != encoder.DReal
	out := smtlib.NewPrinter(io.MultiWriter(w, hash))
	out.Header(smtlib.Header{
		Logic: encoder.Logic(q.Task.Query, q.Dialect, q.Facts != nil), Solver: q.Dialect.String(),
		About: f.Title, Licence: f.Licence, Status: f.Status, Models: !f.Bare,
	})
	if out.Comment(q.meaning()); tagged {
		out.Comment("After unsat there is no model, so expect an error from the final get-value.\n" +
			"Save the echoed line with the verdict: it ties the reply to this question.")
	}
	if err := out.Flush(); err != nil {
		return "", err
	}
	hash.Reset()
	if err := encoder.Ask(context.Background(), out, q.Task, q.Dialect, q.Facts); err != nil {
		return "", err
	}
	if tagged {
		tag = fmt.Sprintf("%s%x", tagPrefix, hash.Sum(nil)[:16])
		out.Print(smtlib.Call("echo", smtlib.Quote(tag)))
		encoder.AskModel(out, q.Task, q.Dialect)
	}
	out.Print(smtlib.Call("exit"))
	return tag, out.Flush()
}

func (q Question) meaning() string {
	var h strings.Builder
	fmt.Fprintf(&h, "Written by proofmap in the %v dialect, with the %v encoding. The box is:\n", q.Dialect, q.encoding())
	for i, side := range q.Task.Box {
		fmt.Fprintf(&h, "  %s in [%s, %s]\n", encoder.InputName(i), cells.FormatNumber(side.Lo), cells.FormatNumber(side.Hi))
	}
	h.WriteString("\nunsat: the property holds at every point of the box that meets its assumptions.\n")
	if q.Facts != nil && q.Facts.Folded != nil {
		h.WriteString("  That takes on trust the sums and ranges that proofmap computed for this box.\n")
	} else if q.Facts != nil {
		h.WriteString("  That takes on trust the neuron ranges that proofmap computed for this box.\n")
	}
	switch {
	case q.Dialect == encoder.DReal:
		h.WriteString("delta-sat: the printed box is only a candidate. The property may still hold.")
	case encoder.Exact(q.Task.Query):
		h.WriteString("sat: the property fails at the model's point.")
	default:
		h.WriteString("sat: the model's point is only a candidate, to be confirmed by proofmap import.")
	}
	return h.String()
}

// KnownUnsat reports whether the script is sure to be unsat, given that the property
// holds in its box. A script with bands has more models than the task, and may not be.
func (q Question) KnownUnsat(ctx context.Context) bool {
	if q.Dialect != encoder.DReal && encoder.Exact(q.Task.Query) {
		return true
	}
	return q.Dialect != encoder.DReal && q.Facts != nil && encoder.Refuted(ctx, q.Task, q.Facts)
}
