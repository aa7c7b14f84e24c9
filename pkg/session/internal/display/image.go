package display

import (
	"encoding/binary"

	"github.com/spicectl/spicectl/pkg/session/internal/canvas"
	"github.com/spicectl/spicectl/pkg/session/internal/codec"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// image returns the picture that m holds or names, and whether the top byte of its pixels is to
// be set. A decoded picture is put in slot, and lasts until the end of the message.
func (c *channel) image(m *wire.ImageRef, format canvas.Format, slot *pixel.Image) (*pixel.Image, bool, error) {
	c.tally.image(m.Kind)
	switch m.Kind {
	case wire.ImageSurface:
		s, err := c.surface(m.Surface)
		if err != nil {
			return nil, false, err
		}
		return s.Image, false, nil
	case wire.ImageFromCache, wire.ImageFromCacheLossless:
		e, err := c.shared.get(m.ID, m.Kind == wire.ImageFromCacheLossless)
		if err == nil && e.image == nil {
			e.image = slot
			if *slot, err = c.decoder.LZ4(e.lz4, e.width, e.height); err == nil {
				c.shared.keepDecoded(m.ID, e.lz4, slot)
			}
		}
		return e.image, e.opaque, err
	}
	palette, err := c.palette(&m.Palette, format)
	if err != nil {
		return nil, false, err
	}
	if *slot, err = c.decode(m, palette); err != nil {
		return nil, false, err
	}
	e := entry{
		image:  slot,
		opaque: m.Flags&wire.ImageHighBitsSet != 0 && !slot.Alpha,
		lossy:  m.Kind == wire.ImageJPEG || m.Kind == wire.ImageJPEGAlpha,
	}
	return slot, e.opaque, c.shared.keep(m, e)
}

func (c *channel) decode(m *wire.ImageRef, palette []uint32) (pixel.Image, error) {
	switch m.Kind {
	case wire.ImageBitmap:
		return c.decoder.Bitmap(codec.Bitmap{
			Format: codec.Format(m.Format), Width: m.Width, Height: m.Height,
			Stride: m.Stride, TopDown: m.TopDown, Palette: palette, Data: m.Data,
		})
	case wire.ImageLZ, wire.ImageLZPalette:
		return c.decoder.LZ(m.Data, m.Width, m.Height, palette)
	case wire.ImageLZ4:
		return c.decoder.LZ4(m.Data, m.Width, m.Height)
	case wire.ImageGLZ:
		return c.decoder.GLZ(m.Data, m.Width, m.Height)
	case wire.ImageZlibGLZ:
		return c.decoder.ZlibGLZ(m.Data, m.Inner, m.Width, m.Height)
	case wire.ImageQUIC:
		return c.decoder.QUIC(m.Data, m.Width, m.Height)
	case wire.ImageJPEG:
		return c.decoder.JPEG(m.Data, m.Width, m.Height)
	case wire.ImageJPEGAlpha:
		return c.decoder.JPEGAlpha(m.Data, m.Inner, m.TopDown, m.Width, m.Height)
	}
	return pixel.Image{}, wire.Unsupported("image type %d", m.Kind)
}

var maskColors = []uint32{0, pixel.RGB}

// mask returns a picture that is not zero where the bits of m are set.
func (c *channel) mask(m *wire.ImageRef, slot *pixel.Image) (*pixel.Image, error) {
	switch format := codec.Format(m.Format); {
	case m.Kind == wire.ImageBitmap && (format == codec.Index1LE || format == codec.Index1BE):
		// A mask's palette is not used, but the server may expect us to keep it.
		_, err := c.palette(&m.Palette, canvas.XRGB)
		if err != nil {
			return nil, err
		}
		if *slot, err = c.decode(m, maskColors); err != nil {
			return nil, err
		}
		return slot, c.shared.keep(m, entry{image: slot, mask: true})
	case m.Kind == wire.ImageFromCache || m.Kind == wire.ImageFromCacheLossless:
		if e, err := c.shared.get(m.ID, false); err != nil || e.mask {
			return e.image, err
		}
	case m.Kind == wire.ImageSurface:
		if s := c.surfaces[m.Surface]; s != nil && s.Format == canvas.A1 {
			return s.Image, nil
		}
	}
	return nil, wire.Malformed("a mask that is not a one-bit picture")
}

func (c *channel) brush(b *wire.Brush, format canvas.Format, slot *pixel.Image) (out canvas.Brush, err error) {
	out = canvas.Brush{Color: format.Widen(b.Color), Origin: b.Origin}
	if b.Kind == wire.BrushPattern {
		out.Pattern, out.Opaque, err = c.image(&b.Pattern, format, slot)
	}
	return out, err
}

// No index has more than eight bits, and a server keeps 128 palettes for a channel.
const (
	maxColors   = 256
	maxPalettes = 4096
)

// palette returns the colours of p for a surface of some format, until the next call.
func (c *channel) palette(p *wire.Palette, format canvas.Format) ([]uint32, error) {
	raw := p.Colors[:min(len(p.Colors), 4*maxColors)]
	switch {
	case p.FromCache:
		var ok bool
		if raw, ok = c.palettes[p.ID]; !ok {
			return nil, wire.Malformed("palette %#x is not in the cache", p.ID)
		}
	case p.Keep && len(c.palettes) >= maxPalettes:
		return nil, wire.Unsupported("more than %d cached palettes", maxPalettes)
	case p.Keep:
		c.palettes[p.ID] = append([]byte(nil), raw...)
	}
	if len(raw) == 0 {
		return nil, nil
	}
	c.colors = c.colors[:0]
	for ; len(raw) > 0; raw = raw[4:] {
		c.colors = append(c.colors, format.Widen(binary.LittleEndian.Uint32(raw)))
	}
	return c.colors, nil
}
