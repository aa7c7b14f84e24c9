package screen

import (
	"image"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/internal/scene"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// scroll moves a window up by three rows, so many times, as the canvas does. It moves that of
// twin plainly, and says whether it left the surface rolled.
func (r *rig) scroll(twin *pixel.Image, times int) (rolled bool) {
	window, area := box(5, 2, 50, 64), box(5, 2, 50, 61)
	move := func(m *pixel.Image) {
		rows := m.Crop(window)
		for y := range area.Dy() {
			copy(rows.Row(y), rows.Row(y+3))
		}
	}
	for range times {
		move(twin)
		r.Draw(ID{}, area, time.Now(), func() image.Rectangle {
			if rolled = r.img.Rolls(window, 3); rolled {
				r.img.Roll(3)
			} else {
				move(r.img)
			}
			return area
		})
	}
	return rolled
}

func TestNoReaderSeesARoll(t *testing.T) {
	onScreen(t, func(t *testing.T, r *rig) {
		twin := scene.Photo(60, 70)
		r.mode(60, 70)
		r.paste(twin, image.Point{})
		roll := func() {
			t.Helper()
			if !r.scroll(twin, 3) {
				t.Fatal("a surface that nobody reads did not roll")
			}
		}

		roll()
		expectPicture(t, r.screenshot(CaptureOptions{}), twin)
		roll()
		lab.Check(t, r.View(t.Context(), ID{}, func(v *View) { expectPicture(t, v.Image, twin) }))

		roll()
		before := clone(*twin)
		open, err := r.Capture(t.Context(), ID{}, CaptureOptions{Format: RGBA})
		lab.Check(t, err)
		r.scroll(twin, 3)
		expectPicture(t, asRGBA(open, contents(t, open)), before)

		roll()
		part := clone(twin.Crop(box(0, 20, 20, 10)))
		_, err = r.WaitImage(t.Context(), all, needleOf(t, part))
		lab.Check(t, err)

		roll()
		go func() { _, _ = r.WaitImage(t.Context(), all, needleOf(t, pixel.New(9, 9))) }()
		synctest.Wait()
		if r.scroll(twin, 3) {
			t.Error("the surface rolled under a wait")
		}
	})
}
