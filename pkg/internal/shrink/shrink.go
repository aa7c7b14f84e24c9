// Package shrink scales pictures down by averaging areas, so that every pixel counts and thin
// strokes fade instead of vanishing. It knows only pixels.
package shrink

import (
	"image"
	"sort"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// A sum holds blue, green and red in three lanes, each with room for a byte times a whole weight.
const (
	laneBits   = 21
	weightBits = 13
	lanes      = 1 | 1<<laneBits | 1<<(2*laneBits)
)

// Fit returns the largest size, in the same proportions and no larger, that is within the limits.
// A limit of 0 is none.
func Fit(width, height, maxWidth, maxHeight int) (w, h int, scale float64) {
	scale = 1
	if maxWidth > 0 {
		scale = min(scale, float64(maxWidth)/float64(width))
	}
	if maxHeight > 0 {
		scale = min(scale, float64(maxHeight)/float64(height))
	}
	return max(int(float64(width)*scale+0.5), 1), max(int(float64(height)*scale+0.5), 1), scale
}

// A share says how a source pixel is split between the output pixel at index and the next.
type share struct {
	index      int32
	own, spill uint16
}

// shares splits each of from pixels among to pixels, so that each of those gets a whole weight.
func shares(from, to int) []share {
	list := make([]share, from)
	for i := range list {
		start, end := i*to<<weightBits/from, (i+1)*to<<weightBits/from
		index := start >> weightBits
		cut := min(end, (index+1)<<weightBits)
		list[i] = share{int32(index), uint16(cut - start), uint16(end - cut)}
	}
	return list
}

// Scaler makes any rows of a smaller picture. It is safe for concurrent use.
type Scaler struct{ columns, rows []share }

// New returns a Scaler from one size to another, which must not exceed it.
func New(from, to image.Point) *Scaler { return &Scaler{shares(from.X, to.X), shares(from.Y, to.Y)} }

// Needs returns the rows of the source that make the output's rows from top up to bottom.
func (s *Scaler) Needs(top, bottom int) (from, to int) {
	start := func(y int) int {
		return sort.Search(len(s.rows), func(i int) bool { return int(s.rows[i].index) >= y })
	}
	if from = start(top); from > 0 && s.rows[from-1].spill > 0 {
		from--
	}
	return from, start(bottom)
}

// Draw fills dst, which is the output's rows from top, from src, which is the rows that they need.
func (s *Scaler) Draw(dst *pixel.Image, top int, src *pixel.Image) {
	from, to := s.Needs(top, top+dst.Height)
	// These hold the output row so far, at the source's width and at its own.
	tall, wide := make([]uint64, src.Width), make([]uint64, dst.Width+1)
	for y, row := range s.rows[from:to] {
		out := int(row.index) - top
		if out >= 0 {
			accumulate(tall, src.Row(y), uint64(row.own))
		}
		if from+y+1 < to && s.rows[from+y+1].index == row.index {
			continue
		}
		if out >= 0 {
			s.finish(dst.Row(out), tall, wide)
		}
		accumulate(tall, src.Row(y), uint64(row.spill))
	}
}

func accumulate(sums []uint64, row []uint32, weight uint64) {
	if weight == 0 {
		return
	}
	for x, p := range row[:len(sums)] {
		v := uint64(p)
		sums[x] += (v&0xff | v&0xff00<<(laneBits-8) | v&0xff0000<<(2*laneBits-16)) * weight
	}
}

func (s *Scaler) finish(out []uint32, tall, wide []uint64) {
	for x, c := range s.columns {
		v := round(tall[x])
		wide[c.index] += v * uint64(c.own)
		wide[c.index+1] = v * uint64(c.spill)
	}
	for x := range out {
		v := round(wide[x])
		out[x] = uint32(v&0xff | v>>(laneBits-8)&0xff00 | v>>(2*laneBits-16)&0xff0000)
	}
	clear(tall)
	clear(wide)
}

func round(sum uint64) uint64 { return (sum + lanes<<(weightBits-1)) >> weightBits & (lanes * 0xff) }
