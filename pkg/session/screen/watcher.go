package screen

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math/bits"
	"slices"
	"time"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// ErrTimeout is wrapped by the error of a wait that ran out of time, which says what was last seen.
var ErrTimeout = errors.New("timed out")

// Watch is the part of a display that a wait looks at, and for how long. A wait outlasts mode
// changes and a missing surface, and fails at once when the display or the session does.
type Watch struct {
	Channel uint8
	Region  image.Rectangle // empty for all; what is off the screen is left out
	Ignore  []image.Rectangle
	Timeout time.Duration
}

// A watcher follows a display's primary surface for one wait. The screen's lock guards it.
type watcher struct {
	Watch
	screen   *Screen
	deadline time.Time
	wake     chan struct{}
	// onChange gets each change, with its box cut to what is watched, on the drawing goroutine.
	// It says whether to wake the wait.
	onChange func(change) bool

	surface *surface // nil while there is nothing to watch
	parts   []part
	absent  string // why there is nothing
	coarse  bool   // boxes that only overlap what is watched will do
}

// A part is a rectangle of what is watched. A change's box can overlap it with no pixel in it
// changing, so its rows are hashed, unless it is the whole surface.
type part struct {
	image.Rectangle
	hashes []uint64
}

func (s *Screen) newWatcher(w Watch) *watcher {
	return &watcher{Watch: w, screen: s, deadline: time.Now().Add(w.Timeout), wake: make(chan struct{}, 1)}
}

// A step looks at the state of a wait, with the screen locked. fresh says that the watcher has a
// surface that it did not have before. If the wait is not done, again may say when to look next.
type step func(fresh bool) (done bool, again time.Time)

// run takes a step whenever there may be news, until one is done. The watcher goes on collecting
// changes until stop.
func (w *watcher) run(ctx context.Context, next step) error {
	timer := time.NewTimer(time.Until(w.deadline))
	defer timer.Stop()
	for {
		expired := !time.Now().Before(w.deadline)
		done, again, shifted, err := w.step(next)
		switch {
		case done || err != nil:
			return err
		case expired:
			return ErrTimeout
		case again.IsZero() || again.After(w.deadline):
			again = w.deadline
		}
		timer.Reset(time.Until(again))
		select {
		case <-w.wake:
		case <-shifted:
		case <-timer.C:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (w *watcher) step(next step) (done bool, again time.Time, shifted <-chan struct{}, err error) {
	s := w.screen
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.failure(w.Channel); err != nil {
		return false, again, nil, err
	}
	if !slices.Contains(s.watchers, w) {
		s.watchers = append(s.watchers, w)
	}
	if fresh := w.follow(); w.surface != nil {
		done, again = next(fresh)
	}
	return done, again, s.shifted, nil
}

func (w *watcher) stop() {
	w.screen.mu.Lock()
	defer w.screen.mu.Unlock()
	w.screen.watchers = slices.DeleteFunc(w.screen.watchers, func(v *watcher) bool { return v == w })
}

// follow turns to the display's present primary surface.
func (w *watcher) follow() (fresh bool) {
	var f *surface
	if d := w.screen.displays[w.Channel]; d != nil && d.primary != nil && d.primary.painted {
		f = d.primary
	}
	if f != nil && f == w.surface {
		return false
	}
	w.surface, w.parts = nil, nil
	if f == nil {
		w.absent = fmt.Sprintf("display %d has no picture", w.Channel)
		return false
	}
	f.unroll()
	area := f.img.Bounds()
	if !w.Region.Empty() {
		area = area.Intersect(w.Region)
	}
	if area.Empty() {
		w.absent = fmt.Sprintf("the region, %s, is off the screen, which is %dx%d", describe(w.Region), f.img.Width, f.img.Height)
		return false
	}
	for _, r := range subtract(area, w.Ignore) {
		p := part{Rectangle: r}
		if r != f.img.Bounds() && !w.coarse {
			p.hashes = make([]uint64, r.Dy())
			p.rehash(f.img, r)
		}
		w.parts = append(w.parts, p)
	}
	if w.parts == nil {
		w.absent = "all of the region is ignored"
		return false
	}
	w.surface = f
	return true
}

// see passes on a change to the surface, if it touched what is watched.
func (w *watcher) see(c change) {
	var box image.Rectangle
	for _, p := range w.parts {
		hit := c.box.Intersect(p.Rectangle)
		if p.hashes != nil {
			hit = p.rehash(w.surface.img, hit)
		}
		box = box.Union(hit)
	}
	if c.box = box; !box.Empty() && w.onChange(c) {
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

// changedSince returns a box round what is watched and has changed after a frame.
func (w *watcher) changedSince(frame uint64) (box image.Rectangle) {
	for _, p := range w.parts {
		box = box.Union(w.surface.record.changedSince(frame, p.Rectangle))
	}
	return box
}

// explain adds what was last seen to a timeout. seen is called with the screen locked, and only
// if there is a surface.
func (w *watcher) explain(err error, seen func() string) error {
	if !errors.Is(err, ErrTimeout) {
		return err
	}
	w.screen.mu.RLock()
	defer w.screen.mu.RUnlock()
	what := w.absent
	if w.surface != nil {
		what = seen()
	}
	return fmt.Errorf("%w after %d ms: %s", ErrTimeout, w.Timeout.Milliseconds(), what)
}

// rehash returns the rows of hit that differ from when they were last hashed.
func (p part) rehash(img *pixel.Image, hit image.Rectangle) (changed image.Rectangle) {
	for y := hit.Min.Y; y < hit.Max.Y; y++ {
		if h := hashRow(0, img.Row(y)[p.Min.X:p.Max.X]); h != p.hashes[y-p.Min.Y] {
			p.hashes[y-p.Min.Y] = h
			changed = changed.Union(image.Rect(hit.Min.X, y, hit.Max.X, y+1))
		}
	}
	return changed
}

// hashRow hashes colours alone; a hash of the bytes would take in the arbitrary top ones.
func hashRow(h uint64, row []uint32) uint64 {
	mix := func(h, v uint64) uint64 {
		hi, lo := bits.Mul64(h^v^0xa0761d6478bd642f, 0x9e3779b97f4a7c15)
		return hi ^ lo
	}
	a, b := h, ^h
	for pairs := pixel.Pairs(row); len(pairs) >= 2; pairs = pairs[2:] {
		a, b = mix(a, pairs[0]&pixel.PairRGB), mix(b, pairs[1]&pixel.PairRGB)
	}
	for _, p := range row[len(row)&^3:] {
		a = mix(a, uint64(p&pixel.RGB))
	}
	return mix(mix(a, 0), b)
}

// subtract returns rectangles that do not overlap, and that cover area less the holes.
func subtract(area image.Rectangle, holes []image.Rectangle) []image.Rectangle {
	rest := []image.Rectangle{area}
	for _, hole := range holes {
		var next []image.Rectangle
		for _, r := range rest {
			h := hole.Intersect(r)
			if h.Empty() {
				next = append(next, r)
				continue
			}
			next = append(next,
				image.Rect(r.Min.X, r.Min.Y, r.Max.X, h.Min.Y), image.Rect(r.Min.X, h.Max.Y, r.Max.X, r.Max.Y),
				image.Rect(r.Min.X, h.Min.Y, h.Min.X, h.Max.Y), image.Rect(h.Max.X, h.Min.Y, r.Max.X, h.Max.Y))
		}
		rest = slices.DeleteFunc(next, image.Rectangle.Empty)
	}
	return rest
}
