// Package plan chooses the lemmas that lead a solver through a proof. Nothing rests on
// it: if it is wrong, one of the questions of package lemma is sat.
//
// It follows a certificate's tree (tree.go), and bounds each region in floating point
// (region.go), with backward passes (pass.go) and pieces of curves (table.go). Each bound
// is a line that can later be made a fact, with exact multipliers (exact.go). Only those
// that a leaf needs ever are (leaf.go).
package plan

import (
	"context"
	"errors"
	"math"

	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/internal/crosscheck/lemma"
	"proofmap/query"
)

// A Planner plans proofs, which share its pieces of curves. The zero value is ready, and
// is safe for concurrent use.
type Planner struct{ table table }

// An Unsuited error says that a query has no lemmas, whatever its box.
type Unsuited struct{ error }

// ErrViolated says that the claim to be proved is false.
var ErrViolated = errors.New("the claim has a counterexample")

type lowered struct {
	network *lemma.Network
	err     error
}

// A job is one proof being planned.
type job struct {
	*lemma.Network
	ctx       context.Context
	table     *table
	task      query.Task
	condition query.Condition
	steps     certificate.Proof
	atPoint   bool
	bits      int // of each rounded factor
	curved    bool
	scratch   scratch
}

// Factors are short, since solvers read long numbers slowly. A point may lie much nearer
// to the edge of the violation than a proof does.
const regionBits, pointBits = 32, 50

func (p *Planner) newJob(ctx context.Context, task query.Task) (*job, error) {
	l := query.Derive(task.Query, func(q *query.Query) (l lowered) {
		l.network, l.err = lemma.NewNetwork(q)
		return l
	})
	if l.err != nil {
		return nil, Unsuited{l.err}
	}
	j := &job{Network: l.network, ctx: ctx, table: &p.table, task: task, condition: task.Query.Violation, steps: certificate.Proof{{}}, bits: regionBits}
	for i := range j.Values {
		j.curved = j.curved || j.Values[i].Kind == lemma.Curve || j.Values[i].Kind == lemma.Product
	}
	j.scratch = newScratch(len(j.Values))
	return j, nil
}

// Prove emits the questions that show that no point of a task's box violates its query.
// The certificate is nil, or one that the checker has accepted.
func (p *Planner) Prove(ctx context.Context, task query.Task, steps certificate.Proof, emit func([]*lemma.Question) error) error {
	var cover []*lemma.Question
	if steps != nil && steps[0].Shear != nil {
		sheared := steps[0].Shear.Apply(task)
		cover, task = append(cover, lemma.ShearCover(*steps[0].Shear, task.Box, sheared.Box)), sheared
	}
	j, err := p.newJob(ctx, task)
	if err != nil {
		return err
	} else if steps != nil {
		j.steps = steps
	}
	if err := emit(cover); err != nil {
		return err
	}
	return lemma.Prove(j.Network, j.condition, task.Box, emit, func(whole *lemma.Region) error {
		_, err := j.follow(0, j.root(whole, task.Box))
		return err
	})
}

// Confirm emits the questions that show that a point of a task's box violates its query.
func (p *Planner) Confirm(ctx context.Context, task query.Task, point cells.Point, emit func([]*lemma.Question) error) error {
	j, err := p.newJob(ctx, task)
	if err != nil {
		return err
	}
	j.atPoint, j.bits = true, pointBits
	return lemma.ProvePoint(j.Network, j.condition, task.Box, point, emit, func(negation query.Condition, whole *lemma.Region) error {
		j.condition = negation
		_, err := j.follow(0, j.root(whole, point.Box()))
		return err
	})
}

// short rounds to the job's precision.
func (j *job) short(x float64) float64 { return rounded(x, j.bits, math.Round) }

func rounded(x float64, bits int, round func(float64) float64) float64 {
	fraction, exponent := math.Frexp(x)
	return math.Ldexp(round(math.Ldexp(fraction, bits)), exponent-bits)
}

func finite(xs ...float64) bool {
	for _, x := range xs {
		if !(math.Abs(x) <= math.MaxFloat64) {
			return false
		}
	}
	return true
}

func width(r cells.Range) float64 { return r.Hi - r.Lo }
