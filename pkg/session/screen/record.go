package screen

import (
	"image"
	"iter"
	"time"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

const (
	logSize  = 1024 // changes that are remembered one by one
	tileSize = 16   // how finely older ones are
)

// A change is a draw that altered some pixels.
type change struct {
	box    image.Rectangle
	frame  uint64
	at     time.Time
	inputs uint64 // how many inputs came before it
	cause  cause
}

// record is what really changed on a surface, and in which frame.
type record struct {
	rows []uint64 // the last frame that changed each row, in any way

	// The rest is kept for a primary surface, from its first paint, and leaves out blinks.
	born   uint64
	bornAt time.Time
	log    []change // a ring
	oldest int
	tiles  []uint64 // for each tile, the last frame of the changes that left the log
	across int      // tiles in a row
	folded uint64   // the last of those frames
	blinks blinks
}

func newRecord(img *pixel.Image) record {
	return record{rows: make([]uint64, img.Height), across: (img.Width + tileSize - 1) / tileSize}
}

func (r *record) markRows(box image.Rectangle, frame uint64) {
	rows := r.rows[box.Min.Y:box.Max.Y]
	for i := range rows {
		rows[i] = frame
	}
}

// add works out the cause of a change that img now shows, and remembers it.
func (r *record) add(c change, img *pixel.Image) change {
	var mistaken uint64
	c.cause, mistaken = r.blinks.judge(c, img)
	if mistaken != 0 {
		for old := range r.after(mistaken - 1) {
			if old.box == c.box {
				old.cause = blinked
			}
		}
	}
	switch {
	case c.cause == blinked:
	case len(r.log) < logSize:
		r.log = append(r.log, c)
	default:
		r.fold(r.log[r.oldest])
		r.log[r.oldest], r.oldest = c, (r.oldest+1)%logSize
	}
	return c
}

func (r *record) fold(c change) {
	if c.cause == blinked {
		return
	}
	if r.tiles == nil {
		r.tiles = make([]uint64, r.numTiles())
	}
	r.folded = c.frame
	// A scroll covers thousands of tiles, so one row of them is written and the rest are copies.
	left, top := c.box.Min.X/tileSize, c.box.Min.Y/tileSize
	first := r.tiles[top*r.across:][left : (c.box.Max.X-1)/tileSize+1]
	for i := range first {
		first[i] = c.frame
	}
	for y := top + 1; y*tileSize < c.box.Max.Y; y++ {
		copy(r.tiles[y*r.across+left:], first)
	}
}

func (r *record) numTiles() int { return r.across * ((len(r.rows) + tileSize - 1) / tileSize) }

// tilesOf yields the index and bounds of each tile that a box touches.
func (r *record) tilesOf(box image.Rectangle) iter.Seq2[int, image.Rectangle] {
	return func(yield func(int, image.Rectangle) bool) {
		for y := box.Min.Y / tileSize * tileSize; y < box.Max.Y; y += tileSize {
			for x := box.Min.X / tileSize * tileSize; x < box.Max.X; x += tileSize {
				if !yield(y/tileSize*r.across+x/tileSize, image.Rect(x, y, x+tileSize, y+tileSize)) {
					return
				}
			}
		}
	}
}

// after yields the logged changes that came after a frame, oldest first.
func (r *record) after(frame uint64) iter.Seq[*change] {
	return func(yield func(*change) bool) {
		n := len(r.log)
		i := n
		for i > 0 && r.log[(r.oldest+i-1)%n].frame > frame {
			i--
		}
		for ; i < n; i++ {
			if c := &r.log[(r.oldest+i)%n]; c.cause != blinked && !yield(c) {
				return
			}
		}
	}
}

// changedSince returns a box round what has changed in area after a frame.
func (r *record) changedSince(frame uint64, area image.Rectangle) (box image.Rectangle) {
	if frame < r.born {
		return area
	}
	for c := range r.after(frame) {
		box = box.Union(c.box.Intersect(area))
	}
	if frame >= r.folded {
		return box
	}
	for i, tile := range r.tilesOf(area) {
		if r.tiles[i] > frame {
			box = box.Union(tile.Intersect(area))
		}
	}
	return box
}
