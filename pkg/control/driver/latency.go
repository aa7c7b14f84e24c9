package driver

import (
	"context"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
)

func (c *client) WatchLatency(emit func(control.LatencyEvent)) func() {
	return background(func(ctx context.Context) {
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
}
