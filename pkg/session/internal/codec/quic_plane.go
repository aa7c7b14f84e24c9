package codec

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// streamPadding covers the most that is read between two checks for the end of the stream:
// 64 pixels of three 26-bit codewords, and a look ahead.
const streamPadding = 64*3*26/8 + 16

// bitStream reads little-endian words, each from its top bit down.
type bitStream struct {
	data     []byte // zero-padded
	pos, end uint   // in bits
	damaged  bool   // a codeword stood for no difference
}

// peek returns at least 33 bits from pos, at the top of a word.
func (s *bitStream) peek(pos uint) uint64 {
	return bits.RotateLeft64(binary.LittleEndian.Uint64(s.data[pos>>5*4:]), 32) << (pos & 31)
}

// symbols are one pixel's red, green and blue; or its only component. The fourth pads it to a word.
type symbols [4]symbol

// quicPlane decodes either three colour components together, or one grey or alpha component.
// It holds a pixel's components in a word's low bytes, and works on them all at once.
type quicPlane struct {
	book   *codebook
	colour bool
	width  int
	pix    []uint32 // a zero, then the picture
	// last[x+1] is what was last coded in column x. A run does not change it, so the pixel
	// after a run takes its context from some earlier row.
	last   []symbols
	models [3]model

	stage, stageLeft int
	skip             int   // pixels to pass before the models next learn
	skipIndex        uint8 // into skips
	runScale         int   // into runBits
}

func (p *quicPlane) decodeRow(s *bitStream, y int) error {
	row := p.pix[1+y*p.width:][:p.width]
	// A pixel is predicted as the mean of those to its left and above. The first row uses the
	// left one alone, so it stands in for the row above, shifted by one.
	above, runsFrom := p.pix[:p.width], math.MaxInt
	if y > 0 {
		above, runsFrom = p.pix[1+(y-1)*p.width:][:p.width], 3
	}
	p.last[0] = p.last[1]

	for x := 0; x < len(row); {
		// A run stops where the stage does.
		end := len(row)
		if p.stage < len(tallyLimits)-1 {
			end = min(end, x+p.stageLeft)
			p.stageLeft -= end - x
		}
		for x < end {
			stop := min(end, x+p.skip+1)
			next := p.decodePixels(s, row[:stop], above, x, runsFrom)
			p.skip -= next - x
			x = next
			switch {
			case s.pos > s.end:
				return truncated("QUIC")
			case p.skip < 0:
				p.learn(x - 1)
			case x < stop:
				n := p.runLength(s, end-x)
				if n > end-x {
					return wire.Malformed("a QUIC run goes past its row")
				}
				fill(row[x:x+n], row[x-1])
				x, runsFrom = x+n, x+1
			}
		}
		if p.stageLeft == 0 {
			p.stage, p.stageLeft = p.stage+1, stagePixels
		}
	}
	switch {
	case s.pos > s.end:
		return truncated("QUIC")
	case s.damaged:
		return wire.Malformed("a QUIC codeword is out of range")
	}
	return nil
}

// decodePixels decodes from x to the end of row, or to where a run starts, and returns where
// it stopped. A run starts after two equal pixels and below two equal pixels.
func (p *quicPlane) decodePixels(s *bitStream, row, above []uint32, x, runsFrom int) int {
	const index = len(p.book.short) - 1
	book, pos := p.book, s.pos
	mask := uint32(1<<(book.depth&15)-1) * 0x010101
	above = above[:len(row)]
	left := above[0]
	if x > 0 {
		left = row[x-1]
	}
	for ; x < len(row); x++ {
		up := above[x]
		if x >= runsFrom && (up^above[x-1])|(left^row[x-2]) == 0 {
			break
		}
		last := (*[2]symbols)(p.last[x:])
		window := s.peek(pos)

		table := p.models[0].table[last[0][0].context()]
		sym := book.short[(int(table)+int(window>>(64-shortBits)))&index]
		if sym.length() == 0 {
			sym, pos, window = s.long(book, table, pos)
		}
		pos, window, last[1][0] = pos+sym.length(), window<<sym.length(), sym
		difference := sym.difference()

		if p.colour {
			table = p.models[1].table[last[0][1].context()]
			sym = book.short[(int(table)+int(window>>(64-shortBits)))&index]
			if sym.length() == 0 {
				sym, pos, window = s.long(book, table, pos)
			}
			pos, window, last[1][1] = pos+sym.length(), window<<sym.length(), sym
			difference = difference<<8 | sym.difference()

			table = p.models[2].table[last[0][2].context()]
			sym = book.short[(int(table)+int(window>>(64-shortBits)))&index]
			if sym.length() == 0 {
				sym, pos, _ = s.long(book, table, pos)
			}
			pos, last[1][2] = pos+sym.length(), sym
			difference = difference<<8 | sym.difference()
		}

		// The masks keep carries from crossing into the next component.
		mean := left&up + (left^up)&0xfefefe>>1
		left = ((mean&0x7f7f7f + difference&0x7f7f7f) ^ (mean^difference)&0x808080) & mask
		row[x] = left
	}
	s.pos = pos
	return x
}

// long passes a codeword that is too long to look up, and returns the bits after it.
func (s *bitStream) long(book *codebook, table uint32, pos uint) (symbol, uint, uint64) {
	rank, length := book.long(uint(table>>shortBits), s.peek(pos))
	if rank>>(book.depth&15) != 0 {
		s.damaged = true
	}
	return book.symbols[uint8(rank)], pos + length, s.peek(pos + length)
}

// learn teaches the models the pixel in column x.
func (p *quicPlane) learn(x int) {
	last, limit := (*[2]symbols)(p.last[x:]), tallyLimits[p.stage]
	for i := range p.models {
		p.models[i].learn(last[0][i].context(), &p.book.costs[last[1][i].difference()], limit)
		if !p.colour {
			break
		}
	}
	p.skip = int(skips[p.skipIndex]) & (1<<p.stage - 1)
	p.skipIndex++
}

// runLength reads a one for each whole chunk, a zero, and the remainder. Each chunk makes the
// next larger, and each run's end smaller. It gives up once the length passes limit.
func (p *quicPlane) runLength(s *bitStream, limit int) int {
	n, scale := 0, p.runScale
	for more := true; more && n <= limit; {
		ones := min(bits.LeadingZeros64(^s.peek(s.pos)), 32)
		for range ones {
			n += 1 << runBits[scale]
			scale = min(scale+1, len(runBits)-1)
		}
		s.pos += uint(ones)
		more = ones == 32
	}
	width := 1 + uint(runBits[scale])
	n += int(s.peek(s.pos) >> (64 - width))
	s.pos += width
	p.runScale = max(scale-1, 0)
	return n
}

func fill(row []uint32, colour uint32) {
	block := [4]uint32{colour, colour, colour, colour}
	for ; len(row) >= 8; row = row[8:] {
		*(*[4]uint32)(row), *(*[4]uint32)(row[4:]) = block, block
	}
	for i := range row {
		row[i] = colour
	}
}
