package process

// The system's account of a program holds only the descendants that were waited for,
// and as its peak only the largest process, or even ours before the exec. So a
// meter also samples the program's tree while it runs, where /proc allows that.

import (
	"context"
	"os"
	"sync"
	"time"
)

// Usage is what programs have used, with their descendants.
type Usage struct {
	CPU  time.Duration
	Peak int64 // resident bytes; 0 if the system doesn't tell
}

// A Meter adds up the usage of the programs that [Run] runs, one after another.
type Meter struct {
	mu    sync.Mutex
	total Usage
}

type meterKey struct{}

// Attach returns a context whose programs the meter measures.
func (m *Meter) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

// Usage returns the total so far, with the last sample of a program that is still being killed.
func (m *Meter) Usage() Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.total
}

// The pause between samples doubles from the first to the last, since most
// solver calls are short. Once a meter has seen a solver's size, it starts later: a call
// that ends so soon has grown little, and sampling counts as our own time.
const firstPause, laterPause, lastPause = 2 * time.Millisecond, 16 * time.Millisecond, 64 * time.Millisecond

// leastSolver is less than any solver holds once it is loaded.
const leastSolver = 4 << 20

// A gauge follows one program for a meter. A nil one does nothing.
type gauge struct {
	meter   *Meter
	leader  int
	alone   bool
	pause   time.Duration
	cpu     map[int]time.Duration // of each process that was seen
	counted time.Duration         // what the meter has been told
}

func newGauge(ctx context.Context, leader int, alone bool) *gauge {
	meter, metered := ctx.Value(meterKey{}).(*Meter)
	if !metered {
		return nil
	}
	g := &gauge{meter: meter, leader: leader, alone: alone, pause: firstPause, cpu: map[int]time.Duration{}}
	if meter.Usage().Peak > leastSolver {
		g.pause = laterPause
	}
	return g
}

// due says when to take the next sample.
func (g *gauge) due() <-chan time.Time {
	if g == nil {
		return nil
	}
	defer func() { g.pause = min(2*g.pause, lastPause) }()
	return time.After(g.pause)
}

// glance is a sample, but of a program alone it takes only the peak. The system's account of
// its time will be whole.
func (g *gauge) glance() {
	if g.alone {
		g.report(Usage{Peak: peakSoFar(g.leader)})
	} else {
		g.sample()
	}
}

func (g *gauge) sample() {
	if g == nil {
		return
	}
	var together int64
	eachInTree(g.leader, func(pid int, u Usage) { g.cpu[pid], together = max(g.cpu[pid], u.CPU), together+u.Peak })
	var sampled time.Duration
	for _, cpu := range g.cpu {
		sampled += cpu
	}
	g.report(Usage{sampled, together})
}

func (g *gauge) finish(state *os.ProcessState) {
	if g != nil {
		g.report(Usage{state.UserTime() + state.SystemTime(), peakOf(state)})
	}
}

// report takes a lower bound on the program's usage.
func (g *gauge) report(u Usage) {
	g.meter.mu.Lock()
	defer g.meter.mu.Unlock()
	total, more := &g.meter.total, max(u.CPU-g.counted, 0)
	total.CPU, total.Peak, g.counted = total.CPU+more, max(total.Peak, u.Peak), g.counted+more
}
