package canvas

import "image"

// roll is the rest of a blit that scrolls without moving its pixels, so it has only to find what
// changes. That lies between the runs that start and end each row, which are found once and then
// move with it. So most rows are not read at all. It takes the rows from y, by step.
func (p *Painter) roll(area image.Rectangle, y, step int) {
	dst, dy, box := p.dst, p.shift.Y, &p.changed
	left, right, rows := area.Min.X, area.Max.X, dst.allRuns()
	for range area.Dy() {
		old, next := &rows[y], &rows[y+dy]
		if !next.bound(left, right) {
			*next = endRuns(left, dst.Span(left, y+dy, right-left))
		}
		start, end := left, right
		if old.indent.x0 == next.indent.x0 && old.indent.color == next.indent.color {
			start = int(min(old.indent.x1, next.indent.x1))
		}
		if old.blank.x1 == next.blank.x1 && old.blank.color == next.blank.color {
			end = int(max(old.blank.x0, next.blank.x0))
		}
		if start < end && (start < box.Min.X || end > box.Max.X || y < box.Min.Y || y >= box.Max.Y) {
			p.compare(start, y, dst.Span(start, y, end-start), dst.Span(start, y+dy, end-start))
		}
		*old = *next
		y += step
	}
	dst.Roll(dy)
}

// bound reports whether the runs start and end the columns from left up to right.
func (r *runs) bound(left, right int) bool {
	return int(r.indent.x0) == left && r.indent.width() > 0 && int(r.indent.x1) <= right &&
		int(r.blank.x1) == right && int(r.blank.x0) >= left
}

// endRuns finds the runs that start and end row, whose first column is x.
func endRuns(x int, row []uint32) runs {
	const everyBit = ^uint32(0)
	last := len(row) - 1
	return runs{
		indent: run{int16(x), int16(x + 1 + firstChange(row[:last], row[1:], everyBit)), row[0]},
		blank:  run{int16(x + lastChange(row[:last], row[1:], everyBit)), int16(x + len(row)), row[last]},
	}
}
