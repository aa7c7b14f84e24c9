package codec

import (
	"encoding/binary"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

const (
	lzMagic   = "  ZL"
	lzVersion = 0x00010001

	// The image types up to RGBA are numbered as bitmap formats are. These two follow.
	lzAlphaOfJPEG = 10
	lzAlpha8      = 11
)

// lzImage is what the header of an LZ or GLZ image says.
type lzImage struct {
	Bitmap // what it decodes to
	unit   unit
}

// checkLZPrefix checks that data has a header of so many bytes, and how it starts.
func checkLZPrefix(format string, data []byte, header int) error {
	switch {
	case len(data) < header:
		return truncated(format)
	case string(data[:4]) != lzMagic:
		return wire.Malformed("%s data starts with %x", format, data[:4])
	case binary.BigEndian.Uint32(data[4:]) != lzVersion:
		return wire.Unsupported("%s version %x", format, data[4:8])
	}
	return nil
}

// describeLZ reads the width, height and stride that start sizes, for an image of the given type.
func describeLZ(format string, kind uint32, sizes []byte, width, height int) (lzImage, error) {
	field := func(i int) int { return int(binary.BigEndian.Uint32(sizes[4*i:])) }
	m := lzImage{Bitmap: Bitmap{Format: Format(kind), Width: width, Height: height}}
	if err := checkStated(format, field(0), field(1), width, height); err != nil {
		return m, err
	}
	switch kind {
	case uint32(RGB16):
		m.unit = unit555
	case uint32(RGB24), uint32(RGB32):
		m.Format, m.unit = RGB32, unitRGB
	case uint32(RGBA):
		m.unit = unitRGB
	case lzAlphaOfJPEG, lzAlpha8:
		m.Format = Alpha8
	default:
		if kind == 0 || kind > lzAlpha8 {
			return m, wire.Unsupported("%s image type %d", format, kind)
		}
	}
	m.Stride = m.Format.rowBytes(width)
	if m.Format <= Index8 && field(2) != m.Stride {
		return m, wire.Malformed("%s rows of %d bytes with a stride of %d", format, m.Stride, field(2))
	}
	return m, nil
}

// LZ decodes an LZ_RGB image, or an LZ_PLT image with its palette.
func (d *Decoder) LZ(data []byte, width, height int, palette []uint32) (pixel.Image, error) {
	m, err := d.unpackLZ(data, width, height)
	if err != nil {
		return pixel.Image{}, err
	}
	m.Palette = palette
	return d.Bitmap(m)
}

func (d *Decoder) unpackLZ(data []byte, width, height int) (Bitmap, error) {
	const header = 28
	if err := checkLZPrefix("LZ", data, header); err != nil {
		return Bitmap{}, err
	}
	m, err := describeLZ("LZ", binary.BigEndian.Uint32(data[8:]), data[12:], width, height)
	if err == nil {
		m.TopDown = binary.BigEndian.Uint32(data[24:]) != 0
		_, err = d.unpackPlanes(&m, data[header:], nil, nil)
	}
	return m.Bitmap, err
}

// unpackPlanes gives m its data, and returns the buffer that holds it. In an RGBA image, a
// plane of alpha bytes follows the colours.
func (d *Decoder) unpackPlanes(m *lzImage, data []byte, colours, alphas earlier) (*buffer, error) {
	size := m.Stride * m.Height
	if err := checkYield("LZ", data, 255, size>>m.unit); err != nil {
		return nil, err
	}
	b, err := d.scratch(size)
	if err != nil {
		return nil, err
	}
	m.Data = b.bytes
	if data, err = unpack(m.Data, data, m.unit, colours); err != nil || m.Format != RGBA {
		return b, err
	}
	alpha, err := d.scratch(m.Width * m.Height)
	if err != nil {
		return nil, err
	}
	if _, err = unpack(alpha.bytes, data, unitByte, alphas); err != nil {
		return nil, err
	}
	setAlpha(m.Data, alpha.bytes)
	return b, nil
}
