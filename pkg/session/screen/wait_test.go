package screen

import (
	"context"
	"image"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/internal/scene"
)

var all = Watch{Timeout: 10 * time.Second}

func (r *rig) expectChange(w Watch, since Since, want image.Rectangle) {
	r.t.Helper()
	out, err := r.WaitChange(r.t.Context(), w, since)
	if err != nil || out.Box != want || out.Frame <= since.Frame {
		r.t.Fatalf("got %+v, %v; want %v after frame %d", out, err, want, since.Frame)
	}
}

func (r *rig) expectNoChange(w Watch, since Since) {
	r.t.Helper()
	_, err := r.WaitChange(r.t.Context(), w, since)
	lab.ExpectError(r.t, err, ErrTimeout, "nothing watched has changed")
}

func TestWaitChangeIsWokenByARealChange(t *testing.T) {
	onScreen(t, func(_ *testing.T, r *rig) {
		time.AfterFunc(100*ms, func() { r.fill(r.img.Bounds(), navy|0xff<<24) })
		time.AfterFunc(333*ms, func() { r.fill(box(5, 6, 1, 1), red) })
		r.expectChange(all, r.now(), box(5, 6, 1, 1))
		r.expectClock(333 * ms)
	})
}

func TestAChangeBeforeTheWaitCounts(t *testing.T) {
	onScreen(t, func(_ *testing.T, r *rig) {
		since := r.now()
		r.fill(box(32, 32, 16, 16), red)
		r.fill(box(32, 32, 16, 16), navy)
		left := Watch{Region: box(0, 0, 100, 400)}
		r.expectChange(left, since, box(32, 32, 16, 16))

		later := r.now()
		for n := range uint32(2 * logSize) {
			r.fill(box(112, 0, 1, 1), n)
		}
		r.expectChange(left, since, box(32, 32, 16, 16))
		r.expectNoChange(left, later)
	})
}

func TestRegionAndIgnoreAreExactToThePixel(t *testing.T) {
	onScreen(t, func(_ *testing.T, r *rig) {
		w := Watch{Region: box(100, 100, 100, 100), Ignore: []image.Rectangle{box(110, 110, 10, 10), box(115, 115, 20, 20)}, Timeout: time.Second}
		// One draw changes every pixel that is not watched, and so has a box round those that are.
		time.AfterFunc(ms, func() {
			r.paint(r.img.Bounds(), func(x, y int) uint32 {
				if p := image.Pt(x, y); p.In(w.Region) && !p.In(w.Ignore[0]) && !p.In(w.Ignore[1]) {
					return navy | 0x55<<24
				}
				return red
			})
		})
		r.expectNoChange(w, r.now())
		for _, p := range []image.Rectangle{box(100, 100, 1, 1), box(199, 199, 1, 1), box(120, 114, 1, 1), box(114, 120, 1, 1)} {
			time.AfterFunc(ms, func() { r.fill(p, green) })
			r.expectChange(w, r.now(), p)
		}
	})
}

func TestWaitsOutlastAMissingSurface(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		far := Watch{Region: box(700, 0, 10, 10), Timeout: time.Second}
		_, err := r.WaitStill(t.Context(), far, Stillness{})
		lab.ExpectError(t, err, ErrTimeout, "is off the screen, which is 640x400")

		since := r.now()
		r.Destroy(ID{})
		_, err = r.WaitStill(t.Context(), all, Stillness{})
		lab.ExpectError(t, err, ErrTimeout, "display 0 has no picture")
		time.AfterFunc(500*ms, func() { r.mode(800, 40) })
		r.expectChange(far, since, far.Region)
	})
}

func TestTheOpeningPictureIsAChangeOnlyAfterAnInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		time.AfterFunc(50*ms, func() { r.mode(64, 48) })
		r.expectNoChange(all, Since{Idle: true})
		r.expectChange(all, Since{}, box(0, 0, 64, 48))
	})
}

func TestWaitEndsWithItsContext(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(ms, cancel)
		_, err := r.WaitImage(ctx, all, needleOf(t, scene.Photo(4, 4)))
		lab.ExpectError(t, err, context.Canceled)
		if r.expectClock(ms); len(r.watchers) != 0 {
			t.Error("it still follows draws")
		}
	})
}

func TestAWaitOnAStillScreenNeverWakes(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		w, steps := r.newWatcher(Watch{Timeout: time.Hour}), 0
		defer w.stop()
		err := w.run(t.Context(), func(bool) (bool, time.Time) {
			steps++
			return false, time.Time{}
		})
		if lab.ExpectError(t, err, ErrTimeout); steps != 2 {
			t.Errorf("it looked %d times, want at the start and the end", steps)
		}
	})
}

func TestWaitStill(t *testing.T) {
	for name, c := range map[string]struct {
		changes     []time.Duration
		react, want time.Duration
	}{
		"no input":         {nil, 0, 500 * ms},
		"no reaction":      {nil, 2000 * ms, 2000 * ms},
		"a quick reaction": {[]time.Duration{10 * ms}, 2000 * ms, 510 * ms},
		"a slow reaction":  {[]time.Duration{1900 * ms, 2300 * ms, 2799 * ms}, 2000 * ms, 3299 * ms},
	} {
		onScreen(t, func(t *testing.T, r *rig) {
			for i, at := range c.changes {
				time.AfterFunc(at, func() { r.fill(box(0, 0, 50, 50), uint32(i)) })
			}
			out, err := r.WaitStill(t.Context(), all, Stillness{r.now(), 500 * ms, time.Now().Add(c.react)})
			if r.expectClock(c.want); err != nil || out.Box.Empty() != (c.changes == nil) {
				t.Errorf("%s: got %+v, %v", name, out, err)
			}
		})
	}
}

func TestWaitStillSaysWhatKeepsChanging(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		r.every(200*ms, func(n int) { r.fill(box(8, 16, 8, 16), uint32(n%4)) })
		_, err := r.WaitStill(t.Context(), all, Stillness{Since: r.now(), Quiet: 500 * ms})
		lab.ExpectError(t, err, ErrTimeout, "in 8x16 at 8,16")
		_, err = r.WaitStill(t.Context(), Watch{Ignore: []image.Rectangle{box(8, 16, 8, 16)}, Timeout: time.Second}, Stillness{Since: r.now(), Quiet: 500 * ms})
		lab.Check(t, err)
	})
}

func TestWaitImage(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		button := scene.Photo(30, 20)
		needle, at := needleOf(t, button), image.Pt(610, 380)
		top, rest := button.Crop(box(0, 0, 30, 19)), button.Crop(box(0, 19, 30, 1))
		r.paste(&top, at)
		_, err := r.WaitImage(t.Context(), Watch{}, needle)
		lab.ExpectError(t, err, ErrTimeout, "the best candidate is at 610,380, where 95.0% of its pixels match")

		time.AfterFunc(70*ms, func() { r.paste(&rest, at.Add(image.Pt(0, 19))) })
		out, err := r.WaitImage(t.Context(), all, needle)
		if r.expectClock(70 * ms); err != nil || out.Box != button.Bounds().Add(at) {
			t.Fatalf("got %+v, %v", out, err)
		}
		_, err = r.WaitImage(t.Context(), Watch{}, needle)
		lab.Check(t, err)
		_, err = r.WaitImage(t.Context(), Watch{Region: box(0, 0, 639, 400)}, needle)
		lab.ExpectError(t, err, ErrTimeout, "not on screen")

		r.mode(20, 20)
		_, err = r.WaitImage(t.Context(), Watch{}, needle)
		lab.ExpectError(t, err, ErrTimeout, "does not fit in the 20x20")
		time.AfterFunc(time.Second, func() {
			r.mode(100, 100)
			r.paste(button, image.Point{})
		})
		if out, err = r.WaitImage(t.Context(), all, needle); err != nil || out.Box != button.Bounds() {
			t.Fatalf("after a mode change: %+v, %v", out, err)
		}
	})
}
