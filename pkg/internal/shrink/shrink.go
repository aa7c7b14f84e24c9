// Package shrink scales pictures down by averaging areas, so that every pixel counts and thin
// strokes fade instead of vanishing. It knows only pixels.
package shrink

import "github.com/spicectl/spicectl/pkg/session/pixel"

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

// Writer takes a picture's rows from the top and draws them, smaller, into another.
type Writer struct {
	dst           *pixel.Image
	columns, rows []share
	tall, wide    []uint64 // the output row so far, at the source's width and at its own
}

// NewWriter returns a Writer for a source of the given size, which dst must not exceed.
func NewWriter(dst *pixel.Image, width, height int) *Writer {
	return &Writer{
		dst: dst, columns: shares(width, dst.Width), rows: shares(height, dst.Height),
		tall: make([]uint64, width), wide: make([]uint64, dst.Width+1),
	}
}

// Write takes the next rows.
func (w *Writer) Write(src *pixel.Image) {
	for y := range src.Height {
		s := w.rows[0]
		w.rows = w.rows[1:]
		accumulate(w.tall, src.Row(y), uint64(s.own))
		if len(w.rows) == 0 || w.rows[0].index != s.index {
			w.finish(w.dst.Row(int(s.index)))
			accumulate(w.tall, src.Row(y), uint64(s.spill))
		}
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

func (w *Writer) finish(out []uint32) {
	wide := w.wide
	for x, s := range w.columns {
		v := round(w.tall[x])
		wide[s.index] += v * uint64(s.own)
		wide[s.index+1] = v * uint64(s.spill)
	}
	for x := range out {
		v := round(wide[x])
		out[x] = uint32(v&0xff | v>>(laneBits-8)&0xff00 | v>>(2*laneBits-16)&0xff0000)
	}
	clear(w.tall)
	clear(wide)
}

func round(sum uint64) uint64 { return (sum + lanes<<(weightBits-1)) >> weightBits & (lanes * 0xff) }
