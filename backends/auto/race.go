package auto

import (
	"cmp"
	"context"
	"slices"
	"time"

	"proofmap/backends"
	"proofmap/internal/workers"
	"proofmap/query"
)

// Only one engine runs at a time, with all the spare cores. The others are paused,
// and lose nothing. The next turn goes to the one that is farthest behind its share.

// turn is the shortest turn. They grow with the time spent, up to a tenth of the engine's share of it.
const turn = 20 * time.Millisecond

// An entrant is one engine in a race.
type entrant struct {
	engine backends.Backend
	weight float64
	// An engine that only searches for counterexamples stops when all that can prove
	// have given up, unless it lasts.
	searches, lasts bool

	turn   *workers.Turn // nil until it starts
	done   chan struct{}
	answer query.Answer // once it is done
	spent  time.Duration
}

// enter returns the function that runs the engine to its end.
func (e *entrant) enter(ctx context.Context, task query.Task, end context.CancelFunc) func() {
	ctx, e.turn = workers.WithTurn(ctx)
	e.done = make(chan struct{})
	return func() {
		defer close(e.done)
		if e.answer = e.engine.Decide(ctx, task); e.answer.Verdict != query.Unknown || e.answer.Reason == query.ReasonRounding {
			end()
		}
	}
}

func (e *entrant) finished() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

func race(ctx context.Context, task query.Task, p plan) query.Answer {
	racing, end := context.WithCancel(ctx)
	defer end()
	// Most tasks end within the head start, and then need no other goroutine.
	first, start, over := p.entrants[0], time.Now(), make(chan struct{})
	run := first.enter(racing, task, end)
	rotate := func() {
		defer close(over)
		p.rotate(racing, task, end, start)
	}
	timer := time.AfterFunc(p.headStart, rotate)
	if run(); timer.Stop() {
		rotate()
	}
	<-over
	return p.result(ctx, task.Query)
}

// rotate ends the first engine's turn, which began at start, and gives out the later ones.
func (p plan) rotate(ctx context.Context, task query.Task, end context.CancelFunc, start time.Time) {
	for e, began := p.entrants[0], start; ; {
		select {
		case <-e.turn.Pause():
		case <-e.done:
		}
		e.spent += time.Since(began)
		if e = p.next(); e == nil || ctx.Err() != nil {
			break
		}
		if began = time.Now(); e.turn == nil {
			go e.enter(ctx, task, end)()
		}
		e.turn.Resume()
		share := time.Duration(float64(began.Sub(start)) * e.weight / p.weight())
		select {
		case <-time.After(max(turn, share/10)):
		case <-e.done:
		}
	}
	end()
	for _, e := range p.entrants {
		if e.done != nil {
			<-e.done
		}
	}
}

// weight is the sum of those of the engines that haven't finished, or 1 if that is more.
func (p plan) weight() (total float64) {
	for _, e := range p.entrants {
		if !e.finished() {
			total += e.weight
		}
	}
	return max(total, 1)
}

// next returns nil if the race is over.
func (p plan) next() (next *entrant) {
	worthwhile := false
	for _, e := range p.entrants {
		if e.finished() {
			continue
		}
		if next == nil || e.spent.Seconds()/e.weight < next.spent.Seconds()/next.weight {
			next = e
		}
		worthwhile = worthwhile || e.lasts || !e.searches
	}
	if !worthwhile {
		return nil
	}
	return next
}

// result is the answer of the engine that decided, or else that came nearest.
func (p plan) result(ctx context.Context, q *query.Query) query.Answer {
	ran := slices.DeleteFunc(slices.Clone(p.entrants), func(e *entrant) bool { return e.done == nil })
	merit := func(e *entrant) float64 {
		switch {
		case e.answer.Verdict != query.Unknown || e.answer.Reason == query.ReasonRounding:
			return 3
		case e.answer.Progress != nil && e.answer.Progress.Share > 0:
			return 1 + e.answer.Progress.Share
		case e == p.entrants[0]:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(ran, func(a, b *entrant) int { return cmp.Compare(merit(a), merit(b)) })
	answer := ran[len(ran)-1].answer
	answer.Attempts = nil
	for _, e := range ran {
		attempt := query.Attempt{Backend: e.engine.Name(), Seconds: e.spent.Seconds(), Reason: e.answer.Reason}
		if answer.Verdict == query.Unknown {
			attempt.Shortfall = e.answer.Progress.Explain(q)
		}
		answer.Attempts = append(answer.Attempts, attempt)
	}
	if answer.Verdict == query.Unknown && ctx.Err() != nil {
		answer.Reason = backends.Stopped(ctx).Reason
	}
	return answer
}
