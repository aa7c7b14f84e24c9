package screen

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/internal/search"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	ms                     = time.Millisecond
	navy, grey, red, green = 0x102040, 0xaaaaaa, 0xff0000, 0x00ff00
)

// rig plays the display channel.
type rig struct {
	*Screen
	t     testing.TB
	img   *pixel.Image
	start time.Time
}

func newRig(t testing.TB) *rig {
	r := &rig{Screen: New(), t: t, start: time.Now()}
	r.Resume()
	t.Cleanup(func() { r.Close(errors.New("closed")) })
	return r
}

// onScreen runs a test on a fake clock, with a painted 640×400 screen.
func onScreen(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.mode(640, 400)
		test(t, r)
	})
}

func (r *rig) create(width, height int) {
	r.Destroy(ID{})
	r.img = pixel.New(width, height)
	r.Create(ID{}, r.img, true)
}

func (r *rig) mode(width, height int) {
	r.create(width, height)
	r.Draw(ID{}, r.img.Bounds(), time.Now(), func() image.Rectangle {
		copy(r.img.Pix, slices.Repeat([]uint32{navy}, width*height))
		return r.img.Bounds()
	})
}

func (r *rig) paint(area image.Rectangle, colour func(x, y int) uint32) {
	r.Draw(ID{}, area, time.Now(), func() (changed image.Rectangle) {
		for y := area.Min.Y; y < area.Max.Y; y++ {
			row, first, last := r.img.Row(y), -1, -1
			for x := area.Min.X; x < area.Max.X; x++ {
				p := colour(x, y)
				if (p^row[x])&pixel.RGB != 0 {
					if last = x; first < 0 {
						first = x
					}
				}
				row[x] = p
			}
			if first >= 0 {
				changed = changed.Union(image.Rect(first, y, last+1, y+1))
			}
		}
		return changed
	})
}

func (r *rig) fill(area image.Rectangle, colour uint32) {
	r.paint(area, func(int, int) uint32 { return colour })
}

func (r *rig) paste(m *pixel.Image, at image.Point) {
	r.paint(m.Bounds().Add(at), func(x, y int) uint32 { return m.Row(y - at.Y)[x-at.X] })
}

// every calls f with 1, 2, 3... until the test ends.
func (r *rig) every(period time.Duration, f func(n int)) {
	ctx := r.t.Context()
	go func() {
		for n := 1; ; n++ {
			select {
			case <-time.After(period):
				f(n)
			case <-ctx.Done():
				return
			}
		}
	}()
}

func (r *rig) blink(box image.Rectangle, period time.Duration) {
	r.every(period, func(n int) { r.fill(box, [2]uint32{navy, grey}[n%2]) })
}

func (r *rig) now() Since { return Since{Frame: r.Frame()} }

// expectClock checks how much time has passed since the last check.
func (r *rig) expectClock(want time.Duration) {
	r.t.Helper()
	if got := time.Since(r.start); got != want {
		r.t.Errorf("it took %v, want %v", got, want)
	}
	r.start = time.Now()
}

func (r *rig) capture(o CaptureOptions) (*Picture, []byte) {
	r.t.Helper()
	pic, err := r.Capture(r.t.Context(), ID{}, o)
	lab.Check(r.t, err)
	return pic, contents(r.t, pic)
}

func (r *rig) screenshot(o CaptureOptions) image.Image {
	r.t.Helper()
	_, file := r.capture(o)
	m, err := png.Decode(bytes.NewReader(file))
	lab.Check(r.t, err)
	return m
}

func contents(t testing.TB, pic *Picture) []byte {
	t.Helper()
	defer pic.Close()
	var buf bytes.Buffer
	n, err := pic.WriteTo(&buf)
	if err != nil || int(n) != pic.Len() || buf.Len() != pic.Len() {
		t.Fatalf("wrote %d (%d) of %d bytes: %v", n, buf.Len(), pic.Len(), err)
	}
	return buf.Bytes()
}

func needleOf(t testing.TB, m image.Image) *search.Needle {
	return lab.Must(search.Decode(lab.PNG(t, m), 0))(t)
}

func box(x, y, width, height int) image.Rectangle { return image.Rect(x, y, x+width, y+height) }

func expectPicture(t testing.TB, got, want image.Image) {
	t.Helper()
	lab.Check(t, lab.Diff(got, want))
}
