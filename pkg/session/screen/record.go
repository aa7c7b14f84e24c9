package screen

import "github.com/spicectl/spicectl/pkg/session/pixel"

// record is what really changed on a surface, and in which frame.
type record struct {
	born uint64   // the frame that created the surface
	rows []uint64 // the last frame that changed each row
}

func newRecord(born uint64, img *pixel.Image) record {
	return record{born: born, rows: make([]uint64, img.Height)}
}

func (r *record) add(d Draw) {
	for y := d.Changed.Min.Y; y < d.Changed.Max.Y; y++ {
		r.rows[y] = d.Frame
	}
}
