package jpegband

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// bitWriter packs bits from the high end. Each put stores a whole word, so buf needs room to spare.
type bitWriter struct {
	buf []byte
	cursor
}

// A cursor is small enough to stay in registers.
type cursor struct {
	pos     int
	bits, n uint64 // n is how many are not yet in a whole byte
}

// reserve makes room for one more unit.
func (w *bitWriter) reserve() {
	const most = 6*64*4 + 16 // a coefficient takes under four bytes
	if len(w.buf) < w.pos+most {
		w.buf = slices.Grow(w.buf, most)
		w.buf = w.buf[:cap(w.buf)]
	}
}

// put writes a code and then size more bits.
func (c cursor) put(buf []byte, code word, extra, size uint64) cursor {
	n := uint64(code&0xff) + size
	c.bits, c.n = c.bits<<(n&63)|uint64(code>>8)<<(size&63)|extra, c.n+n
	binary.BigEndian.PutUint64(buf[c.pos:], c.bits<<(-c.n&63))
	return cursor{c.pos + int(c.n>>3), c.bits, c.n & 7}
}

// finish fills the last byte with ones, and returns all that was written.
func (w *bitWriter) finish() []byte { return w.buf[:w.put(w.buf, 0, 0x7f, 7).pos] }

// plane codes the blocks of one component.
type plane struct {
	*tables
	last int32 // the first coefficient of the block before
}

// put writes b, and spoils it. Of a flat block it reads only the first sample.
func (p *plane) put(w *bitWriter, b *block, flat bool) {
	const endOfBlock, sixteenZeros = 0x00, 0xf0
	sum := 64 * b[0]
	if !flat {
		b.transform()
		sum = b[0]
	}
	dc := p.steps[0].quantise(sum)
	extra, size := magnitude(dc - p.last)
	buf, c := w.buf, w.put(w.buf, p.dc[byte(size)], extra, size)
	p.last = dc

	next := 1
	if !flat {
		var values block
		for left := p.quantiseRest(&values, b); left != 0; left &= left - 1 {
			i := bits.TrailingZeros64(left) & 63
			for ; i-next >= 16; next += 16 {
				c = c.put(buf, p.ac[sixteenZeros], 0, 0)
			}
			extra, size := magnitude(values[i])
			c, next = c.put(buf, p.ac[byte(i-next)<<4|byte(size)], extra, size), i+1
		}
	}
	if next < len(b) {
		c = c.put(buf, p.ac[endOfBlock], 0, 0)
	}
	w.cursor = c
}

// quantiseRest puts all but the first coefficient in order, and sets a bit for each that is not zero.
func (t *tables) quantiseRest(values, b *block) (set uint64) {
	for i := len(b) - 1; i > 0; i-- {
		s := t.steps[i]
		v := s.quantise(b[s.at&63])
		values[i], set = v, 2*set+uint64(uint32(v|-v)>>31)
	}
	return 2 * set
}

func (s step) quantise(v int32) int32 {
	return int32((int64(v)*int64(s.scale) + 1<<(scaleBits-1)) >> scaleBits)
}

// magnitude gives v as JPEG writes it: in the fewest bits, which are inverted if it is negative.
func magnitude(v int32) (extra, size uint64) {
	sign := v >> 31
	size = uint64(bits.Len32(uint32(v ^ sign - sign)))
	return uint64(v+sign) & (1<<(size&63) - 1), size
}
