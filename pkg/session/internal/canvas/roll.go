package canvas

import "image"

// roll is the rest of a blit that scrolls without moving its pixels, so it has only to find what
// changes and to move the blank runs. It takes the rows from y, by step.
func (p *Painter) roll(area image.Rectangle, y, step int) {
	dst, dy, box := p.dst, p.shift.Y, &p.changed
	left, right, blanks := area.Min.X, area.Max.X, dst.allBlanks()
	for range area.Dy() {
		old, blank := blanks[y], blanks[y+dy]
		if int(blank.x1) != right || int(blank.x0) < left {
			blank = lastRun(left, dst.Span(left, y+dy, right-left))
		}
		start, end := left, right
		if box.Min.Y <= y && y < box.Max.Y {
			start = box.Max.X
		}
		if old.x1 == blank.x1 && old.color == blank.color {
			end = int(max(old.x0, blank.x0))
		}
		if start < end {
			p.compare(start, y, dst.Span(start, y, end-start), dst.Span(start, y+dy, end-start))
		}
		blanks[y] = blank
		y += step
	}
	// The margin to the left of the box is a cache miss in every row. In a loop this short they overlap.
	for y := box.Min.Y; y < box.Max.Y && left < box.Min.X; y++ {
		old, row := dst.Span(left, y, box.Min.X-left), dst.Span(left, y+dy, box.Min.X-left)
		if len(row) > stride && same(old, row) {
			continue
		}
		for i, c := range row {
			if (c^old[i])&p.seen != 0 {
				box.Min.X = left + i
				break
			}
		}
	}
	dst.Roll(dy)
}
