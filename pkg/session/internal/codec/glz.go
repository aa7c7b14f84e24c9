package codec

import (
	"bytes"
	"encoding/binary"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

const glzHeader = 33 // bytes

// GLZ decodes a GLZ_RGB image and adds it to the window. Every such image must be
// decoded, drawn or not. It may wait for another channel, so hold no lock that one needs.
func (d *Decoder) GLZ(data []byte, width, height int) (pixel.Image, error) {
	if err := checkLZPrefix("GLZ", data, glzHeader); err != nil {
		return pixel.Image{}, err
	}
	m, err := describeLZ("GLZ", uint32(data[8]&15), data[9:], width, height)
	if err != nil {
		return pixel.Image{}, err
	}
	m.TopDown = data[8]>>4 != 0
	id, reach := binary.BigEndian.Uint64(data[21:]), uint64(binary.BigEndian.Uint32(data[29:]))
	if reach > id {
		return pixel.Image{}, wire.Malformed("GLZ image %d has a window of %d images", id, reach)
	}

	d.history.decoder, d.history.id, d.history.format = d, id, m.Format
	defer clear(d.history.recent[:])
	b, err := d.unpackPlanes(&m, data[glzHeader:], &d.history, (*alphaHistory)(&d.history))
	if err == nil {
		err = d.window.add(id, entry{buffer: b, format: m.Format, oldest: id - reach})
	}
	if err != nil {
		return pixel.Image{}, err
	}
	return d.Bitmap(m.Bitmap)
}

var inflaters sync.Pool

// ZlibGLZ decodes a ZLIB_GLZ_RGB image, whose data inflates to glzSize bytes.
func (d *Decoder) ZlibGLZ(data []byte, glzSize, width, height int) (pixel.Image, error) {
	// No token takes more than 7 bytes for a pixel, and an image has at most two planes.
	const deflateYield, worstPerPixel = 1032, 14
	if err := wire.CheckSize(width, height); err != nil {
		return pixel.Image{}, err
	}
	if glzSize < glzHeader || glzSize > glzHeader+worstPerPixel*width*height {
		return pixel.Image{}, wire.Malformed("%d bytes of GLZ for %d×%d pixels", glzSize, width, height)
	}
	if err := checkYield("zlib", data, deflateYield, glzSize); err != nil {
		return pixel.Image{}, err
	}
	glz, err := d.scratch(glzSize)
	if err != nil {
		return pixel.Image{}, err
	}
	if err := inflate(glz.bytes, data); err != nil {
		return pixel.Image{}, wire.Malformed("zlib data of a GLZ image: %v", err)
	}
	return d.GLZ(glz.bytes, width, height)
}

func inflate(dst, src []byte) (err error) {
	r, ok := inflaters.Get().(io.Reader)
	if ok {
		err = r.(zlib.Resetter).Reset(bytes.NewReader(src), nil)
	} else {
		r, err = zlib.NewReader(bytes.NewReader(src))
	}
	if err != nil {
		return err
	}
	defer inflaters.Put(r)
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	// The checksum is only compared at the end of the stream.
	switch n, err := r.Read(make([]byte, 1)); {
	case n > 0:
		return errOverrun
	case err != io.EOF:
		return err
	}
	return nil
}

// history finds the images that one GLZ image refers to. It remembers recent ones, so
// that most matches do not take the window's lock.
type history struct {
	decoder *Decoder
	id      uint64
	format  Format
	recent  [256]struct {
		back  uint32
		image *buffer
	}
}

// find returns n bytes from an offset in the image so many back.
func (h *history) find(back uint32, offset, n int) ([]byte, error) {
	slot := &h.recent[uint8(back)]
	if slot.back != back {
		if uint64(back) > h.id {
			return nil, wire.Malformed("GLZ image %d refers to the one %d before it", h.id, back)
		}
		e, err := h.decoder.window.get(h.id - uint64(back))
		if err != nil {
			return nil, err
		}
		h.decoder.held = append(h.decoder.held, e.buffer)
		if e.format != h.format {
			return nil, wire.Malformed("GLZ image %d refers to one of another type", h.id)
		}
		slot.back, slot.image = back, e.buffer
	}
	if offset+n > len(slot.image.bytes) {
		return nil, wire.Malformed("a GLZ match runs past the image that it refers to")
	}
	return slot.image.bytes[offset:][:n], nil
}

func (h *history) fetch(dst []byte, back uint32, offset int) error {
	from, err := h.find(back, offset, len(dst))
	copy(dst, from)
	return err
}

// alphaHistory reads alpha back from the pixels, so that the window keeps no plane for it.
type alphaHistory history

func (h *alphaHistory) fetch(dst []byte, back uint32, offset int) error {
	from, err := (*history)(h).find(back, 4*offset, 4*len(dst))
	if err == nil {
		getAlpha(dst, from)
	}
	return err
}
