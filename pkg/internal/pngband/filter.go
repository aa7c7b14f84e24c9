package pngband

import (
	"math/bits"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// A filter says what a pixel is predicted from. Paeth, PNG's best, would double the time.
type filter uint8

const (
	filterSub     filter = 1 + iota // the left
	filterUp                        // above
	filterAverage                   // the mean of those
)

// chooseFilter tries each filter on a sample of pixels. Up is the quickest, and makes the longest
// runs, so another must be clearly better.
func chooseFilter(rows *pixel.Image) filter {
	const samples = 128
	if rows.Width < 2 || rows.Height < 2 {
		return filterUp
	}
	var sub, up, average int
	for i := range samples {
		x, y := 1+i*(rows.Width-1)/samples, 1+i%(rows.Height-1)
		p, left, above := rows.Row(y)[x], rows.Row(y)[x-1], rows.Row(y - 1)[x]
		sub, up, average = sub+cost(p, left), up+cost(p, above), average+cost(p, uint32(mean(uint64(left), uint64(above))))
	}
	switch {
	case up < samples*3/2 || min(sub, average) > up*15/16:
		return filterUp
	case sub <= average:
		return filterSub
	}
	return filterAverage
}

// cost is roughly the bits that p takes, given a prediction. Sharp edges, as in text, have few
// distinct values and cost less than their size suggests.
func cost(p, predicted uint32) (n int) {
	d := subtract(uint64(p), uint64(predicted))
	for range 3 {
		v := int8(d)
		n += bits.Len8(uint8(v<<1 ^ v>>7))
		d >>= 8
	}
	return n
}

// predict returns what f predicts for row, in scratch if it has to be worked out.
func (f filter) predict(scratch, row, above []uint32) []uint32 {
	if f == filterUp {
		return above
	}
	scratch[0] = 0
	copy(scratch[1:], row)
	if f == filterAverage {
		out, up := pixel.Pairs(scratch), pixel.Pairs(above)
		for i, v := range up {
			out[i] = mean(out[i], v)
		}
		if last := len(row) - 1; last%2 == 0 {
			scratch[last] = uint32(mean(uint64(scratch[last]), uint64(above[last])))
		}
	}
	return scratch
}

// subtract takes each colour byte of b from that of a, with no borrow between bytes.
func subtract(a, b uint64) uint64 {
	const high = 0x8080808080808080
	return (((a | high) - (b &^ high)) ^ ((a ^ ^b) & high)) & pixel.PairRGB
}

// mean averages each byte, rounding down.
func mean(a, b uint64) uint64 { return a&b + (a^b)&0xfefefefefefefefe>>1 }
