package coverage

import (
	"context"

	"proofmap/coverage/feed"
)

// Progress is told how far a job has come. It may be nil.
type Progress func(done, total int)

// Report calls p, if there is one.
func (p Progress) Report(done, total int) {
	if p != nil {
		p(done, total)
	}
}

// Measure shows every image of a suite to the trackers. It holds one batch of
// images at a time.
func Measure(ctx context.Context, n *Network, suite feed.Source, trackers []*Tracker, progress Progress) error {
	return stream(ctx, n, suite, progress, func(_ int, a Activity) error {
		for _, t := range trackers {
			t.Add(a)
		}
		return nil
	})
}

func stream(ctx context.Context, n *Network, source feed.Source, progress Progress, visit func(index int, a Activity) error) error {
	lanes := Lanes(n)
	probe := NewProbe(n, source.Format(), lanes)
	var item feed.Item
	for done := 0; done < source.Len() && ctx.Err() == nil; done += lanes {
		batch := min(lanes, source.Len()-done)
		for lane := range batch {
			if err := source.Next(&item); err != nil {
				return err
			}
			probe.Set(lane, item.Image)
		}
		probe.Forward()
		for lane := range batch {
			if err := visit(done+lane, probe.Activity(lane)); err != nil {
				return err
			}
		}
		progress.Report(done+batch, source.Len())
	}
	return ctx.Err()
}
