package screen

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

func TestScreenshotWaitsForALateFirstDraw(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.create(64, 48)
		if len(r.Surfaces()) != 0 || !r.Pending(ID{}) {
			t.Error("an unpainted surface is offered")
		}
		time.AfterFunc(200*ms, func() { r.fill(r.img.Bounds(), red) })
		expectPicture(t, r.screenshot(CaptureOptions{}), r.img)
		r.expectClock(200 * ms)
	})
}

func TestFirstPaintInStrips(t *testing.T) {
	for strips, want := range map[int]time.Duration{4: 120 * ms, 3: 90*ms + paintPause} {
		onScreen(t, func(t *testing.T, r *rig) {
			r.create(128, 48)
			r.every(30*ms, func(n int) {
				if n <= strips {
					r.fill(box(32*(n-1), 0, 32, 48), red)
				}
			})
			expectPicture(t, r.screenshot(CaptureOptions{}), r.img)
			r.expectClock(want)
		})
	}
}

func TestFirstPaintThatNeverPausesOrNeverComes(t *testing.T) {
	onScreen(t, func(_ *testing.T, r *rig) {
		r.create(64, 48)
		r.screenshot(CaptureOptions{})
		r.expectClock(paintWait)

		r.create(64, 48)
		r.blink(box(0, 0, 4, 4), 30*ms)
		r.screenshot(CaptureOptions{})
		r.expectClock(35 * 30 * ms) // the first draw after a round
	})
}

func TestASlowLinkIsNoPause(t *testing.T) {
	onScreen(t, func(_ *testing.T, r *rig) {
		// One large image is on its way for three seconds.
		arrival := time.Now().Add(3 * time.Second)
		r.SetLink(0, Link{Busy: func() bool { return time.Now().Before(arrival) }, Delay: 300 * ms})
		r.create(64, 48)
		time.AfterFunc(time.Until(arrival)-ms, func() { r.fill(r.img.Bounds(), red) })
		r.screenshot(CaptureOptions{})
		r.expectClock(3*time.Second - ms)

		// Strips come a round trip apart, as they are acknowledged.
		r.create(320, 400)
		r.every(300*ms, func(n int) { r.fill(box((n-1)%10*32, 0, 32, 400), red) })
		r.screenshot(CaptureOptions{})
		r.expectClock(3 * time.Second)
	})
}

func TestAnOpeningPictureIsNeverTakenForBlack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.create(64, 48)
		_, err := r.Capture(t.Context(), ID{}, CaptureOptions{})
		lab.ExpectError(t, err, ErrNoSurface, "display 0")
		r.expectClock(readerWait)
	})
}

func TestScreenshotOutlastsTheGapInAModeChange(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		time.Sleep(time.Minute)
		r.Destroy(ID{})
		time.AfterFunc(50*ms, func() { r.mode(128, 80) })
		expectPicture(t, r.screenshot(CaptureOptions{}), r.img)

		r.Destroy(ID{})
		_, err := r.Capture(t.Context(), ID{}, CaptureOptions{})
		lab.ExpectError(t, err, ErrNoSurface, "surface 0")
		_, err = r.Capture(t.Context(), ID{Surface: 9}, CaptureOptions{})
		lab.ExpectError(t, err, ErrNoSurface, "surface 9")
		r.expectClock(time.Minute + 50*ms + modeGap)
	})
}

func TestPrimarySurfacesAreListedFirst(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		for _, id := range []ID{{0, 7}, {1, 0}, {0, 3}} {
			r.Create(id, pixel.New(2, 2), id.Surface == 0)
			r.Draw(id, box(0, 0, 2, 2), time.Now(), r.img.Bounds)
		}
		r.Create(ID{0, 5}, pixel.New(2, 2), false)
		want := []Info{{ID{0, 0}, 640, 400, true}, {ID{1, 0}, 2, 2, true}, {ID{0, 3}, 2, 2, false}, {ID{0, 7}, 2, 2, false}}
		if got := r.Surfaces(); !slices.Equal(got, want) {
			t.Errorf("got %v", got)
		}
	})
}

func TestSurfaceChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		var got []string
		defer r.OnSurface(func(c SurfaceChange) { got = append(got, fmt.Sprint(c.Kind, " ", c.Width)) })()
		r.mode(72, 40)
		r.mode(128, 80)
		r.mode(128, 80)
		time.Sleep(time.Minute)
		r.Destroy(ID{})
		time.Sleep(time.Minute)
		r.mode(64, 48)
		r.Suspend(errors.New("gone"))
		if want := []string{"created 72", "resized 128", "destroyed 128", "created 64", "destroyed 64"}; !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}

func TestNoOldPictureIsServedAfterAFailure(t *testing.T) {
	gone := errors.New("gone")
	for name, fail := range map[string]func(*Screen){
		"fail":    func(s *Screen) { s.Fail(0, gone) },
		"suspend": func(s *Screen) { s.Suspend(gone) },
		"close":   func(s *Screen) { s.Close(gone) },
	} {
		onScreen(t, func(t *testing.T, r *rig) {
			r.screenshot(CaptureOptions{})
			time.AfterFunc(time.Second, func() { fail(r.Screen) })
			_, err := r.WaitChange(t.Context(), Watch{Timeout: time.Hour}, r.now())
			lab.ExpectError(t, err, gone)
			_, err = r.Capture(t.Context(), ID{}, CaptureOptions{})
			lab.ExpectError(t, err, gone)
			r.expectClock(time.Second)

			r.Resume()
			if len(r.Surfaces()) != 0 {
				t.Errorf("%s left a surface", name)
			}
			r.mode(8, 8)
			if err := r.View(t.Context(), ID{}, func(*View) {}); (err != nil) != (name == "close") {
				t.Errorf("after %s and resume: %v", name, err)
			}
		})
	}
}
