// Package jpegband writes baseline JPEG files as bands of rows that are compressed on their own,
// so that bands can be made in parallel and kept while their pixels last. It knows only pixels.
//
// Its tables and its 4:2:0 sampling are those of image/jpeg. It is quicker since it reads our
// pixels as they lie, and transforms no block of one colour.
package jpegband

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// Quality is on libjpeg's scale. Small text stays legible.
const Quality = 85

// side is that of a unit: four blocks of brightness, and one of each colour difference.
const side = 16

// Band is some rows of a picture, as one restart interval. It never changes.
type Band []byte

// encoder is scratch space. All sessions share a pool of it, and an idle process keeps none.
type encoder struct {
	rows pixel.Image
	out  []byte
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// Encode compresses the rows that lend passes to read. They are needed only until read returns,
// which takes as long as copying them.
func Encode(lend func(read func(rows *pixel.Image))) Band {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	lend(e.pad)

	t := standard()
	w := bitWriter{buf: e.out}
	luma, blue, red := plane{tables: &t.luma}, plane{tables: &t.chroma}, plane{tables: &t.chroma}
	var y, cb, cr block
	for top := 0; top < e.rows.Height; top += side {
		for left := 0; left < e.rows.Width; left += side {
			w.reserve()
			for i := range 4 {
				right, down := i&1, i>>1
				pix := e.rows.Pix[(top+8*down)*e.rows.Stride+left+8*right:]
				flat := split(&y, &cb, &cr, 32*down+4*right, pix, e.rows.Stride)
				luma.put(&w, &y, flat)
			}
			blue.put(&w, &cb, cb.flat())
			red.put(&w, &cr, cr.flat())
		}
	}
	e.out = w.buf
	return bytes.ReplaceAll(w.finish(), []byte{marker}, []byte{marker, 0})
}

// pad copies rows, and repeats the last column and row to make whole units.
func (e *encoder) pad(rows *pixel.Image) {
	width, height := units(rows.Width)*side, units(rows.Height)*side
	pix := slices.Grow(e.rows.Pix[:0], width*height)[:width*height]
	e.rows = pixel.Image{Pix: pix, Stride: width, Width: width, Height: height}
	for y := range height {
		row := e.rows.Row(y)
		for x := copy(row, rows.Row(min(y, rows.Height-1))); x < width; x++ {
			row[x] = row[x-1]
		}
	}
}

func units(pixels int) int { return (pixels + side - 1) / side }

// File returns the pieces of the JPEG file whose rows the bands hold, top first. Each band but
// the last has bandRows rows, a multiple of 16. The pieces share the bands' memory.
func File(width, height, bandRows int, bands []Band) [][]byte {
	t := standard()
	head := slices.Clone(t.head)
	binary.BigEndian.PutUint32(head[t.sizeAt:], uint32(height<<16|width))
	head = binary.BigEndian.AppendUint16(append(head, marker, restartInterval, 0, 4), uint16(units(width)*bandRows/side))
	pieces := append(make([][]byte, 0, 2*len(bands)+1), append(head, t.scan...))
	for i, b := range bands {
		pieces = append(pieces, b, []byte{marker, firstRestart + byte(i%8)})
	}
	pieces[len(pieces)-1][1] = endOfImage
	return pieces
}
