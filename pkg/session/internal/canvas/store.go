package canvas

import (
	"bytes"
	"image"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// blit is the pipeline cut short for the commonest command, a plain copy of one rectangle.
func (p *Painter) blit(area image.Rectangle) {
	src, dst, shift := p.op.Source.Image, p.dst, p.shift
	x, width, height := area.Min.X, area.Dx(), area.Dy()
	if area.Empty() {
		return
	}
	rolls := src == dst.Image && shift.X == 0 && dst.Rolls(area.Union(area.Add(shift)), shift.Y)
	src.Align(area.Add(shift))
	y, step := area.Min.Y, 1
	if src == dst.Image && shift.Y < 0 {
		y, step = area.Max.Y-1, -1
	}
	source := func(y int) []uint32 { return src.Span(x+shift.X, y+shift.Y, width) }
	// A change near the far end lets the rows before it be copied with less comparing.
	for back := 1; back < height; back *= 2 {
		if far := y + step*(height-back); p.findChange(x, far, dst.Span(x, far, width), source(far)) {
			break
		}
	}
	if rolls {
		p.roll(area, y, step)
		return
	}
	for range height {
		var blank run
		if src == dst.Image {
			blank = dst.blankOf(y+shift.Y).within(span{x, x + width}, -shift.X)
		}
		p.store(x, y, source(y), blank)
		y += step
	}
}

// store copies row over the surface from x, y. blank is a part of row that is known to be of
// one colour, or empty. Where the surface is known to have that colour too, no pixel is touched.
func (p *Painter) store(x, y int, row []uint32, blank run) {
	old := p.dst.Span(x, y, len(row))
	if skip := p.dst.blankOf(y).shared(blank); skip.width() > 0 {
		from, to := int(skip.x0)-x, int(skip.x1)-x
		if from > 0 {
			p.overwrite(x, y, old[:from], row[:from])
		}
		if to < len(row) {
			p.overwrite(x+to, y, old[to:], row[to:])
		}
	} else {
		p.overwrite(x, y, old, row)
	}
	p.dst.noteBlank(y, span{x, x + len(row)}, blank)
}

// overwrite makes old, which starts at x, y, equal to row, and widens the box of what changed.
// The spare byte of an opaque surface is stored, since a later blend may read it, but is no change.
func (p *Painter) overwrite(x, y int, old, row []uint32) {
	copy(old, row[:p.compare(x, y, old, row)])
}

// compare widens the box by what differs, and returns the length after which no word does.
func (p *Painter) compare(x, y int, old, row []uint32) int {
	box := &p.changed
	if y < box.Min.Y || y >= box.Max.Y {
		if same(old, row) {
			return 0
		}
		if !p.findChange(x, y, old, row) {
			return len(row)
		}
	}
	// The box spans this row now, so only the columns to either side of it need a look.
	if n := min(box.Min.X-x, len(row)); n > 0 && !same(old[:n], row[:n]) {
		if i := firstChange(old[:n], row[:n], p.seen); i < n {
			box.Min.X = x + i
		}
	}
	if n := max(box.Max.X-x, 0); n < len(row) {
		if same(old[n:], row[n:]) {
			return n
		}
		if i := lastChange(old[n:], row[n:], p.seen); i > 0 {
			box.Max.X = x + n + i
		}
	}
	return len(row)
}

// findChange takes the first pixel that would change into the box, if there is one.
func (p *Painter) findChange(x, y int, old, row []uint32) bool {
	i := firstChange(old, row, p.seen)
	if i < len(row) {
		p.changed = p.changed.Union(image.Rectangle{Min: image.Pt(x+i, y), Max: image.Pt(x+i+1, y+1)})
	}
	return i < len(row)
}

// stride is the number of pixels that a search passes over at once.
const stride = 32

func same(a, b []uint32) bool { return bytes.Equal(pixel.Bytes(a), pixel.Bytes(b)) }

// firstChange returns the index of the first pixel that differs in the bits that are seen, or the length.
func firstChange(a, b []uint32, seen uint32) int {
	b = b[:len(a)]
	for i := 0; i < len(a); {
		end := min(i+stride, len(a))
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

// lastChange returns the index after the last such pixel, or zero.
func lastChange(a, b []uint32, seen uint32) int {
	b = b[:len(a)]
	for i := len(a); i > 0; {
		start := max(i-stride, 0)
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
	dst.Align(area)
	x, width := area.Min.X, area.Dx()
	p.before = p.before[:0]
	for y := area.Min.Y; y < area.Max.Y; y++ {
		p.before = append(p.before, dst.Span(x, y, width)...)
	}
	p.Paint(dst, back)
	p.Paint(dst, front)
	p.dst, p.changed = dst, image.Rectangle{}
	for y := area.Min.Y; y < area.Max.Y; y++ {
		p.compare(x, y, p.before[(y-area.Min.Y)*width:][:width], dst.Span(x, y, width))
	}
	p.dst = nil
	return p.changed
}
