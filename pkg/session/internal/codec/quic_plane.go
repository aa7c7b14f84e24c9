package codec

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// streamPadding covers the most that is read between two checks for the end of the stream:
// 64 pixels of three 26-bit codewords, and a look ahead.
const streamPadding = 64*3*26/8 + 16

// bitStream reads bytes from their top bit down.
type bitStream struct {
	data     []byte // with streamPadding zeros
	pos, end uint   // in bits
}

// peek returns at least 57 bits, at the top of a word.
func (s *bitStream) peek() uint64 {
	return binary.BigEndian.Uint64(s.data[s.pos>>3:]) << (s.pos & 7)
}

// differences are one pixel's red, green and blue, padded to a word.
type differences [4]uint8

// lead is the number of zero pixels before a plane's first, for the neighbours that it lacks.
const lead = 2

// quicPlane decodes either three colour components together, or one grey or alpha component
// in red's place. It holds a pixel's components in one word, and works on them all at once.
type quicPlane struct {
	models     [3]model
	contexts   [256]uint8 // the book's, where the inner loop needs no register to find them
	mask       uint32     // the bits of a pixel that the components fill
	components int
	book       *codebook

	width int
	pix   []uint32 // lead, then the picture
	// last[x+1] is what was last coded in column x. A run does not change it, so the pixel
	// after a run takes its context from some earlier row.
	last []differences

	// The row in hand.
	row, above []uint32
	runsFrom   int // no run starts before this column

	stage, stageLeft int
	skip             int   // pixels to pass before the models next learn
	skipIndex        uint8 // into skips
	runScale         int   // into runBits
}

func (p *quicPlane) decodeRow(s *bitStream, y int) error {
	// A pixel is predicted as the mean of those to its left and above. The first row uses the
	// left one alone, so it stands in for the row above, shifted by one.
	start := lead + y*p.width
	p.row, p.above, p.runsFrom = p.pix[start:][:p.width], p.pix[start-1:][:p.width], math.MaxInt
	if y > 0 {
		p.above, p.runsFrom = p.pix[start-p.width:][:p.width], 3
	}
	p.last[0] = p.last[1]

	for x := 0; x < p.width; {
		// A run stops where the stage does.
		end := p.width
		if p.stage < len(tallyLimits)-1 {
			end = min(end, x+p.stageLeft)
			p.stageLeft -= end - x
		}
		if err := p.decodeSpan(s, x, end); err != nil {
			return err
		}
		if x = end; p.stageLeft == 0 {
			p.stage, p.stageLeft = p.stage+1, stagePixels
		}
	}
	return nil
}

func (p *quicPlane) decodeSpan(s *bitStream, x, end int) error {
	for x < end {
		next, run := p.shortPixels(s, x, min(end, x+p.skip+1))
		p.skip -= next - x
		switch x = next; {
		case run:
			n := p.runLength(s, end-x)
			if n > end-x {
				return wire.Malformed("a QUIC run goes past its row")
			}
			fill(p.row[x:x+n], p.row[x-1])
			x, p.runsFrom = x+n, x+1
		case x < end && p.skip >= 0:
			if !p.longPixel(s, x) && s.pos <= s.end {
				return wire.Malformed("a QUIC codeword is out of range")
			}
			x++
			p.skip--
		}
		if s.pos > s.end {
			return truncated("QUIC")
		}
		if p.skip < 0 {
			p.learn(x - 1)
		}
	}
	return nil
}

// left returns the pixel that stands to the left of column x.
func (p *quicPlane) left(x int) uint32 {
	if x == 0 {
		return p.above[0]
	}
	return p.row[x-1]
}

// restore adds differences to the mean of two pixels. The masks keep the components apart.
func restore(left, above, difference uint32) uint32 {
	mean := left&above + (left^above)&0xfefefe>>1
	return (mean&0x7f7f7f + difference&0x7f7f7f) ^ (mean^difference)&0x808080
}

// shortPixels decodes from column x until end, a long codeword or a run, and says where it
// stopped. A run starts after two equal pixels and below two equal pixels.
//
// It goes without bounds checks, which would cost it the registers that it needs. The
// plane's lead and the stream's padding hold everything that it reads out of range.
func (p *quicPlane) shortPixels(s *bitStream, x, end int) (next int, run bool) {
	word := func(base *uint32, i int) *uint32 { return (*uint32)(unsafe.Add(unsafe.Pointer(base), 4*i)) }
	pos, left := s.pos, p.left(x)
	head := s.peek() >> (64 - shortBits)
	for ; x < end; x++ {
		here, above := word(unsafe.SliceData(p.row), x), word(unsafe.SliceData(p.above), x)
		if (*above^*word(above, -1))|(left^*word(here, -2)) == 0 && x >= p.runsFrom {
			s.pos = pos
			return x, true
		}
		last := (*[2]differences)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(p.last)), 4*x))
		window := binary.BigEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s.data)), pos>>3))[:]) << (pos & 7)

		// The first look-up uses bits left from the pixel before, and need not wait for window.
		r := p.models[0].lookups[p.contexts[last[0][0]]&7][head&(1<<shortBits-1)]
		window <<= r.length & 63
		g := p.models[1].lookups[p.contexts[last[0][1]]&7][window>>(64-shortBits)]
		window <<= g.length & 63
		b := p.models[2].lookups[p.contexts[last[0][2]]&7][window>>(64-shortBits)]
		head = window << (b.length & 63) >> (64 - shortBits)
		length := uint(r.length + g.length + b.length)
		if length >= tooLong {
			break
		}
		pos += length
		last[1][0], last[1][1], last[1][2] = r.difference, g.difference, b.difference
		left = restore(left, *above, uint32(r.difference)<<16|uint32(g.difference)<<8|uint32(b.difference)) & p.mask
		*here = left
	}
	s.pos = pos
	return x, false
}

// longPixel decodes the pixel in column x, whatever its codewords, and reports if they were in range.
func (p *quicPlane) longPixel(s *bitStream, x int) bool {
	last := (*[2]differences)(p.last[x:])
	var ranks uint
	var all uint32
	for i := range p.models[:p.components] {
		rank, length := p.book.long(p.models[i].codes[p.contexts[last[0][i]]&7], s.peek())
		difference := p.book.difference(rank)
		s.pos += length
		ranks |= rank
		last[1][i] = difference
		all |= uint32(difference) << 16 >> (8 * i & 31)
	}
	p.row[x] = restore(p.left(x), p.above[x], all) & p.mask
	return ranks>>(p.book.depth&15) == 0
}

// learn teaches the models the pixel in column x.
func (p *quicPlane) learn(x int) {
	last, limit := (*[2]differences)(p.last[x:]), tallyLimits[p.stage]
	for i := range p.models[:p.components] {
		p.models[i].learn(p.book, last[0][i], last[1][i], limit)
	}
	p.skip = int(skips[p.skipIndex]) & (1<<(p.stage&7) - 1)
	p.skipIndex++
}

// runLength reads a one for each whole chunk, a zero, and the remainder. Each chunk makes the
// next larger, and each run's end smaller. It gives up once the length passes limit.
func (p *quicPlane) runLength(s *bitStream, limit int) int {
	n, scale := 0, p.runScale
	for more := true; more && n <= limit; {
		ones := min(bits.LeadingZeros64(^s.peek()), 32)
		for range ones {
			n += 1 << (runBits[scale&31] & 15)
			scale = min(scale+1, len(runBits)-1)
		}
		s.pos += uint(ones)
		more = ones == 32
	}
	width := 1 + uint(runBits[scale])
	n += int(s.peek() >> (64 - width))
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
