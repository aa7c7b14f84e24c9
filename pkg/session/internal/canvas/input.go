package canvas

import (
	"image"
	"math"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// Brush is a colour, or a Pattern that is tiled from Origin on the surface.
type Brush struct {
	Color   uint32
	Pattern *pixel.Image
	Origin  image.Point
	Opaque  bool // set the top byte of the pattern's pixels
}

// row returns the brush from x onwards in row y. For a plain colour, buf holds it already.
func (b *Brush) row(buf []uint32, x, y int) []uint32 {
	if b.Pattern == nil {
		return buf
	}
	tile := b.Pattern.Row(mod(y-b.Origin.Y, b.Pattern.Height))
	n := copy(buf, tile[mod(x-b.Origin.X, len(tile)):])
	for n < len(buf) {
		n += copy(buf[n:], tile)
	}
	if b.Opaque {
		for i := range buf {
			buf[i] |= opaque
		}
	}
	return buf
}

func mod(a, n int) int { return (a%n + n) % n }

func fill(row []uint32, c uint32) {
	row[0] = c
	for n := 1; n < len(row); n *= 2 {
		copy(row[n:], row[:n])
	}
}

// Source is the Area of an image, stretched over the box.
type Source struct {
	Image  *pixel.Image
	Area   image.Rectangle
	Opaque bool // set the top byte of every pixel
	Smooth bool // interpolate when stretching
	Flip   bool // the image's bottom row comes first
	// Snap moves a stretched area to a whole number of the box's pixels from the image's
	// corner. The server's own renderer does so for DRAW_ROP3 alone.
	Snap bool

	depth Format // what pixels are narrowed to before they are mixed
}

func (s *Source) scaled(box image.Rectangle) bool { return s.Area.Size() != box.Size() }

// row returns the len(buf) source pixels that fall from x onwards in row y of the surface.
func (s *Source) row(buf []uint32, box image.Rectangle, x, y int) []uint32 {
	x, y = x-box.Min.X, y-box.Min.Y
	if !s.scaled(box) {
		row := s.line(s.Area.Min.Y + y)[s.Area.Min.X+x:][:len(buf)]
		if !s.Opaque {
			return row
		}
		for i, c := range row {
			buf[i] = c | opaque
		}
		return buf
	}
	u, step := s.locate(x, s.Area.Min.X, s.Area.Dx(), box.Dx())
	v, _ := s.locate(y, s.Area.Min.Y, s.Area.Dy(), box.Dy())
	for i := range buf {
		if s.Smooth {
			buf[i] = s.mix(u-one/2, v-one/2)
		} else {
			buf[i] = s.at((u-1)>>16, (v-1)>>16) // a centre on an edge belongs to the pixel before it
		}
		u += step
	}
	return buf
}

func (s *Source) line(y int) []uint32 {
	if s.Flip {
		y = s.Image.Height - 1 - y
	}
	return s.Image.Row(y)
}

// one is a pixel in the 16.16 fixed point that servers stretch with. Using their precision
// gives their pixels.
const one = 1 << 16

// locate returns where the centre of the box's pixel i falls on one axis of the image, and the
// distance to the next.
func (s *Source) locate(i, start, from, to int) (at, step int) {
	step = from * one / to
	origin := start * one
	if s.Snap {
		origin = int(math.Floor(float64(start)/(float64(from)/float64(to))+0.5)) * step
	}
	return origin + i*step + (step+1)/2, step
}

// at returns a pixel, or nothing beyond the image's edges.
func (s *Source) at(x, y int) uint32 {
	if uint(x) >= uint(s.Image.Width) || uint(y) >= uint(s.Image.Height) {
		return 0
	}
	c := s.line(y)[x]
	if s.Opaque {
		c |= opaque
	}
	return s.depth.narrow(c)
}

// mix interpolates between four pixels, with weights of seven bits.
func (s *Source) mix(u, v int) (c uint32) {
	x, y := u>>16, v>>16
	right, down := uint32(u>>9&127), uint32(v>>9&127)
	nw, ne, sw, se := s.at(x, y), s.at(x+1, y), s.at(x, y+1), s.at(x+1, y+1)
	for shift := 0; shift < 32; shift += 8 {
		top := nw>>shift&255*(128-right) + ne>>shift&255*right
		bottom := sw>>shift&255*(128-right) + se>>shift&255*right
		c |= (top*(128-down) + bottom*down) >> 14 << shift
	}
	return c
}
