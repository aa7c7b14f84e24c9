package canvas

import (
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// Rop is a raster operation as a truth table: bit number brush<<2 | source<<1 | surface is the
// result for those three bits. So the table of any formula is that formula of the tables below.
type Rop uint8

// The tables of the three inputs, and of the constants.
const (
	RopBrush  Rop = 0xf0
	RopSource Rop = 0xcc
	RopDest   Rop = 0xaa
	RopBlack  Rop = 0x00
	RopWhite  Rop = 0xff
)

// Describe returns the table of a SPICE descriptor that puts input a on input b.
func Describe(descriptor uint16, a, b Rop) Rop {
	invert := func(r Rop, flag uint16) Rop {
		if descriptor&flag != 0 {
			return ^r
		}
		return r
	}
	input := func(r Rop) Rop {
		switch r {
		case RopBrush:
			return invert(r, wire.RopInvertBrush)
		case RopSource:
			return invert(r, wire.RopInvertSource)
		}
		return invert(r, wire.RopInvertDest)
	}
	switch {
	case descriptor&wire.RopPut != 0:
		return invert(input(a), wire.RopInvertResult)
	case descriptor&wire.RopOr != 0:
		return invert(input(a)|input(b), wire.RopInvertResult)
	case descriptor&wire.RopAnd != 0:
		return invert(input(a)&input(b), wire.RopInvertResult)
	case descriptor&wire.RopXor != 0:
		return invert(input(a)^input(b), wire.RopInvertResult)
	case descriptor&wire.RopBlackness != 0:
		return RopBlack
	case descriptor&wire.RopWhiteness != 0:
		return RopWhite
	case descriptor&wire.RopInvers != 0:
		return ^b
	}
	return a
}

// apply looks up all 32 bits of a pixel at once, halving the table by each input in turn.
func (r Rop) apply(out, brush, src, dst []uint32) {
	var t [8]uint32
	for i := range t {
		t[i] = -uint32(r >> i & 1)
	}
	pick := func(by, zero, one uint32) uint32 { return zero ^ (zero^one)&by }
	for i, d := range dst {
		s := src[i]
		out[i] = pick(brush[i],
			pick(s, pick(d, t[0], t[1]), pick(d, t[2], t[3])),
			pick(s, pick(d, t[4], t[5]), pick(d, t[6], t[7])))
	}
}

// blend puts premultiplied src over dst, scaled by coverage if there is any, and else by alpha.
func blend(out, src, dst []uint32, coverage []uint8, alpha uint8, keepAlpha bool) {
	for i, d := range dst {
		if coverage != nil {
			alpha = coverage[i]
		}
		if alpha != 0 {
			s := fade(spread(src[i]), uint64(alpha))
			sum := s + fade(spread(d), 255-s>>48)
			d = gather(sum | sum>>8&lanes*255) // saturate: the source may not be truly premultiplied
			if !keepAlpha {
				d &= pixel.RGB
			}
		}
		out[i] = d
	}
}

// lanes has the lowest bit of each of the four 16-bit lanes into which a pixel is spread.
const lanes = 0x0001_0001_0001_0001

// spread gives each channel a lane, alpha the highest, so that one multiplication scales them all.
func spread(c uint32) uint64 { return (uint64(c) | uint64(c)<<24) & (lanes * 255) }

func gather(v uint64) uint32 {
	v &= lanes * 255
	return uint32(v | v>>24)
}

// fade multiplies each lane by a/255, rounding to the nearest.
func fade(v, a uint64) uint64 {
	v = v*a + lanes*128
	return (v + v>>8&(lanes*255)) >> 8 & (lanes * 255)
}
