package screen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/search"
)

// Since is the frame that a wait counts changes from.
type Since struct {
	Frame uint64
	// Idle says that no input is waiting for its reaction. The picture that a new connection
	// starts with is then no change, although it may be painted after Frame.
	Idle bool
}

func (s Since) on(f *surface) uint64 {
	if s.Idle && f.opening {
		return max(s.Frame, f.record.born)
	}
	return s.Frame
}

// Outcome is how a wait ended.
type Outcome struct {
	Frame uint64
	// Box is round the changes that were seen, or the picture that was found.
	// It is empty if the screen was still all along.
	Box image.Rectangle
}

// WaitChange waits until a watched pixel has changed after a frame. A mode change counts.
// Repainting the same pixels does not, and nor does a cursor that was already blinking.
func (s *Screen) WaitChange(ctx context.Context, watch Watch, since Since) (Outcome, error) {
	w := s.newWatcher(watch)
	defer w.stop()
	var (
		box    image.Rectangle
		out    Outcome
		blinks int
	)
	w.onChange = func(c change) bool {
		if c.cause == blinked {
			blinks++
		} else {
			box = box.Union(c.box)
		}
		return !box.Empty()
	}
	err := w.run(ctx, func(fresh bool) (bool, time.Time) {
		if fresh {
			box = w.changedSince(since.on(w.surface))
		}
		out = Outcome{s.Frame(), box}
		return !box.Empty(), time.Time{}
	})
	return out, w.explain(err, func() string {
		what := fmt.Sprintf("nothing watched has changed since frame %d; it is now frame %d", since.Frame, s.Frame())
		if blinks > 0 {
			what += ", and a cursor is blinking"
		}
		return what
	})
}

// Stillness says what [Screen.WaitStill] waits for.
type Stillness struct {
	Since Since
	Quiet time.Duration // with no change, all of it inside the wait
	// ReactBy keeps the old screen from passing for the settled one: until then, the wait does
	// not end unless something has changed after Since.
	ReactBy time.Time
}

// WaitStill waits until no watched pixel has changed for a time.
func (s *Screen) WaitStill(ctx context.Context, watch Watch, o Stillness) (Outcome, error) {
	w := s.newWatcher(watch)
	defer w.stop()
	var (
		box, lastBox image.Rectangle
		quietFrom    time.Time
		out          Outcome
	)
	w.onChange = func(c change) bool {
		if c.cause == blinked {
			return false
		}
		// Only the first change can bring the end nearer. After it, the timer is soon enough.
		first := box.Empty()
		box, lastBox, quietFrom = box.Union(c.box), c.box, time.Now()
		return first
	}
	err := w.run(ctx, func(fresh bool) (bool, time.Time) {
		if fresh {
			box, lastBox, quietFrom = w.changedSince(o.Since.on(w.surface)), image.Rectangle{}, time.Now()
		}
		end := quietFrom.Add(o.Quiet)
		if box.Empty() && o.ReactBy.After(end) {
			end = o.ReactBy
		}
		out = Outcome{s.Frame(), box}
		return !time.Now().Before(end), end
	})
	return out, w.explain(err, func() string {
		quiet := time.Since(quietFrom)
		switch {
		case !lastBox.Empty():
			return fmt.Sprintf("the screen keeps changing, last %d ms ago in %s", quiet.Milliseconds(), describe(lastBox))
		case quiet >= o.Quiet:
			return "nothing has changed, but the guest still had time to react to the last input"
		}
		return fmt.Sprintf("the screen has been watched for only %d of the %d ms that it must be still", quiet.Milliseconds(), o.Quiet.Milliseconds())
	})
}

// WaitImage waits until a picture lies wholly inside the watched region. It searches all of the
// region once, and from then on only where pixels have changed. Watch.Ignore must be empty.
func (s *Screen) WaitImage(ctx context.Context, watch Watch, needle *search.Needle) (Outcome, error) {
	w := s.newWatcher(watch)
	defer w.stop()
	var (
		dirty, batch []image.Rectangle // places
		area         image.Rectangle
		hay          search.Haystack
	)
	w.coarse = true
	w.onChange = func(c change) bool {
		dirty = addPlaces(dirty, needle.Places(area, c.box))
		return len(dirty) > 0
	}
	// A search that is under way may run a little over, so that even the shortest wait has one look.
	searching, cancel := context.WithDeadline(ctx, w.deadline.Add(time.Second))
	defer cancel()
	for {
		err := w.run(ctx, func(fresh bool) (bool, time.Time) {
			if fresh {
				area, hay = w.parts[0].Rectangle, search.Haystack{Image: w.surface.img, Lock: s.mu.RLocker()}
				dirty = addPlaces(nil, needle.Places(area, area))
			}
			batch, dirty = dirty, nil
			return len(batch) > 0, time.Time{}
		})
		if err == nil {
			for _, places := range batch {
				if at, ok := needle.Find(searching, hay, places); ok {
					return Outcome{s.Frame(), image.Rectangle{at, at.Add(needle.Size())}}, nil
				}
			}
			if ctx.Err() == nil && time.Now().Before(w.deadline) {
				continue
			}
			err = cmp.Or(context.Cause(ctx), ErrTimeout)
		}
		var seen string
		if errors.Is(err, ErrTimeout) && w.surface != nil {
			seen = describeNearest(needle, hay, area)
		}
		return Outcome{}, w.explain(err, func() string { return seen })
	}
}

// addPlaces adds r to a short list, joining it to an entry if that costs no more to search.
func addPlaces(list []image.Rectangle, r image.Rectangle) []image.Rectangle {
	const most = 16
	if r.Empty() {
		return list
	}
	for i, old := range list {
		if u := old.Union(r); size(u) <= size(old)+size(r) || i == most-1 {
			list[i] = u
			return list
		}
	}
	return append(list, r)
}

func describeNearest(needle *search.Needle, hay search.Haystack, area image.Rectangle) string {
	places := needle.Places(area, area)
	if places.Empty() {
		return fmt.Sprintf("the picture is %dx%d, and does not fit in the %dx%d that is searched", needle.Size().X, needle.Size().Y, area.Dx(), area.Dy())
	}
	c := needle.Nearest(hay, places)
	return fmt.Sprintf("the picture is not on screen; the best candidate is at %d,%d, where %.1f%% of its pixels match and all would with a tolerance of %d",
		c.At.X, c.At.Y, math.Floor(c.Matching*1000)/10, c.Worst)
}
