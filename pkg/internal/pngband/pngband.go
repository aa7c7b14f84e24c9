// Package pngband writes opaque PNG files as bands of rows that are compressed on their own, so
// that bands can be made in parallel and kept while their pixels last. It knows only pixels.
//
// It has a deflater of its own, which works on pairs of pixels instead of bytes, finds no matches
// but runs, and so needs no window and no hash table.
package pngband

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"sync"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// Band is some rows of a picture, as one IDAT chunk. It never changes.
type Band struct {
	chunk []byte
	sum   adler
}

// Size returns the band's length in bytes, which is 0 only for the zero Band.
func (b Band) Size() int { return len(b.chunk) }

// encoder is scratch space. All sessions share a pool of it, and an idle process keeps none.
type encoder struct {
	tokens []token
	row    []uint32
	out    []byte
	code   code
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// Encode compresses the rows that lend passes to read. They are needed only until read returns,
// which takes about as long as copying them.
func Encode(lend func(read func(rows *pixel.Image))) Band {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	lend(e.tokenize)
	e.code.fit(e.tokens)

	w := bitWriter{buf: e.out, pos: chunkHeader}
	sum := deflate(&w, &e.code, e.tokens)
	e.out = w.buf
	return Band{bytes.Clone(seal(w.buf[:w.pos], "IDAT")), sum}
}

// File returns the pieces of the PNG file whose rows the bands hold, top first.
// The pieces share the bands' memory.
func File(width, height int, bands []Band) [][]byte {
	const (
		depth, truecolour = 8, 2
		zlibHeader        = "\x78\x01"
		lastBlock         = "\x03\x00" // fixed codes, and empty
	)
	size := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(width)), uint32(height))
	head := appendChunk([]byte("\x89PNG\r\n\x1a\n"), "IHDR", append(size, depth, truecolour, 0, 0, 0))
	pieces := append(make([][]byte, 0, len(bands)+2), appendChunk(head, "IDAT", []byte(zlibHeader)))
	sum := adler{a: 1}
	for _, b := range bands {
		pieces = append(pieces, b.chunk)
		sum = sum.then(b.sum)
	}
	tail := appendChunk(nil, "IDAT", binary.BigEndian.AppendUint32([]byte(lastBlock), uint32(sum.b<<16|sum.a)))
	return append(pieces, appendChunk(tail, "IEND", nil))
}

const chunkHeader = 8 // a length and a type

func appendChunk(dst []byte, kind string, data []byte) []byte {
	return append(dst, seal(append(make([]byte, chunkHeader, chunkHeader+len(data)+4), data...), kind)...)
}

// seal makes a chunk of data that follows room for a header.
func seal(chunk []byte, kind string) []byte {
	binary.BigEndian.PutUint32(chunk, uint32(len(chunk)-chunkHeader))
	copy(chunk[4:], kind)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}
