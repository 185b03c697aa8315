package memory

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"time"
)

// ErrExceeded is the cause of a guarded context that ended for want of memory.
var ErrExceeded = errors.New("out of memory")

const (
	// Fresh pages come at a gigabyte or two a second, so little slips by in a period.
	period = 20 * time.Millisecond
	// patience is how long stopped work has to let go, before more is stopped.
	patience = time.Second
)

type guard struct {
	cancel  context.CancelCauseFunc
	solvers []solver
	stopped time.Time
}

type solver struct {
	pid   int
	since time.Time
}

type guardKey struct{}

var watch struct {
	sync.Mutex
	guards  []*guard // oldest first
	running bool
}

// Guard returns a context that ends with [ErrExceeded] if the process passes the
// limit, and its work is the likeliest cause. Call release when the work is over.
func Guard(ctx context.Context) (guarded context.Context, release func()) {
	g := new(guard)
	guarded, g.cancel = context.WithCancelCause(context.WithValue(ctx, guardKey{}, g))
	watch.Lock()
	defer watch.Unlock()
	if watch.guards = append(watch.guards, g); !watch.running {
		watch.running = true
		time.AfterFunc(period, inspect)
	}
	return guarded, func() {
		g.cancel(nil)
		watch.Lock()
		defer watch.Unlock()
		watch.guards = slices.DeleteFunc(watch.guards, func(other *guard) bool { return other == g })
	}
}

// Exceeded reports whether a guard has ended ctx.
func Exceeded(ctx context.Context) bool { return errors.Is(context.Cause(ctx), ErrExceeded) }

// Count adds a child process and its descendants to the work that ctx guards,
// if any, until forget is called.
func Count(ctx context.Context, pid int) (forget func()) {
	g, guarded := ctx.Value(guardKey{}).(*guard)
	if !guarded {
		return func() {}
	}
	watch.Lock()
	defer watch.Unlock()
	g.solvers = append(g.solvers, solver{pid, time.Now()})
	return func() {
		watch.Lock()
		defer watch.Unlock()
		g.solvers = slices.DeleteFunc(g.solvers, func(other solver) bool { return other.pid == pid })
	}
}

// inspect stops one piece of work if the process is past the limit: the one with
// the largest solvers, or else the oldest, which has had longest to grow.
func inspect() {
	watch.Lock()
	defer watch.Unlock()
	if watch.running = len(watch.guards) > 0; !watch.running {
		return
	}
	defer func() { time.AfterFunc(period, inspect) }()
	var culprit *guard
	var solvers, most int64
	for _, g := range watch.guards {
		if time.Since(g.stopped) < patience {
			return
		}
		var own int64
		for _, s := range g.solvers {
			if time.Since(s.since) >= period { // looking costs a tenth of a short call
				own += heldBy(strconv.Itoa(s.pid))
			}
		}
		if solvers += own; g.stopped.IsZero() && (culprit == nil || own > most) {
			culprit, most = g, own
		}
	}
	if culprit == nil || held()+solvers <= Limit() {
		return
	}
	if debug.FreeOSMemory(); held()+solvers > Limit()/8*7 {
		culprit.stopped = time.Now()
		culprit.cancel(ErrExceeded)
	}
}
