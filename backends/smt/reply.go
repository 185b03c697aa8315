package smt

import (
	"cmp"
	"math/big"
	"regexp"
	"strings"
	"sync"

	"proofmap/backends"
	"proofmap/backends/process"
	"proofmap/cells"
	"proofmap/encoder"
	"proofmap/inputs"
	"proofmap/query"
	"proofmap/smtlib"
)

// Status is what a solver said.
type Status uint8

// The statuses.
const (
	Failed Status = iota // it gave up, printed an error, or said nothing
	Unsat
	Sat
	DeltaSat // dReal's: some point nearly meets the constraints
)

// Reasons for an unknown answer, when a solver's model fails to be confirmed.
const (
	ReasonSpurious = "the solver's model is not a real counterexample"
	ReasonDeltaSat = "delta-sat, but its box holds no confirmed counterexample"
)

// A Reply is a solver's answer to one script.
type Reply struct {
	Status Status
	Reason string              // why it Failed
	Model  map[string]*big.Rat // the rational values; for dReal, the middles of its box
	Tag    string              // what it echoed after its verdict for [Question.Write], or ""

	noModel bool // it went on to refuse get-value, as it should after unsat
}

func failed(reason string) Reply { return Reply{Reason: reason} }

// replyPatterns are compiled on first use, to keep start-up short.
var replyPatterns = sync.OnceValue(func() (p struct{ status, complaint, noModel, side, tag *regexp.Regexp }) {
	p.status = regexp.MustCompile(`(?m)^[ \t]*(unsat|sat|delta-sat(?: with delta = \S+)?|unknown|timeout)[ \t]*$`)
	p.complaint = regexp.MustCompile(`(?i)\berror\b|terminate called|undeclared variable`)
	p.noModel = regexp.MustCompile(`(?i)model|value|unsatisfiable`)
	p.side = regexp.MustCompile(`(?m)^(x\d+) : \[(\S+), (\S+)\][ \t]*$`)
	p.tag = regexp.MustCompile(`(?m)^[ \t]*"?(` + tagPrefix + `[0-9a-f]+)`)
	return p
})

// ReadReply reads what a solver printed for a script of [Question.Write].
//
// Z3 drops a command that it can't read and goes on, so any error voids the
// reply. The exception is the refusal to print a model after unsat.
func ReadReply(output []byte) Reply {
	patterns := replyPatterns()
	output, err := inputs.Text(output)
	if err != nil {
		return failed(err.Error())
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(output), "\r\n", "\n"), "\r", "\n")
	statuses := patterns.status.FindAllStringSubmatchIndex(text, 2)
	switch {
	case strings.TrimSpace(text) == "":
		return failed("the solver printed no answer")
	case len(statuses) == 0:
		return failed("the solver printed no answer: " + excerpt(text))
	case len(statuses) > 1:
		return failed("the solver printed more than one answer")
	}
	before, status, after := text[:statuses[0][0]], text[statuses[0][2]:statuses[0][3]], text[statuses[0][1]:]
	switch {
	case patterns.complaint.MatchString(before):
		return failed("the solver printed an error: " + excerpt(before))
	case status == "timeout":
		return failed(query.ReasonTimeout)
	case status == "unknown":
		return failed("the solver answered unknown")
	}

	reply := Reply{Status: Unsat}
	if tag := patterns.tag.FindStringSubmatch(after); tag != nil {
		reply.Tag = tag[1]
	}
	if complaints := patterns.complaint.FindAllStringIndex(after, 2); len(complaints) > 0 {
		reply.noModel = status == "unsat" && len(complaints) == 1 && patterns.noModel.MatchString(after)
		if !reply.noModel {
			return failed("the solver printed an error: " + excerpt(after))
		}
	}
	if status != "unsat" {
		if reply.Status, reply.Model = Sat, readModel(after); status != "sat" {
			reply.Status = DeltaSat
		}
	}
	return reply
}

func excerpt(text string) string { return process.Excerpt([]byte(text)) }

// replyOf also weighs how the solver ended, and its stderr.
func replyOf(result process.Result) Reply {
	reply := ReadReply(result.Stdout)
	switch failure := result.Failure(); {
	case failure != "" && len(result.Stderr) == 0 && len(result.Stdout) > 0 && reply.Status == Failed:
		return reply
	case failure != "" && (!reply.noModel || !result.State.Exited()):
		return failed("the solver failed: " + failure)
	case replyPatterns().complaint.Match(result.Stderr) || (len(result.Stdout) == 0 && len(result.Stderr) > 0):
		return failed("the solver printed an error: " + process.Excerpt(result.Stderr))
	}
	return reply
}

// readModel reads the lines of dReal's box, and the replies to get-value and
// get-model. It leaves out what it can't read, such as an algebraic number.
func readModel(text string) map[string]*big.Rat {
	model := map[string]*big.Rat{}
	setMiddle := func(name string, lo, hi smtlib.Term) {
		low, lowErr := lo.Rational()
		high, highErr := hi.Rational()
		if cmp.Or(lowErr, highErr) == nil {
			model[name] = cells.Interval{Lo: low, Hi: high}.Middle()
		}
	}
	for _, side := range replyPatterns().side.FindAllStringSubmatch(text, -1) {
		setMiddle(side[1], smtlib.Symbol(side[2]), smtlib.Symbol(side[3]))
	}
	terms, _ := smtlib.Parse(text) // the terms before a fault still count
	for _, list := range terms {
		for _, entry := range list.Items {
			switch items := entry.Items; {
			case len(items) == 2:
				setMiddle(items[0].Text, items[1], items[1])
			case len(items) == 5 && entry.Head() == "define-fun":
				setMiddle(items[1].Text, items[4], items[4])
			}
		}
	}
	return model
}

// point returns the model's point, moved into the box. An input that the model
// lacks is at the middle of its range.
func (r Reply) point(box cells.Box) cells.Point {
	point := box.Centre()
	for i := range point {
		if value := r.Model[encoder.InputName(i)]; value != nil {
			point[i] = box[i].Clamp(value)
		}
	}
	return point
}

// Answer turns the reply for a task into a verdict. A model counts only if it,
// or a point near it, is confirmed.
func (r Reply) Answer(task query.Task) query.Answer {
	switch {
	case r.Status == Failed:
		return query.Undecided(r.Reason)
	case r.Status == Unsat:
		return query.Answer{Verdict: query.Proved}
	case r.Status == Sat && len(r.Model) == 0 && len(task.Box) > 0:
		return query.Undecided("the solver answered sat, but printed no model")
	}
	point := r.point(task.Box)
	if witness, found := backends.Witness(task, point.Floats()); found {
		return query.Answer{Verdict: query.Violated, Witness: witness}
	}
	if backends.Confirm(task, point) == nil {
		return query.Answer{Verdict: query.Violated, Witness: point}
	}
	if r.Status == DeltaSat {
		return query.Undecided(ReasonDeltaSat)
	}
	return query.Undecided(ReasonSpurious)
}
