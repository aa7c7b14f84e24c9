package codec

import (
	"encoding/binary"
	"unsafe"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// QUIC's image types.
const (
	quicGrey = 1 + iota
	quicRGB16
	quicRGB24
	quicRGB32
	quicRGBA
)

// QUIC decodes an image in SPICE's own lossless format for photographs.
func (d *Decoder) QUIC(data []byte, width, height int) (pixel.Image, error) {
	const header = 20
	if len(data) < header {
		return pixel.Image{}, truncated("QUIC")
	}
	field := func(i int) int { return int(binary.LittleEndian.Uint32(data[4*i:])) }
	kind := field(2)
	switch {
	case string(data[:4]) != "QUIC":
		return pixel.Image{}, wire.Malformed("QUIC data starts with %x", data[:4])
	case field(1) != 0:
		return pixel.Image{}, wire.Unsupported("QUIC version %#x", field(1))
	case kind < quicGrey || kind > quicRGBA:
		return pixel.Image{}, wire.Unsupported("QUIC image type %d", kind)
	}
	if err := checkStated("QUIC", field(3), field(4), width, height); err != nil {
		return pixel.Image{}, err
	}
	// The first row and the first column have no runs, so each of their pixels takes a bit.
	if err := checkYield("QUIC", data, 8, width+height); err != nil {
		return pixel.Image{}, err
	}
	stream, err := d.quicStream(data[header:])
	if err != nil {
		return pixel.Image{}, err
	}

	book := codebook8
	if kind == quicRGB16 {
		book = codebook5
	}
	var colours, alphas quicPlane
	if err := d.startPlane(&colours, book(), kind != quicGrey, width, height); err != nil {
		return pixel.Image{}, err
	}
	if kind == quicRGBA {
		if err := d.startPlane(&alphas, book(), false, width, height); err != nil {
			return pixel.Image{}, err
		}
	}
	for y := range height {
		err := colours.decodeRow(&stream, y)
		if err == nil && kind == quicRGBA {
			err = alphas.decodeRow(&stream, y)
		}
		if err != nil {
			return pixel.Image{}, err
		}
	}

	pix := colours.pix[1:]
	switch kind {
	case quicGrey:
		for i, p := range pix {
			pix[i] = p * 0x010101
		}
	case quicRGB16:
		for i, p := range pix {
			pix[i] = p<<3 | p>>2&0x070707
		}
	case quicRGBA:
		for i, a := range alphas.pix[1:] {
			pix[i] |= a << 24
		}
	}
	return pixel.Image{Pix: pix, Stride: width, Width: width, Height: height, Alpha: kind == quicRGBA}, nil
}

// quicStream copies whole words of data to where they have padding after them.
func (d *Decoder) quicStream(data []byte) (bitStream, error) {
	data = data[:len(data)&^3]
	b, err := d.scratch(len(data) + streamPadding)
	if err != nil {
		return bitStream{}, err
	}
	clear(b.bytes[copy(b.bytes, data):])
	return bitStream{data: b.bytes, end: 8 * uint(len(data))}, nil
}

func (d *Decoder) startPlane(p *quicPlane, book *codebook, colour bool, width, height int) error {
	pix, err := d.scratch(4 * (1 + width*height))
	if err != nil {
		return err
	}
	last, err := d.scratch((1 + width) * int(unsafe.Sizeof(symbols{})))
	if err != nil {
		return err
	}
	*p = quicPlane{
		book: book, colour: colour, width: width, stageLeft: stagePixels,
		pix:  words(pix.bytes),
		last: unsafe.Slice((*symbols)(unsafe.Pointer(&last.bytes[0])), 1+width),
	}
	p.pix[0], p.last[1] = 0, symbols{}
	for i := range p.models {
		for context := range p.models[i].table {
			p.models[i].table[context] = uint32(book.depth-1) << shortBits
		}
	}
	return nil
}
