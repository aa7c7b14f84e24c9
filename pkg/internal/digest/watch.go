package digest

import (
	"context"
	"time"

	"github.com/spicectl/spicectl/pkg/session/screen"
)

const (
	// A guest paints a code in two thousand draws, so looks are spaced out.
	lookEvery = 5 * time.Millisecond
	// The rest of the screen costs more, and is searched less often.
	searchEvery = 100 * time.Millisecond
	// Draws wait while the screen is read, so a search takes it in bands.
	bandRows, codesPerBand = 64, 8
)

// Watch reports the digest on the first display, and then each with another frame counter,
// until ctx ends. It sleeps while the screen is still, and draws never wait for report.
func Watch(ctx context.Context, s *screen.Screen, report func(Digest)) {
	changed := make(chan struct{}, 1)
	wake := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	defer s.OnSurface(func(screen.SurfaceChange) { wake() })()
	defer s.OnDraw(func(d screen.Draw) {
		if d.Primary && !d.Changed.Empty() {
			wake()
		}
	})()

	w := watcher{screen: s, report: report}
	var nextSearch time.Time
	for {
		var searchDue <-chan time.Time
		if !w.look(ctx) {
			if wait := time.Until(nextSearch); wait > 0 {
				searchDue = time.After(wait)
			} else {
				w.search(ctx)
				nextSearch = time.Now().Add(searchEvery)
			}
		}
		select {
		case <-time.After(lookEvery):
		case <-ctx.Done():
			return
		}
		select {
		case <-changed:
		case <-searchDue:
		case <-ctx.Done():
			return
		}
	}
}

type watcher struct {
	screen *screen.Screen
	report func(Digest)

	elsewhere place // where a search last found a digest
	seen      grid  // the last code that look decoded, or tried to
	reported  bool
	frame     uint32
}

// view does nothing while there is no picture. The next one wakes the watcher.
func (w *watcher) view(ctx context.Context, f func(*screen.View)) {
	if all := w.screen.Surfaces(); len(all) > 0 && all[0].Primary {
		_ = w.screen.View(ctx, all[0].ID, f)
	}
}

// look reads the usual corner, or else where the digest last was. It reports whether a code
// is there, readable or not: one that is half painted is no reason to search.
func (w *watcher) look(ctx context.Context) bool {
	var g *grid
	w.view(ctx, func(v *screen.View) {
		for _, p := range []place{usualPlace(v.Image), w.elsewhere} {
			if g == nil && p.holdsCode(v.Image) {
				g = p.sample(v.Image)
			}
		}
	})
	if g != nil && *g != w.seen {
		w.seen = *g
		w.read(g)
	}
	return g != nil
}

func (w *watcher) search(ctx context.Context) {
	for top, more := 0, true; more; top += bandRows {
		var places []place
		var grids []*grid
		more = false
		w.view(ctx, func(v *screen.View) {
			more, places = top+bandRows < v.Height, search(v.Image, top, top+bandRows, codesPerBand)
			for _, p := range places {
				grids = append(grids, p.sample(v.Image))
			}
		})
		for i, g := range grids {
			if w.read(g) {
				w.elsewhere, w.seen = places[i], *g
				return
			}
		}
	}
}

// read reports whether g is a digest, and passes it on if it is news.
func (w *watcher) read(g *grid) bool {
	d, err := g.digest()
	if err == nil && (!w.reported || d.Frame != w.frame) {
		w.reported, w.frame = true, d.Frame
		w.report(d)
	}
	return err == nil
}
