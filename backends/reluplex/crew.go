package reluplex

import (
	"context"
	"sync"
	"sync/atomic"

	"proofmap/backends"
)

// A crew is the helpers that prove parts of one region on borrowed cores. Each of
// them, and their lender, gives a core back when it finishes, but for the last,
// whose core the lender goes on with. So no core is held by one who waits.
type crew struct {
	ctx     context.Context
	dismiss context.CancelFunc
	cores   backends.Cores
	helpers sync.WaitGroup
	working atomic.Int32 // helpers, less 1 once the lender has finished
}

// lend has a region proved on a core that has been acquired. The crew may be nil.
func (w *worker) lend(c *crew, n *region) *crew {
	if c == nil {
		c = &crew{cores: w.cores}
		c.ctx, c.dismiss = context.WithCancel(w.ctx)
	}
	c.working.Add(1)
	c.helpers.Go(func() {
		defer c.leave()
		w.newWorker(c.ctx).prove(n)
	})
	return c
}

func (c *crew) leave() {
	if c.working.Add(-1) >= 0 {
		c.cores.Release()
	}
}

// wait returns when the helpers have finished, or stopped if they aren't needed.
func (c *crew) wait(needed bool) {
	defer c.dismiss()
	if c.leave(); !needed {
		c.dismiss()
	}
	c.helpers.Wait()
}
