package pngband

import (
	"encoding/binary"
	"slices"
)

// bitWriter packs bits from the low end, as deflate does. Each put stores a whole word, so buf
// needs room to spare.
type bitWriter struct {
	buf  []byte
	pos  int
	bits uint64
	n    uint64 // bits not yet in a whole byte
}

// reserve makes room for size more bytes.
func (w *bitWriter) reserve(size int) {
	if need := w.pos + size + 16; len(w.buf) < need {
		w.buf = slices.Grow(w.buf, need-len(w.buf))
		w.buf = w.buf[:cap(w.buf)]
	}
}

// put writes up to 56 bits.
func (w *bitWriter) put(bits, n uint64) {
	w.bits |= bits << (w.n & 63)
	w.n += n
	binary.LittleEndian.PutUint64(w.buf[w.pos:], w.bits)
	w.pos += int(w.n >> 3)
	w.bits >>= w.n & 56
	w.n &= 7
}

func (w *bitWriter) putWord(c word) { w.put(uint64(c>>8), uint64(c&0xff)) }

// deflate writes tokens as one block that is not the last and that ends on a whole byte.
func deflate(w *bitWriter, c *code, tokens []token) adler {
	const (
		batch     = 1024 // tokens that stay in the first-level cache
		pairRoom  = (pairBytes*maxBits + 7) / 8
		frameRoom = 512 // for the block's header or its end
	)
	w.reserve(frameRoom)
	c.writeHeader(w)
	for rest := tokens; len(rest) > 0; {
		w.reserve(batch * pairRoom)
		rest = rest[putPairs(w, c, rest[:min(batch, len(rest))]):]
		if len(rest) > 0 && rest[0] >= runToken {
			putOther(w, c, rest[0])
			rest = rest[1:]
		}
	}
	w.reserve(frameRoom)
	w.putWord(c.symbols[endOfBlock])
	// An empty stored block brings the stream to a whole byte.
	w.put(0, 3)
	w.put(0, -w.n&7)
	w.put(0xffff<<16, 32)
	return checksum(tokens)
}

// putPairs writes the pairs and short runs that tokens start with, and returns how many. It is
// the inner loop, so it keeps the writer in registers.
func putPairs(w *bitWriter, c *code, tokens []token) int {
	buf, pos, bits, n := w.buf, w.pos, w.bits, w.n
	i := 0
	for ; i < len(tokens); i++ {
		t := tokens[i]
		if t >= runToken {
			if t -= runToken; t > maxRun {
				break
			}
			bits |= uint64(c.runs[t]>>8) << (n & 63)
			n += uint64(c.runs[t] & 0xff)
		} else {
			bits, n = c.addByte(bits, n, byte(t>>16))
			bits, n = c.addByte(bits, n, byte(t>>8))
			bits, n = c.addByte(bits, n, byte(t))
			binary.LittleEndian.PutUint64(buf[pos:pos+8], bits)
			pos, bits, n = pos+int(n>>3), bits>>(n&56), n&7
			bits, n = c.addByte(bits, n, byte(t>>48))
			bits, n = c.addByte(bits, n, byte(t>>40))
			bits, n = c.addByte(bits, n, byte(t>>32))
		}
		binary.LittleEndian.PutUint64(buf[pos:pos+8], bits)
		pos, bits, n = pos+int(n>>3), bits>>(n&56), n&7
	}
	w.pos, w.bits, w.n = pos, bits, n
	return i
}

func (c *code) addByte(bits, n uint64, b byte) (uint64, uint64) {
	return bits | uint64(c.byteBits[b])<<(n&63), n + uint64(c.lengths[b])
}

func putOther(w *bitWriter, c *code, t token) {
	v := t &^ kindMask
	w.reserve(8)
	switch t & kindMask {
	case runToken:
		w.reserve(int(v/maxRun+1) * 3)
		for ; v > maxRun; v -= maxRun {
			w.putWord(c.runs[maxRun])
		}
		w.putWord(c.runs[v])
	case singleToken:
		w.putWord(c.symbols[byte(v>>16)])
		w.putWord(c.symbols[byte(v>>8)])
		w.putWord(c.symbols[byte(v)])
	default:
		w.putWord(c.symbols[v])
	}
}
