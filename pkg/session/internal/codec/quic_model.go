package codec

import (
	"math/bits"
	"sync"
)

// QUIC codes each component's difference from a prediction with one of eight Golomb-Rice
// codes. Which one depends on the size of the previous difference, called its context here,
// and on a tally of what each code would have cost in that context so far.

// symbol is a decoded codeword.
type symbol struct{ length, difference uint8 }

const (
	// shortBits is the longest codeword found by look-up. Four fit in one read of the stream.
	shortBits = 11
	// tooLong is the length that stands for any longer one. It shifts by nothing, and shows in a sum.
	tooLong = 64
)

// lookup gives the symbol that the next bits of the stream start with, under one code.
type lookup [1 << shortBits]symbol

// absent decodes a component that a plane lacks, as no difference in no bits.
var absent lookup

// tally holds a number for each code, two to a word. Each is shifted past a tag, so that the
// least of them also tells its code, and a tie goes to the higher code.
type tally [4]uint64

const tagBits = 3

var emptyTally = tally{7 | 6<<32, 5 | 4<<32, 3 | 2<<32, 1}

// codebook holds the codes for components of one depth.
type codebook struct {
	depth    uint
	lookups  [8]lookup
	escapes  [8]struct{ zeros, width uint }
	costs    [256]tally // codeword lengths by difference, with no tags
	contexts [256]uint8 // by the previous difference
}

var (
	codebook8 = sync.OnceValue(func() *codebook { return newCodebook(8) })
	codebook5 = sync.OnceValue(func() *codebook { return newCodebook(5) })
)

func newCodebook(depth uint) *codebook {
	const longest = 26
	c := &codebook{depth: depth}
	levels := uint(1) << depth
	for code := range depth {
		// So many zeros announce that the rest of the rank follows as a plain number.
		zeros := min(longest-depth, levels>>code-1)
		c.escapes[code].zeros, c.escapes[code].width = zeros, uint(bits.Len(levels-zeros<<code-1))
		for i := range c.lookups[code] {
			c.lookups[code][i].length = tooLong
		}
	}
	for rank := range levels {
		difference := c.difference(rank)
		c.contexts[difference] = uint8(min(uint(bits.Len(rank+1)), depth) - 1)
		for code := range uint(8) {
			word, length := 1<<code|rank&(1<<code-1), rank>>code+1+code
			if e := c.escapes[code]; code >= depth {
				length = 255 // never the cheapest
			} else if rank>>code >= e.zeros {
				word, length = rank-e.zeros<<code, e.zeros+e.width
			}
			c.costs[difference][code/2] |= uint64(length) << tagBits << (code % 2 * 32)
			if length <= shortBits {
				for rest := range uint(1) << (shortBits - length) {
					c.lookups[code][word<<(shortBits-length)|rest] = symbol{uint8(length), difference}
				}
			}
		}
	}
	return c
}

// difference undoes the ranking of differences: 0, -1, 1, -2, 2 and so on.
func (c *codebook) difference(rank uint) uint8 {
	return uint8((rank>>1 ^ -(rank & 1)) & (1<<(c.depth&15) - 1))
}

// long decodes the codeword at the top of window, whatever its length.
func (c *codebook) long(code uint8, window uint64) (rank, length uint) {
	zeros, width := uint(bits.LeadingZeros64(window)), uint(code)
	length = zeros + 1 + width
	if e := &c.escapes[code&7]; zeros >= e.zeros {
		zeros, width, length = e.zeros, e.width, e.zeros+e.width
	}
	return zeros<<(code&7) + uint(window>>(-length&63))&(1<<(width&15)-1), length
}

// model chooses the code for one component, in each context.
type model struct {
	lookups [8]*lookup
	codes   [8]uint8
	tallies [8]tally
}

// learn counts one difference. The tallies are halved when the least passes limit, so that
// old pixels fade.
func (m *model) learn(book *codebook, previous, difference uint8, limit uint32) {
	context, costs := book.contexts[previous]&7, &book.costs[difference]
	t := &m.tallies[context]
	a, b, c, d := t[0]+costs[0], t[1]+costs[1], t[2]+costs[2], t[3]+costs[3]
	t[0], t[1], t[2], t[3] = a, b, c, d
	least := min(min(lesser(a), lesser(b)), min(lesser(c), lesser(d)))
	// Behind a branch, the next pixel need not wait for this sum.
	if code := uint8(^least & 7); code != m.codes[context] {
		m.codes[context], m.lookups[context] = code, &book.lookups[code]
	}
	if least>>tagBits > limit {
		for i, pair := range t {
			t[i] = pair>>1&0x7ffffff8_7ffffff8 | emptyTally[i]
		}
	}
}

func lesser(pair uint64) uint32 { return min(uint32(pair), uint32(pair>>32)) }

// The models learn from every pixel at first, then from ever fewer: stage s skips up to
// 2^s-1 pixels at a time. Each stage but the last lasts stagePixels.
const stagePixels = 2048

// tallyLimits is the limit for [model.learn] at each stage.
var tallyLimits = [...]uint32{110, 550, 900, 800, 550, 400, 350}

// skips is the format's fixed sequence of pixels to skip, of which stage s uses s bits.
var skips = [256]uint8{
	2, 23, 19, 21, 7, 18, 40, 14, 12, 32, 47, 44, 36, 6, 18, 11,
	4, 19, 42, 29, 16, 63, 57, 51, 16, 3, 5, 14, 15, 30, 20, 9,
	36, 45, 3, 57, 61, 0, 8, 5, 41, 14, 43, 27, 43, 59, 31, 35,
	39, 60, 42, 38, 13, 54, 62, 1, 26, 3, 11, 61, 52, 34, 7, 48,
	4, 59, 22, 12, 22, 8, 50, 4, 10, 6, 44, 8, 11, 46, 31, 51,
	53, 17, 1, 43, 46, 60, 36, 54, 10, 27, 39, 44, 22, 41, 23, 2,
	44, 0, 40, 53, 40, 48, 16, 43, 32, 28, 33, 12, 20, 2, 56, 62,
	55, 58, 18, 20, 13, 55, 38, 29, 57, 19, 49, 33, 47, 63, 59, 0,
	35, 61, 19, 25, 46, 38, 60, 4, 35, 1, 26, 40, 28, 10, 5, 14,
	25, 18, 48, 49, 20, 59, 62, 34, 46, 7, 33, 52, 34, 58, 9, 29,
	8, 55, 62, 60, 37, 36, 37, 50, 6, 3, 10, 28, 48, 24, 26, 61,
	57, 30, 11, 54, 2, 6, 50, 47, 7, 17, 35, 53, 32, 12, 23, 17,
	5, 21, 49, 55, 51, 45, 52, 27, 39, 25, 39, 63, 22, 24, 42, 52,
	56, 38, 41, 41, 56, 32, 13, 24, 26, 51, 27, 56, 58, 37, 24, 42,
	15, 28, 17, 30, 31, 15, 16, 23, 25, 54, 33, 34, 1, 29, 31, 50,
	53, 21, 49, 15, 47, 9, 0, 58, 37, 45, 30, 13, 9, 45, 63, 21,
}

// runBits gives the log of the chunk that a run is counted in, as runs grow longer.
var runBits = [32]uint8{
	0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3,
	4, 4, 5, 5, 6, 6, 7, 7, 8, 9, 10, 11, 12, 13, 14, 15,
}
