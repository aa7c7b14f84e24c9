package canvas

import (
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// Format is the depth of a surface. Whatever it is, pixels are held as full 32-bit words, each
// narrowed to a value that the format can hold. Repeating a field's bits to widen it commutes
// with every raster operation, so one pipeline serves all depths.
type Format uint32

// The formats.
const (
	A1     Format = wire.SurfaceA1
	A8     Format = wire.SurfaceA8
	RGB555 Format = wire.Surface555
	RGB565 Format = wire.Surface565
	XRGB   Format = wire.SurfaceXRGB
	ARGB   Format = wire.SurfaceARGB
)

const opaque = 0xff << 24

// Surface is a picture that can be drawn on. Only a [Painter] may write to its pixels.
type Surface struct {
	*pixel.Image
	Format Format

	runs []runs // for each row, or nil
}

// Check refuses a number that is no format.
func (f Format) Check() error {
	switch f {
	case A1, A8, RGB555, RGB565, XRGB, ARGB:
		return nil
	}
	return wire.Malformed("surface format %d", f)
}

// HasAlpha reports whether the top byte of a pixel is its alpha.
func (f Format) HasAlpha() bool { return f == A1 || f == A8 || f == ARGB }

// Widen turns a value in the format's own layout, as brushes and palettes give it, into a pixel.
func (f Format) Widen(v uint32) uint32 {
	switch f {
	case A1:
		v <<= 31
	case A8:
		v <<= 24
	case RGB555:
		v = v&0x7c00<<9 | v&0x3e0<<6 | v&0x1f<<3
	case RGB565:
		v = v&0xf800<<8 | v&0x7e0<<5 | v&0x1f<<3
	}
	return f.narrow(v)
}

// narrow drops the bits of a pixel that the format cannot hold.
func (f Format) narrow(c uint32) uint32 {
	switch f {
	case A1:
		return c >> 31 * opaque
	case A8:
		return c & opaque
	case RGB555:
		return c&0xf8f8f8 | c&0xe0e0e0>>5
	case RGB565:
		return c&0xf8fcf8 | c&0xe000e0>>5 | c&0x00c000>>6
	}
	return c
}
