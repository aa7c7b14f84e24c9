package codec

import (
	"encoding/binary"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// Format is the layout of a bitmap's pixels, numbered as on the wire.
type Format uint8

// The bitmap formats. LE puts the leftmost pixel in a byte's low bits, and BE in its high bits.
const (
	Index1LE Format = 1 + iota
	Index1BE
	Index4LE
	Index4BE
	Index8
	RGB16 // x555
	RGB24
	RGB32
	RGBA
	Alpha8 // decodes to black with that alpha
)

var depths = [...]int{
	Index1LE: 1, Index1BE: 1, Index4LE: 4, Index4BE: 4, Index8: 8,
	RGB16: 16, RGB24: 24, RGB32: 32, RGBA: 32, Alpha8: 8,
}

func (f Format) known() bool { return f >= Index1LE && f <= Alpha8 }

func (f Format) rowBytes(width int) int { return (width*depths[f] + 7) / 8 }

// Bitmap is an uncompressed image.
type Bitmap struct {
	Format        Format
	Width, Height int
	Stride        int // bytes
	TopDown       bool
	Palette       []uint32 // 0xRRGGBB, for the indexed formats
	Data          []byte
}

// Bitmap decodes b. A top-down, 32-bit bitmap is not copied.
func (d *Decoder) Bitmap(b Bitmap) (pixel.Image, error) {
	if err := b.check(); err != nil {
		return pixel.Image{}, err
	}
	alpha := b.Format == RGBA || b.Format == Alpha8
	if depths[b.Format] == 32 && b.TopDown && b.Stride%4 == 0 {
		return pixel.Image{Pix: words(b.Data), Stride: b.Stride / 4, Width: b.Width, Height: b.Height, Alpha: alpha}, nil
	}
	m, err := d.image(b.Width, b.Height, alpha)
	if err != nil {
		return m, err
	}
	var colours [256]uint32
	if b.Format <= Index8 {
		// Drivers leave stray indices in pixels that are never shown, so an index wraps.
		for i := range 1 << depths[b.Format] {
			colours[i] = b.Palette[i%len(b.Palette)] & pixel.RGB
		}
	}
	for y := range b.Height {
		b.Format.convert(m.Row(y), b.row(y), &colours)
	}
	return m, nil
}

func (b *Bitmap) check() error {
	if !b.Format.known() {
		return wire.Unsupported("bitmap format %d", b.Format)
	}
	if err := wire.CheckSize(b.Width, b.Height); err != nil {
		return err
	}
	row := b.Format.rowBytes(b.Width)
	switch {
	case b.Stride < row:
		return wire.Malformed("a bitmap with rows of %d bytes and a stride of %d", row, b.Stride)
	case len(b.Data) < row || (len(b.Data)-row)/b.Stride < b.Height-1:
		return wire.Malformed("a bitmap of %d rows, %d bytes apart, in %d bytes", b.Height, b.Stride, len(b.Data))
	case b.Format <= Index8 && len(b.Palette) == 0:
		return wire.Malformed("an indexed bitmap without a palette")
	}
	return nil
}

// row returns the data from the start of row y, counted from the top.
func (b *Bitmap) row(y int) []byte {
	if !b.TopDown {
		y = b.Height - 1 - y
	}
	return b.Data[y*b.Stride:]
}

// convert fills dst from one row of pixels in format f.
func (f Format) convert(dst []uint32, src []byte, colours *[256]uint32) {
	switch f {
	case RGB32, RGBA:
		copy(pixel.Bytes(dst), src)
	case RGB24:
		for x := range dst {
			p := src[3*x : 3*x+3]
			dst[x] = uint32(p[0]) | uint32(p[1])<<8 | uint32(p[2])<<16
		}
	case RGB16:
		for x := range dst {
			dst[x] = widen555(binary.LittleEndian.Uint16(src[2*x:]))
		}
	case Alpha8:
		for x, a := range src[:len(dst)] {
			dst[x] = uint32(a) << 24
		}
	case Index8:
		for x, i := range src[:len(dst)] {
			dst[x] = colours[i]
		}
	default:
		depth, mirror := depths[f], 0
		if f == Index1BE || f == Index4BE {
			mirror = 8 - depth
		}
		mask := byte(1)<<depth - 1
		for x := range dst {
			bit := x * depth
			dst[x] = colours[src[bit>>3]>>((bit^mirror)&7)&mask]
		}
	}
}

// widen555 turns a 16-bit colour into 0xRRGGBB, so that 31 becomes 255.
func widen555(c uint16) uint32 {
	p := uint32(c&0x7c00)<<9 | uint32(c&0x03e0)<<6 | uint32(c&0x001f)<<3
	return p | p>>5&0x070707
}

// setAlpha writes the top byte of each 32-bit pixel.
func setAlpha(pixels, alpha []byte) {
	for ; len(pixels) >= 16 && len(alpha) >= 4; pixels, alpha = pixels[16:], alpha[4:] {
		pixels[3], pixels[7], pixels[11], pixels[15] = alpha[0], alpha[1], alpha[2], alpha[3]
	}
	for i := range len(pixels) / 4 {
		pixels[4*i+3] = alpha[i]
	}
}

// getAlpha reads the top byte of each 32-bit pixel.
func getAlpha(alpha, pixels []byte) {
	for ; len(pixels) >= 16 && len(alpha) >= 4; pixels, alpha = pixels[16:], alpha[4:] {
		alpha[0], alpha[1], alpha[2], alpha[3] = pixels[3], pixels[7], pixels[11], pixels[15]
	}
	for i := range alpha {
		alpha[i] = pixels[4*i+3]
	}
}
