package guest

import (
	"image"
	"image/color"
	"slices"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// framebuffer holds only the rows that were drawn on, so that hundreds of guests with a few
// lines of text fit in one process.
type framebuffer struct {
	bounds image.Rectangle
	rows   [][]uint32 // nil for a row of background
	blank  []uint32
}

func newFramebuffer(size image.Point) framebuffer {
	return framebuffer{
		bounds: image.Rectangle{Max: size},
		rows:   make([][]uint32, size.Y),
		blank:  slices.Repeat([]uint32{word(Background)}, size.X),
	}
}

func word(c color.Color) uint32 {
	r, g, b, _ := c.RGBA()
	return r>>8<<16 | g>>8<<8 | b>>8
}

func (f *framebuffer) row(y int) []uint32 {
	if f.rows[y] == nil {
		return f.blank
	}
	return f.rows[y]
}

func (f *framebuffer) writable(y int) []uint32 {
	if f.rows[y] == nil {
		f.rows[y] = slices.Clone(f.blank)
	}
	return f.rows[y]
}

func (f *framebuffer) fill(r image.Rectangle, colour uint32) {
	for y := r.Min.Y; y < r.Max.Y; y++ {
		span := f.writable(y)[r.Min.X:r.Max.X]
		for x := range span {
			span[x] = colour
		}
	}
}

// draw copies m to a point and returns the part of the screen that it covered.
func (f *framebuffer) draw(at image.Point, m image.Image) image.Rectangle {
	shift := at.Sub(m.Bounds().Min)
	r := m.Bounds().Add(shift).Intersect(f.bounds)
	colourAt := func(x, y int) uint32 { return word(m.At(x, y)) }
	if fast, ok := m.(image.RGBA64Image); ok { // spares an allocation for each pixel
		colourAt = func(x, y int) uint32 {
			c := fast.RGBA64At(x, y)
			return uint32(c.R>>8)<<16 | uint32(c.G>>8)<<8 | uint32(c.B>>8)
		}
	}
	for y := r.Min.Y; y < r.Max.Y; y++ {
		row := f.writable(y)
		for x := r.Min.X; x < r.Max.X; x++ {
			row[x] = colourAt(x-shift.X, y-shift.Y)
		}
	}
	return r
}

// scroll moves the rows above bottom up. Those that leave at the top come round, to be reused.
func (f *framebuffer) scroll(by, bottom int) {
	copy(f.rows, slices.Concat(f.rows[by:bottom], f.rows[:by]))
}

func (f *framebuffer) picture() *image.RGBA {
	m := image.NewRGBA(f.bounds)
	for y := range f.rows {
		for x, p := range f.row(y) {
			m.SetRGBA(x, y, color.RGBA{R: uint8(p >> 16), G: uint8(p >> 8), B: uint8(p), A: 0xFF})
		}
	}
	return m
}

// drawBase starts a drawing on the primary surface, with no clip.
func drawBase(box image.Rectangle) wire.Body { return wire.Body{}.U32(0).Rect(box).U8(0) }

func noMask(b wire.Body) wire.Body { return b.U8(0).Point(image.Point{}).U32(0) }

// drawCopy returns a DRAW_COPY of a part of the screen, as an uncompressed bitmap.
func (f *framebuffer) drawCopy(r image.Rectangle) wire.Body {
	const imageOffset, rgb32 = 57, 8
	width, height := uint32(r.Dx()), uint32(r.Dy())
	b := noMask(drawBase(r).U32(imageOffset).Rect(r.Sub(r.Min)).U16(wire.RopPut).U8(0))
	b = b.U64(0).U8(wire.ImageBitmap).U8(0).U32(width).U32(height)                      // not to be cached
	b = b.U8(rgb32).U8(wire.BitmapTopDown).U32(width).U32(height).U32(4 * width).U32(0) // no palette
	b = slices.Grow(b, 4*r.Dx()*r.Dy())
	for y := r.Min.Y; y < r.Max.Y; y++ {
		b = b.Bytes(pixel.Bytes(f.row(y)[r.Min.X:r.Max.X]))
	}
	return b
}
