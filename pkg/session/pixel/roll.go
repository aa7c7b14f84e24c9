package pixel

import "image"

// A roll is a rectangle that scrolls by moving its origin instead of its pixels: each of its rows
// lies by rows further down in Pix, wrapping round to its top.
//
// Only a surface is ever rolled. Its painter uses [Image.Span], and whoever lends it to other
// readers calls [Image.Unroll] first.
type roll struct {
	image.Rectangle
	by    int
	spare []uint32 // one row
}

// Span returns n pixels from x in row y, wherever a roll has put them. See [Image.Align].
func (m *Image) Span(x, y, n int) []uint32 {
	if r := m.roll; r != nil && r.Min.X <= x && x < r.Max.X && r.Min.Y <= y && y < r.Max.Y {
		if y += r.by; y >= r.Max.Y {
			y -= r.Max.Y - r.Min.Y
		}
	}
	return m.Pix[y*m.Stride+x:][:n]
}

// Align makes the spans within box valid, by undoing a roll whose side it crosses.
func (m *Image) Align(box image.Rectangle) {
	if r := m.roll; r != nil && box.Overlaps(r.Rectangle) && (box.Min.X < r.Min.X || box.Max.X > r.Max.X) {
		m.Unroll()
	}
}

// Rolls reports whether a scroll of area by dy rows may be left to [Image.Roll]. If not, m is
// unrolled. A roll pays only if more scrolls follow before anyone looks, so the first scroll
// after an [Image.Unroll] is always refused.
func (m *Image) Rolls(area image.Rectangle, dy int) bool {
	if m.roll == nil {
		m.roll = &roll{spare: make([]uint32, m.Width)}
	}
	if m.roll.Rectangle == area && 2*max(dy, -dy) <= area.Dy() {
		return true
	}
	m.Unroll()
	m.roll.Rectangle = area
	return false
}

// Roll gives each row of the area that [Image.Rolls] accepted the pixels from dy rows below it.
// The rows at the end, which have no such source, keep theirs.
func (m *Image) Roll(dy int) {
	r := m.roll
	r.by = (r.by + dy + r.Dy()) % r.Dy()
	from, to := r.Max.Y-dy, r.Max.Y
	if dy < 0 {
		from, to = r.Min.Y, r.Min.Y-dy
	}
	for y := from; y < to; y++ {
		copy(m.Span(r.Min.X, y, r.Dx()), m.Span(r.Min.X, y-dy, r.Dx()))
	}
}

// Unroll puts every pixel where [Image.Row] looks for it. It writes nothing if they are there.
func (m *Image) Unroll() {
	r := m.roll
	if r == nil || r.Empty() {
		return
	}
	rows := m.Crop(r.Rectangle)
	for start, moved := 0, 0; r.by != 0 && moved < rows.Height; start++ {
		copy(r.spare, rows.Row(start))
		y := start
		for next := (y + r.by) % rows.Height; next != start; next = (y + r.by) % rows.Height {
			copy(rows.Row(y), rows.Row(next))
			y = next
			moved++
		}
		copy(rows.Row(y), r.spare)
		moved++
	}
	r.Rectangle, r.by = image.Rectangle{}, 0
}
