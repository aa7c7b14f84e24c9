package jpegband

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"math"
	"sync"
)

// The markers and layouts here are those of ITU-T T.81, annex B.
const (
	marker          = 0xff
	startOfFrame    = 0xc0
	huffmanTables   = 0xc4
	firstRestart    = 0xd0
	endOfImage      = 0xd9
	startOfScan     = 0xda
	quantTables     = 0xdb
	restartInterval = 0xdd
)

// A word is some bits above a byte that counts them.
type word uint32

// tables is how one kind of plane is quantised and coded.
type tables struct {
	steps  [64]step // in the order in which they are written
	dc, ac [256]word
}

// A step is where a coefficient lies in a transformed block, and what quantises it.
type step struct{ at, scale int32 }

const scaleBits = 22

// template is what every file shares.
type template struct {
	head, scan   []byte // the segments before that of the scan, and its own
	sizeAt       int    // in head
	luma, chroma tables
}

// standard takes its segments from an empty picture that image/jpeg has written.
var standard = sync.OnceValue(func() *template {
	var out bytes.Buffer
	_ = jpeg.Encode(&out, image.NewRGBA(image.Rect(0, 0, 1, 1)), &jpeg.Options{Quality: Quality}) // a Buffer cannot fail
	file, t := out.Bytes(), new(template)
	planes := [...]*tables{&t.luma, &t.chroma}
	for at := 2; ; {
		end := at + 2 + int(binary.BigEndian.Uint16(file[at+2:]))
		switch body := file[at+4 : end]; file[at+1] {
		case quantTables:
			for ; len(body) > 0; body = body[65:] {
				planes[body[0]].setSteps(body[1:65])
			}
		case huffmanTables:
			for len(body) > 0 {
				p := planes[body[0]&1]
				body = assignCodes([...]*[256]word{&p.dc, &p.ac}[body[0]>>4], body[1:17], body[17:])
			}
		case startOfFrame:
			t.sizeAt = at + 5
		case startOfScan:
			t.head, t.scan = file[:at], file[at:end]
			return t
		}
		at = end
	}
})

// setSteps walks the zigzag, and folds into each divisor the gain that [block.transform] leaves.
func (t *tables) setSteps(divisors []byte) {
	gain := func(k int) float64 {
		if k == 0 {
			return 1
		}
		return math.Sqrt2 * math.Cos(float64(k)*math.Pi/16)
	}
	n := 0
	for diagonal := range 15 {
		for i := max(diagonal-7, 0); i <= min(diagonal, 7); i++ {
			u, v := i, diagonal-i
			if diagonal%2 == 1 {
				u, v = v, u
			}
			divisor := float64(divisors[n]) * gain(u) * gain(v) * (8 << fractionBits)
			t.steps[n] = step{int32(8*v + u), int32(math.Round((1 << scaleBits) / divisor))}
			n++
		}
	}
}

// assignCodes makes the canonical code with so many symbols of each length, and returns the
// bytes that follow them.
func assignCodes(words *[256]word, counts, symbols []byte) []byte {
	code := word(0)
	for i, n := range counts {
		for _, s := range symbols[:n] {
			words[s] = code<<8 | word(i+1)
			code++
		}
		code, symbols = code<<1, symbols[n:]
	}
	return symbols
}
