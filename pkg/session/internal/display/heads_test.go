package display

import (
	"image"
	"testing"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

func monitors(areas ...image.Rectangle) wire.Message {
	b := wire.Body{}.U16(uint16(len(areas))).U16(4)
	for i, area := range areas {
		b = b.U32(uint32(i)).U32(0).Point(area.Size()).Point(area.Min).U32(0)
	}
	return wire.Message{Type: wire.DisplayMonitorsConfig, Body: b}
}

func TestAPixelIsLocatedOnItsMonitor(t *testing.T) {
	swapped := monitors(image.Rect(800, 0, 1824, 768), image.Rectangle{}, image.Rect(0, 0, 800, 600))
	for _, c := range []struct {
		config  wire.Message
		p, at   image.Point
		monitor uint8
	}{
		{swapped, image.Pt(799, 5), image.Pt(799, 5), 2},
		{swapped, image.Pt(800, 5), image.Pt(0, 5), 0},
		{swapped, image.Pt(10, 700), image.Pt(10, 599), 2},
		{monitors(), image.Pt(7, 8), image.Pt(7, 8), 0},
		{monitors(image.Rect(0, 0, 640, 480)), image.Pt(900, 8), image.Pt(900, 8), 0},
	} {
		if monitor, at := play(t, c.config).Locate(c.p); monitor != c.monitor || at != c.at {
			t.Errorf("%v is %v on monitor %d, want %v on %d", c.p, at, monitor, c.at, c.monitor)
		}
	}
}
