package codec

import (
	"encoding/binary"
	"math/bits"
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

	book, components := codebook8, 3
	switch kind {
	case quicRGB16:
		book = codebook5
	case quicGrey:
		components = 1
	}
	var colours, alphas quicPlane
	if err := d.startPlane(&colours, book(), components, width, height); err != nil {
		return pixel.Image{}, err
	}
	if kind == quicRGBA {
		if err := d.startPlane(&alphas, book(), 1, width, height); err != nil {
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

	pix := colours.pix[lead:]
	switch kind {
	case quicGrey:
		for i, p := range pix {
			pix[i] = p >> 16 * 0x010101
		}
	case quicRGB16:
		for i, p := range pix {
			pix[i] = p<<3 | p>>2&0x070707
		}
	case quicRGBA:
		for i, a := range alphas.pix[lead:] {
			pix[i] |= a << 8
		}
	}
	return pixel.Image{Pix: pix, Stride: width, Width: width, Height: height, Alpha: kind == quicRGBA}, nil
}

// quicStream puts data's little-endian words in the order that their bits are read, and pads them.
func (d *Decoder) quicStream(data []byte) (bitStream, error) {
	src := words(data)
	b, err := d.scratch(4*len(src) + streamPadding)
	if err != nil {
		return bitStream{}, err
	}
	dst := words(b.bytes)[:len(src)]
	for i, word := range src {
		dst[i] = bits.ReverseBytes32(word)
	}
	clear(b.bytes[4*len(src):])
	return bitStream{data: b.bytes, end: 32 * uint(len(src))}, nil
}

func (d *Decoder) startPlane(p *quicPlane, book *codebook, components, width, height int) error {
	pix, err := d.scratch(4 * (lead + width*height))
	if err != nil {
		return err
	}
	last, err := d.scratch(len(differences{}) * (1 + width))
	if err != nil {
		return err
	}
	p.book, p.contexts, p.mask = book, book.contexts, (1<<book.depth-1)*0x010101
	p.components, p.width, p.stageLeft = components, width, stagePixels
	p.pix, p.last = words(pix.bytes), unsafe.Slice((*differences)(last.bytes), 1+width)
	clear(p.pix[:lead])
	clear(p.last[:2])
	for i := range p.models {
		m, first := &p.models[i], &book.lookups[book.depth-1]
		if i >= components {
			first = &absent
		}
		for context := range m.codes {
			m.lookups[context], m.codes[context], m.tallies[context] = first, uint8(book.depth-1), emptyTally
		}
	}
	return nil
}
