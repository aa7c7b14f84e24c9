package screen

import (
	"image"
	"slices"
	"time"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// A cursor is a small box that goes back and forth between two pictures, evenly and with no input.
// Linux's console takes 200 ms for each step, VGA text 270 ms and desktops up to 800 ms.
const (
	cursorWidth, cursorHeight = 24, 48
	quickestBlink             = 120 * time.Millisecond
	slowestBlink              = 1300 * time.Millisecond

	maxSpots, maxLooks = 16, 16
	stripWidth         = 32 // QEMU cuts its draws at multiples of this, and a cursor with them
)

// cause is why some pixels changed.
type cause uint8

const (
	drawn   cause = iota
	moved         // a known cursor showed in a new place
	blinked       // a cursor blinked where it was
)

// A look is one of the two pictures of a cursor.
type look struct {
	size  image.Point
	hash  uint64 // the colour, if it is solid
	solid bool
	cut   bool // it may be only a part of the cursor
}

func lookAt(img *pixel.Image, box image.Rectangle) look {
	img.Align(box)
	first, differing, hash := img.Span(box.Min.X, box.Min.Y, 1)[0]&pixel.RGB, uint32(0), uint64(0)
	for y := box.Min.Y; y < box.Max.Y; y++ {
		row := img.Span(box.Min.X, y, box.Dx())
		for _, p := range row {
			differing |= p&pixel.RGB ^ first
		}
		hash = hashRow(hash, row)
	}
	if differing == 0 {
		hash = uint64(first)
	}
	return look{box.Size(), hash, differing == 0, box.Min.X%stripWidth == 0 || box.Max.X%stripWidth == 0}
}

func (l look) resembles(m look) bool {
	if l.hash != m.hash || l.size.Y != m.size.Y {
		return false
	}
	return l.size.X == m.size.X || l.solid && (l.cut && l.size.X < m.size.X || m.cut && m.size.X < l.size.X)
}

// A spot is a small box that changed lately.
type spot struct {
	last, before change
	looks        [2]look // after last and after before
	cursor       bool
}

// blinks tells a blinking cursor from other changes. Once it has seen one blink, it knows it
// anywhere by its looks.
type blinks struct {
	spots     []spot
	looks     []look
	lastMove  change
	lastDrawn change // which may have brought the cursor with it, until one is seen
}

// judge gives the cause of a change. If it shows that the changes to the same box from some frame
// on were blinks too, it gives that frame.
func (b *blinks) judge(c change, img *pixel.Image) (why cause, mistaken uint64) {
	if c.box.Dx() > cursorWidth || c.box.Dy() > cursorHeight {
		b.noteDrawn(c)
		return drawn, 0
	}
	now, s := lookAt(img, c.box), b.spot(c)
	switch {
	case slices.ContainsFunc(b.looks, now.resembles):
		stayed := s.cursor && (c.inputs == s.last.inputs || b.lastMove.frame <= s.last.frame)
		brought := c.box.In(b.lastDrawn.box) && c.box.Dx() < b.lastDrawn.box.Dx() && c.at.Sub(b.lastDrawn.at) <= slowestBlink
		if why = blinked; !stayed && !brought {
			why = moved
			if c.box.Min.X%stripWidth != 0 || !together(b.lastMove, c) { // else it is the rest of that move
				b.lastMove = c
			}
		}
		if c.box.Max.X%stripWidth != 0 && !together(b.lastDrawn, c) {
			b.lastDrawn = change{}
		}
	case s.before.frame != 0 && now == s.looks[1] && c.inputs == s.before.inputs && even(s.before.at, s.last.at, c.at):
		why, mistaken = blinked, s.before.frame
		b.looks = append(b.looks[max(len(b.looks)+2-maxLooks, 0):], s.looks[:]...)
	default:
		b.noteDrawn(c)
	}
	*s = spot{c, s.last, [2]look{now, s.looks[0]}, why != drawn}
	return why, mistaken
}

// noteDrawn joins the draws of one reaction.
func (b *blinks) noteDrawn(c change) {
	if together(b.lastDrawn, c) {
		c.box = c.box.Union(b.lastDrawn.box)
	}
	b.lastDrawn = c
}

// together says whether two changes are parts of one update.
func together(a, b change) bool { return a.inputs == b.inputs && b.at.Sub(a.at) < quickestBlink/2 }

func even(a, b, c time.Time) bool {
	short, long := min(b.Sub(a), c.Sub(b)), max(b.Sub(a), c.Sub(b))
	return short >= quickestBlink && long <= 3*short
}

// spot returns the recent history of a change's box, which may be blank.
func (b *blinks) spot(c change) *spot {
	// The spot to give up is the one that changed longest ago, but a live cursor goes last.
	worth := func(s *spot) time.Time {
		if s.cursor {
			return s.last.at.Add(slowestBlink)
		}
		return s.last.at
	}
	var spare *spot
	for i := range b.spots {
		s := &b.spots[i]
		if s.last.box == c.box {
			if c.at.Sub(s.last.at) > slowestBlink {
				*s = spot{}
			}
			return s
		}
		if spare == nil || worth(s).Before(worth(spare)) {
			spare = s
		}
	}
	if len(b.spots) < maxSpots {
		b.spots = append(b.spots, spot{})
		spare = &b.spots[len(b.spots)-1]
	}
	*spare = spot{}
	return spare
}
