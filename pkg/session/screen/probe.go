package screen

import (
	"context"
	"fmt"
	"image"
	"sync/atomic"
	"time"
)

// Latency is the time from a key to the first pixel that it changed.
type Latency struct {
	Outcome
	Took time.Duration
}

// Probe times a key. It waits until the screen is calm, then calls press, which must send the key
// and call sending just before it is written. Cursors, and parts of the screen that have been
// changing by themselves, are left out. Probes take turns. Watch.Timeout is allowed once for
// the key, and once, with some seconds to learn the screen, before it. Watch.Ignore must be empty.
func (s *Screen) Probe(ctx context.Context, watch Watch, press func(sending func()) error) (Latency, error) {
	const learning = 4 * horizon
	select {
	case s.probing <- struct{}{}:
		defer func() { <-s.probing }()
	case <-ctx.Done():
		return Latency{}, context.Cause(ctx)
	}
	w := s.newWatcher(watch)
	defer w.stop()
	w.Timeout += learning
	w.deadline = w.deadline.Add(learning)

	var (
		sent      atomic.Pointer[time.Time]
		known     *restless
		out       Latency
		explained image.Rectangle
	)
	w.onChange = func(c change) bool {
		switch at := sent.Load(); {
		case at == nil || c.at.Before(*at):
			known.catchUp(&w.surface.record)
			return at == nil
		case out.Frame != 0:
		case !known.explains(&c):
			out = Latency{Outcome{c.frame, c.box}, c.at.Sub(*at)}
			return true
		case c.cause == drawn:
			explained = c.box
			known.catchUp(&w.surface.record)
		}
		return false
	}
	err := w.run(ctx, func(fresh bool) (bool, time.Time) {
		if fresh {
			known = w.restless()
		}
		known.catchUp(&w.surface.record)
		// An earlier input that has drawn nothing yet may be about to.
		calmAt := known.calmAt
		if due := s.lastInput().Add(horizon); known.inputs != s.inputs.Load() && due.After(calmAt) {
			calmAt = due
		}
		return !time.Now().Before(calmAt), calmAt
	})
	if err != nil {
		return Latency{}, w.explain(err, func() string {
			return fmt.Sprintf("no key was pressed, because the screen keeps changing by itself, last in %s; give a region that leaves that out", describe(known.lastSeen))
		})
	}

	if err := press(func() { sent.Store(new(time.Now())) }); err != nil {
		return Latency{}, err
	}
	w.Timeout, w.deadline = watch.Timeout, time.Now().Add(watch.Timeout)
	var result Latency
	err = w.run(ctx, func(fresh bool) (bool, time.Time) {
		if at, rec := sent.Load(), &w.surface.record; fresh && out.Frame == 0 && at != nil && rec.bornAt.After(*at) {
			out = Latency{Outcome{rec.born, w.parts[0].Rectangle}, rec.bornAt.Sub(*at)}
		}
		result = out
		return out.Frame != 0, time.Time{}
	})
	return result, w.explain(err, func() string {
		if explained.Empty() {
			return "the key changed no pixel that is watched"
		}
		// The key's own echo may be what keeps that part left out, so the next probe learns afresh.
		w.surface.restless = nil
		return fmt.Sprintf("the key changed no pixel that is watched, unless in %s, which changes by itself", describe(explained))
	})
}

// restless returns what earlier probes learned of the watched region, or starts to learn it.
// Only the probe whose turn it is may use it.
func (w *watcher) restless() *restless {
	f, region := w.surface, w.parts[0].Rectangle
	if f.restless == nil || f.restless.region != region {
		f.restless = &restless{region: region, calmAt: f.record.bornAt.Add(horizon)}
		f.restless.holdOff(w.screen.lastInput().Add(horizon))
	}
	return f.restless
}
