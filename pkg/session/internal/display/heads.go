package display

import (
	"image"
	"math"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// head is the part of a primary surface that one monitor shows.
type head struct {
	monitor uint8
	area    image.Rectangle
}

// readHeads keeps the monitors of display 0, which alone may have several.
func (c *channel) readHeads(r *wire.Reader) error {
	var heads []head
	count, _ := r.U16(), r.U16()
	for range count {
		monitor, _, size, at, _ := r.U32(), r.U32(), r.Point(), r.Point(), r.U32()
		if size.X > 0 && size.Y > 0 && monitor <= math.MaxUint8 {
			heads = append(heads, head{uint8(monitor), image.Rectangle{Max: size}.Add(at)})
		}
	}
	if c.id == 0 && r.Err() == nil {
		c.heads.Store(&heads)
	}
	return r.Err()
}

// Locate returns the monitor that shows a pixel of display 0, and where on it that is. A pixel
// between monitors goes to the nearest edge, as a pointer would.
func (s *Set) Locate(p image.Point) (monitor uint8, at image.Point) {
	heads := s.heads.Load()
	// A lone head may lag behind its surface's size.
	if heads == nil || len(*heads) == 1 && !p.In((*heads)[0].area) {
		return 0, p
	}
	at, least := p, math.MaxInt
	for _, h := range *heads {
		on := image.Pt(min(max(p.X, h.area.Min.X), h.area.Max.X-1), min(max(p.Y, h.area.Min.Y), h.area.Max.Y-1))
		if gap := max(on.X-p.X, p.X-on.X) + max(on.Y-p.Y, p.Y-on.Y); gap < least {
			monitor, at, least = h.monitor, on.Sub(h.area.Min), gap
		}
	}
	return monitor, at
}
