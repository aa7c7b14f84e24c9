package screen

import (
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"io"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/internal/scene"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

func showing(b *testing.B, m *pixel.Image) *rig {
	r := newRig(b)
	r.create(m.Width, m.Height)
	r.paste(m, image.Point{})
	return r
}

// touch reports an area as changed, at no cost.
func (r *rig) touch(area image.Rectangle) {
	r.Draw(ID{}, area, time.Now(), func() image.Rectangle { return area })
}

func (r *rig) discard(o CaptureOptions) int {
	pic, err := r.Capture(r.t.Context(), ID{}, o)
	lab.Check(r.t, err)
	defer pic.Close()
	_, err = pic.WriteTo(io.Discard)
	lab.Check(r.t, err)
	return pic.Len()
}

func BenchmarkScreenshot(b *testing.B) {
	for _, size := range []image.Point{{1024, 768}, {1920, 1080}, {3840, 2160}} {
		for _, kind := range scene.Kinds {
			b.Run(fmt.Sprintf("%dx%d/%s", size.X, size.Y, kind.Name), func(b *testing.B) {
				r := showing(b, kind.Make(size.X, size.Y))
				for _, c := range []struct {
					name    string
					changed image.Rectangle
					options CaptureOptions
				}{
					{"full", r.img.Bounds(), CaptureOptions{}},
					{"one-line", box(0, 152, size.X, 16), CaptureOptions{}}, // across two bands
					{"unchanged", image.Rectangle{}, CaptureOptions{}},
					{"rgba", r.img.Bounds(), CaptureOptions{Format: RGBA}},
					{"scaled", r.img.Bounds(), CaptureOptions{MaxWidth: 1000}},
					{"scaled-one-line", box(0, 152, size.X, 16), CaptureOptions{MaxWidth: 1000}},
					{"jpeg", r.img.Bounds(), CaptureOptions{Format: JPEG}},
					{"jpeg-one-line", box(0, 152, size.X, 16), CaptureOptions{Format: JPEG}},
				} {
					b.Run(c.name, func(b *testing.B) {
						n := r.discard(c.options)
						for b.Loop() {
							r.touch(c.changed)
							r.discard(c.options)
						}
						b.ReportMetric(float64(n), "bytes")
					})
				}
				b.Run("stdlib", func(b *testing.B) {
					m := image.NewRGBA(r.img.Bounds())
					draw.Draw(m, m.Rect, r.img, image.Point{}, draw.Src)
					enc := png.Encoder{CompressionLevel: png.BestSpeed}
					for b.Loop() {
						lab.Check(b, enc.Encode(io.Discard, m))
					}
				})
			})
		}
	}
}

// BenchmarkDrawDuringScreenshots gives how long a small draw takes while 4K PNGs are made back to back.
func BenchmarkDrawDuringScreenshots(b *testing.B) {
	r := showing(b, scene.Desktop(3840, 2160))
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				return
			default:
				r.touch(box(0, 0, 1, 2160))
				r.discard(CaptureOptions{})
			}
		}
	}()
	var took []time.Duration
	for b.Loop() {
		time.Sleep(200 * time.Microsecond)
		start := time.Now()
		r.fill(box(0, len(took)*16%2144, 8, 16), uint32(len(took)))
		took = append(took, time.Since(start))
	}
	close(stop)
	<-stopped
	reportTimes(b, took)
}

// BenchmarkWaitAnswers gives the time from the end of a 256×256 paint to the end of the wait that
// it satisfies, on a 1920×1080 desktop.
func BenchmarkWaitAnswers(b *testing.B) {
	r := showing(b, scene.Desktop(1920, 1080))
	patch, area := scene.Photo(256, 256), box(800, 700, 256, 256)
	last := patch.Crop(box(156, 216, 100, 40))
	needle, long := needleOf(b, &last), Watch{Timeout: time.Minute}
	for name, wait := range map[string]func() (Outcome, error){
		"change": func() (Outcome, error) { return r.WaitChange(b.Context(), long, r.now()) },
		"change-with-ignore": func() (Outcome, error) {
			return r.WaitChange(b.Context(), Watch{Ignore: []image.Rectangle{box(1800, 0, 120, 20)}, Timeout: time.Minute}, r.now())
		},
		"image": func() (Outcome, error) { return r.WaitImage(b.Context(), long, needle) },
	} {
		b.Run(name, func(b *testing.B) {
			var took []time.Duration
			for b.Loop() {
				r.fill(area, navy)
				answered := make(chan time.Time)
				go func() {
					if _, err := wait(); err != nil {
						b.Error(err)
					}
					answered <- time.Now()
				}()
				runtime.Gosched()
				time.Sleep(15 * ms) // for the first search
				var painted time.Time
				r.Draw(ID{}, area, time.Now(), func() image.Rectangle {
					scene.Paste(r.img, patch, area.Min)
					painted = time.Now()
					return area
				})
				took = append(took, (<-answered).Sub(painted))
			}
			reportTimes(b, took)
		})
	}
}

func reportTimes(b *testing.B, took []time.Duration) {
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(took[len(took)/2].Microseconds()), "p50-µs")
	b.ReportMetric(float64(took[len(took)*99/100].Microseconds()), "p99-µs")
}
