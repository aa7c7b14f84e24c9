package driver

import (
	"context"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
)

func (c *client) WatchLatency(emit func(control.LatencyEvent)) func() {
	ctx, cancel := context.WithCancel(context.Background())
	var probing sync.WaitGroup
	probing.Go(func() {
		if c.session.Ready(ctx) != nil {
			return
		}
		for second := time.Tick(time.Second); ctx.Err() == nil; {
			// A probe fails only between connections, when there is nothing to measure.
			if took, err := c.session.RoundTrip(ctx); err == nil {
				emit(control.LatencyEvent{SampleMs: milliseconds(took), WallclockUs: wallclock(time.Now())})
			}
			select {
			case <-second:
			case <-ctx.Done():
			}
		}
	})
	return func() {
		cancel()
		probing.Wait()
	}
}
