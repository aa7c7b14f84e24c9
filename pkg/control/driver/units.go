package driver

import (
	"image"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
)

func wallclock(t time.Time) uint64 { return uint64(t.UnixMicro()) }

// uptime gives a time as seconds since the start. A session starts a moment before its driver.
func (d *Driver) uptime(t time.Time) float64 { return max(t.Sub(d.started).Seconds(), 0) }

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func fromMs(ms int) time.Duration { return time.Duration(ms) * time.Millisecond }

func fromRegion(r *control.Region) image.Rectangle {
	if r == nil {
		return image.Rectangle{}
	}
	return image.Rect(r.X, r.Y, r.X+r.Width, r.Y+r.Height)
}

func toRegion(r image.Rectangle) *control.Region {
	if r.Empty() {
		return nil
	}
	return &control.Region{X: r.Min.X, Y: r.Min.Y, Width: r.Dx(), Height: r.Dy()}
}
