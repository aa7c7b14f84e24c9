package canvas

import (
	"bytes"
	"image"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// store copies row over old, which starts at x, y, and widens the box of what changed.
// The spare byte of an opaque surface is stored, since a later blend may read it, but is no change.
func (p *Painter) store(x, y int, old, row []uint32) {
	if same(old, row) {
		return
	}
	seen := uint32(pixel.RGB)
	if p.dst.Alpha {
		seen |= opaque
	}
	if first := firstChange(old, row, seen); first < len(row) {
		// Columns that the box spans already need no search.
		known := min(max(first+1, p.changed.Max.X-x), len(row))
		end := known + lastChange(old[known:], row[known:], seen)
		p.changed = p.changed.Union(image.Rect(x+first, y, x+end, y+1))
	}
	copy(old, row)
}

// stretch is the number of pixels that are passed over at once where nothing differs.
const stretch = 32

func same(a, b []uint32) bool { return bytes.Equal(pixel.Bytes(a), pixel.Bytes(b)) }

// firstChange returns the index of the first pixel that differs, or the length.
func firstChange(a, b []uint32, seen uint32) int {
	for i := 0; i < len(a); {
		end := min(i+stretch, len(a))
		if same(a[i:end], b[i:end]) {
			i = end
		}
		for ; i < end; i++ {
			if (a[i]^b[i])&seen != 0 {
				return i
			}
		}
	}
	return len(a)
}

// lastChange returns the index after the last pixel that differs, or zero.
func lastChange(a, b []uint32, seen uint32) int {
	for i := len(a); i > 0; {
		start := max(i-stretch, 0)
		if same(a[start:i], b[start:i]) {
			i = start
		}
		for ; i > start; i-- {
			if (a[i-1]^b[i-1])&seen != 0 {
				return i
			}
		}
	}
	return 0
}

// PaintBoth draws back and then front, whose box holds back's, and returns the tight box of what
// the two changed together. Text that is erased and written again is thus no change.
func (p *Painter) PaintBoth(dst *Surface, back, front *Op) image.Rectangle {
	area := back.reach(dst)
	if area.Empty() {
		return p.Paint(dst, front)
	}
	area = area.Union(front.reach(dst))
	view := dst.Crop(area)
	p.before = p.before[:0]
	for y := range view.Height {
		p.before = append(p.before, view.Row(y)...)
	}
	p.Paint(dst, back)
	p.Paint(dst, front)
	p.dst, p.changed = dst, image.Rectangle{}
	for y := range view.Height {
		p.store(area.Min.X, area.Min.Y+y, p.before[y*view.Width:][:view.Width], view.Row(y))
	}
	p.dst = nil
	return p.changed
}
