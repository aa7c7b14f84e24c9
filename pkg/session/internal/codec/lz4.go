package codec

import (
	"encoding/binary"

	"github.com/pierrec/lz4/v4"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// LZ4 decodes an LZ4 image: a row order, a bitmap format, and blocks that each may
// refer to the output of those before.
func (d *Decoder) LZ4(data []byte, width, height int) (pixel.Image, error) {
	if err := wire.CheckSize(width, height); err != nil {
		return pixel.Image{}, err
	}
	if len(data) < 2 {
		return pixel.Image{}, truncated("LZ4")
	}
	b := Bitmap{Format: Format(data[1]), Width: width, Height: height, TopDown: data[0] != 0}
	if !b.Format.known() || b.Format <= Index8 {
		return pixel.Image{}, wire.Unsupported("LZ4 with bitmap format %d", b.Format)
	}
	b.Stride = b.Format.rowBytes(width)
	if err := checkYield("LZ4", data, 255, b.Stride*height); err != nil {
		return pixel.Image{}, err
	}
	out, err := d.scratch(b.Stride * height)
	if err != nil {
		return pixel.Image{}, err
	}
	b.Data = out.bytes
	if err := unpackLZ4(b.Data, data[2:]); err != nil {
		return pixel.Image{}, err
	}
	return d.Bitmap(b)
}

func unpackLZ4(dst, src []byte) error {
	done := 0
	for done < len(dst) {
		if len(src) < 4 || int(binary.BigEndian.Uint32(src)) > len(src)-4 {
			return truncated("LZ4")
		}
		end := 4 + int(binary.BigEndian.Uint32(src))
		n, err := lz4.UncompressBlockWithDict(src[4:end], dst[done:len(dst):len(dst)], dst[:done])
		if err != nil {
			return wire.Malformed("an LZ4 block is damaged or runs past its image")
		}
		done, src = done+n, src[end:]
	}
	if len(src) > 0 {
		return wire.Malformed("LZ4 data runs past its image")
	}
	return nil
}
