package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/draw"
	"image/jpeg"
	"io"
	"iter"
	"math/bits"
	"sync"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// JPEG's markers.
const (
	jpegStart      = "\xff\xd8"
	jpegBaseline   = 0xc0
	jpegSequential = 0xc1
	jpegHuffman    = 0xc4
	jpegLastFrame  = 0xcf
)

// JPEG decodes a JPEG image.
func (d *Decoder) JPEG(data []byte, width, height int) (pixel.Image, error) {
	statedWidth, statedHeight, err := jpegSize(data)
	if err == nil {
		err = checkStated("JPEG", statedWidth, statedHeight, width, height)
	}
	if err != nil {
		return pixel.Image{}, err
	}
	const pixelsPerByte = 4 * 64 // a block takes two bits or more
	if err := checkYield("JPEG", data, pixelsPerByte, width*height); err != nil {
		return pixel.Image{}, err
	}
	// The library holds up to four padded planes, and a converted copy of them.
	working := 8 * (width + 32) * (height + 32)
	if err := d.budget.Take(working); err != nil {
		return pixel.Image{}, err
	}
	defer d.budget.Give(working)

	// A picture's own tables come later and replace the standard ones.
	src, err := jpeg.Decode(io.MultiReader(bytes.NewReader(jpegPreamble()), bytes.NewReader(data[len(jpegStart):])))
	if _, ok := errors.AsType[jpeg.UnsupportedError](err); ok {
		return pixel.Image{}, wire.Unsupported("%v", err)
	} else if err != nil {
		return pixel.Image{}, wire.Malformed("JPEG data: %v", err)
	}
	m, err := d.image(width, height, false)
	if err != nil {
		return m, err
	}
	// image/draw has fast conversions only to R, G, B, A order.
	draw.Draw(&image.RGBA{Pix: pixel.Bytes(m.Pix), Stride: 4 * width, Rect: m.Bounds()}, m.Bounds(), src, image.Point{}, draw.Src)
	for i, p := range m.Pix {
		m.Pix[i] = bits.ReverseBytes32(p) >> 8
	}
	return m, nil
}

// JPEGAlpha decodes a JPEG_ALPHA image: jpegSize bytes of JPEG, then its alpha as LZ.
// The JPEG is always top-down, and topDown speaks of the alpha.
func (d *Decoder) JPEGAlpha(data []byte, jpegSize int, topDown bool, width, height int) (pixel.Image, error) {
	if jpegSize < 0 || jpegSize > len(data) {
		return pixel.Image{}, wire.Malformed("%d bytes of JPEG in an image of %d bytes", jpegSize, len(data))
	}
	alpha, err := d.unpackLZ(data[jpegSize:], width, height)
	if err != nil {
		return pixel.Image{}, err
	}
	if alpha.Format != Alpha8 || alpha.TopDown != topDown {
		return pixel.Image{}, wire.Malformed("the alpha of a JPEG image has the wrong type or row order")
	}
	m, err := d.JPEG(data[:jpegSize], width, height)
	if err != nil {
		return m, err
	}
	m.Alpha = true
	for y := range m.Height {
		setAlpha(pixel.Bytes(m.Row(y)), alpha.row(y))
	}
	return m, nil
}

// MJPEG decodes a frame of a video stream, at the size that the frame itself gives.
// The frame may leave out its Huffman tables.
func (d *Decoder) MJPEG(data []byte) (pixel.Image, error) {
	width, height, err := jpegSize(data)
	if err != nil {
		return pixel.Image{}, err
	}
	return d.JPEG(data, width, height)
}

// jpegSize reads the frame header. It refuses progressive pictures, which no server sends,
// and whose cost has no bound in their size.
func jpegSize(data []byte) (width, height int, err error) {
	for marker, segment := range jpegSegments(data) {
		switch {
		case marker < jpegBaseline || marker > jpegLastFrame || marker == jpegHuffman:
		case marker > jpegSequential:
			return 0, 0, wire.Unsupported("JPEG coding process %#x; only sequential Huffman coding is decoded", marker)
		case len(segment) >= 9:
			return int(binary.BigEndian.Uint16(segment[7:])), int(binary.BigEndian.Uint16(segment[5:])), nil
		}
	}
	return 0, 0, wire.Malformed("JPEG data without a frame header")
}

// jpegSegments yields each header segment's marker, and the whole segment.
func jpegSegments(data []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		rest, ok := bytes.CutPrefix(data, []byte(jpegStart))
		for ok && len(rest) >= 4 && rest[0] == 0xff {
			marker, n := rest[1], 2+int(binary.BigEndian.Uint16(rest[2:]))
			switch {
			case marker == 0xff: // padding
				n = 1
			case marker < jpegBaseline || marker >= 0xd0 && marker <= 0xda: // no length, or the scan
				return
			case n > len(rest) || !yield(marker, rest[:n]):
				return
			}
			rest = rest[n:]
		}
	}
}

// jpegPreamble is the start marker and the tables of the standard's annex K, which MJPEG
// implies. The library's encoder writes just those tables.
var jpegPreamble = sync.OnceValue(func() []byte {
	var sample bytes.Buffer
	_ = jpeg.Encode(&sample, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // a buffer cannot fail
	preamble := []byte(jpegStart)
	for marker, segment := range jpegSegments(sample.Bytes()) {
		if marker == jpegHuffman {
			preamble = append(preamble, segment...)
		}
	}
	return preamble
})
