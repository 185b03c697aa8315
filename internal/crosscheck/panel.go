package crosscheck

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"proofmap/backends"
	"proofmap/backends/smt"
	"proofmap/encoder"
	"proofmap/internal/crosscheck/lemma"
	"proofmap/internal/crosscheck/plan"
	"proofmap/query"
)

// A Panel is the solvers that give a second opinion together. It is used once.
type Panel struct {
	Solvers []*smt.Backend
	Timeout time.Duration // for each script

	planner plan.Planner
	shared  sync.Map // for each key, a func that returns the question's outcome

	mu      sync.Mutex
	idle    map[sessionKey][]*smt.Session
	account account
}

type sessionKey struct {
	solver *smt.Backend
	logic  lemma.Logic
}

// first returns the first solver that has one of some dialects, or nil.
func (p *Panel) first(dialects ...encoder.Dialect) *smt.Backend {
	if i := slices.IndexFunc(p.Solvers, func(s *smt.Backend) bool { return slices.Contains(dialects, s.Solver.Dialect) }); i >= 0 {
		return p.Solvers[i]
	}
	return nil
}

// exact returns the solver for linear questions, or nil. dReal rounds as it simplifies.
func (p *Panel) exact() *smt.Backend { return p.first(encoder.Z3, encoder.CVC5) }

// A refusal is a question that a solver didn't find unsat.
type refusal struct {
	*lemma.Question
	solver, reason string
}

func (r refusal) Error() string {
	return fmt.Sprintf("%s didn't prove %s: %s", r.solver, r.About, r.reason)
}

// answer puts a batch to the solver that suits it. If there is none, it returns what is then
// taken on trust. That is only ever a band or a value that outward rounding gave.
func (p *Panel) answer(ctx context.Context, b batch) (trust string, err error) {
	q := b[0]
	if q.Key == "" {
		return p.route(ctx, b)
	}
	once, _ := p.shared.LoadOrStore(q.Key, sync.OnceValues(func() (string, error) { return p.route(ctx, b) }))
	return once.(func() (string, error))()
}

func (p *Panel) route(ctx context.Context, b batch) (trust string, err error) {
	q, z3, dreal := b[0], p.first(encoder.Z3), p.first(encoder.DReal)
	switch {
	case q.Topic == lemma.Envelope:
		return p.routeEnvelope(ctx, q)
	case q.Topic == lemma.ExpValue && (z3 == nil || dreal != nil), q.Topic == lemma.ErfValue && z3 == nil: // no envelope uses it
		return "", nil
	case q.Topic == lemma.ExpValue && p.first(encoder.CVC5) == nil:
		return "the values of exp at some points; add cvc5 to --with", nil
	case q.Topic == lemma.ExpValue:
		return "", p.ask(ctx, p.first(encoder.CVC5), b)
	case q.Logic == lemma.Polynomials && z3 != nil:
		return "", p.ask(ctx, z3, b)
	case q.Logic == lemma.Polynomials && q.Topic == lemma.Step:
		return "the planes around products; add z3 to --with", nil
	}
	return "", p.ask(ctx, p.exact(), b)
}

func (p *Panel) routeEnvelope(ctx context.Context, q *lemma.Question) (trust string, err error) {
	z3, dreal, envelopes := p.first(encoder.Z3), p.first(encoder.DReal), fmt.Sprint("the envelopes of ", q.Piece.Curve())
	question, writable := envelopeQuestion(q.Piece)
	switch forDReal := dreal != nil && (z3 == nil || q.Logic == lemma.NoLogic || q.Piece.UsesExp()); {
	case forDReal && writable:
		return "", p.askDReal(ctx, dreal, q, question)
	case !writable && (q.Logic == lemma.NoLogic || (forDReal && z3 != nil)):
		return envelopes + ", which no solver has", nil
	case q.Logic == lemma.NoLogic:
		return envelopes + "; add dreal to --with", nil
	case z3 == nil:
		return envelopes + "; add z3 to --with", nil
	}
	p.note(func(a *account) {
		a.usesExp, a.usesErf = a.usesExp || q.Piece.UsesExp(), a.usesErf || q.Piece.UsesErf()
	})
	return "", p.ask(ctx, z3, batch{q})
}

// ask halves a batch that has a model, to name the question at fault.
func (p *Panel) ask(ctx context.Context, solver *smt.Backend, b batch) error {
	reply, err := p.check(ctx, solver, b)
	switch {
	case err == nil && reply.Status == smt.Unsat:
		p.note(func(a *account) { a.count(solver.Name(), b[0].Topic, len(b)) })
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		reply.Reason = query.ReasonTimeout
	case err != nil:
		reply.Reason = err.Error()
	case reply.Status != smt.Failed && len(b) > 1:
		if err := p.ask(ctx, solver, b[:len(b)/2]); err != nil {
			return err
		}
		return p.ask(ctx, solver, b[len(b)/2:])
	case reply.Status != smt.Failed:
		reply.Reason = "it found a model"
	}
	return refusal{b[0], solver.Name(), reply.Reason}
}

// check takes a process that is idle, so there are no more for a solver and logic than cores.
func (p *Panel) check(ctx context.Context, solver *smt.Backend, b batch) (smt.Reply, error) {
	key, session := sessionKey{solver, b[0].Logic}, &smt.Session{Solver: solver.Solver, Logic: string(b[0].Logic)}
	p.note(func(*account) {
		if idle := p.idle[key]; len(idle) > 0 {
			session, p.idle[key] = idle[len(idle)-1], idle[:len(idle)-1]
		}
	})
	defer p.note(func(*account) { p.idle[key] = append(p.idle[key], session) })
	script := lemma.Script(b)
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	return session.Check(ctx, script)
}

func (p *Panel) note(change func(*account)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle == nil {
		p.idle = map[sessionKey][]*smt.Session{}
	}
	change(&p.account)
}

func (p *Panel) close() {
	for _, sessions := range p.idle {
		for _, s := range sessions {
			s.Close()
		}
	}
}

// A sitting answers one claim's batches, on its own core and on any that are spare.
type sitting struct {
	*Panel
	spare   backends.Cores
	helpers sync.WaitGroup

	mu     sync.Mutex
	trusts []string
	err    error
}

func (s *sitting) put(ctx context.Context, b batch) error {
	answer := func() {
		trust, err := s.answer(ctx, b)
		s.mu.Lock()
		defer s.mu.Unlock()
		if trust != "" && !slices.Contains(s.trusts, trust) {
			s.trusts = append(s.trusts, trust)
		}
		if s.err == nil {
			s.err = err
		}
	}
	if s.spare.TryAcquire() {
		s.helpers.Go(func() {
			defer s.spare.Release()
			answer()
		})
	} else {
		answer()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}
