package pngband

import (
	"bytes"
	"slices"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// A token is a piece of a filtered row. Its top byte, where the second pixel of a pair has no
// colour, says which kind.
type token = uint64

const (
	pairToken   token = iota << 56 // two filtered pixels, as they lie in memory
	runToken                       // the pair before, some more times
	singleToken                    // the last pixel of a row of odd width
	filterToken                    // the byte that starts a row
	kindMask    token = 0xff << 56

	pairBytes = 6
	maxRun    = 258 / pairBytes // pairs in deflate's longest match
)

// tokenize filters rows. The first leans only on its left, so nothing outside the band is needed.
func (e *encoder) tokenize(rows *pixel.Image) {
	most := rows.Height * (rows.Width/2 + 2)
	buf := slices.Grow(e.tokens[:0], most)[:most]
	e.row = slices.Grow(e.row[:0], rows.Width)[:rows.Width]
	var above []uint32
	n, f, rest := 0, filterSub, chooseFilter(rows)
	for y := range rows.Height {
		row := rows.Row(y)
		repeated := bytes.Equal(pixel.Bytes(row), pixel.Bytes(above))
		if repeated {
			f = filterUp
		}
		buf[n] = filterToken | token(f)
		n += 1 + tokenizeRow(buf[n+1:], row, f.predict(e.row, row, above), repeated)
		f, above = rest, row
	}
	e.tokens = buf[:n]
}

func tokenizeRow(buf []token, row, base []uint32, equal bool) (n int) {
	if pairs := len(row) / 2; pairs > 1 && equal {
		buf[0], buf[1], n = pairToken, runToken|token(pairs-1), 2
	} else {
		n = tokenizePairs(buf, pixel.Pairs(row), pixel.Pairs(base))
	}
	if last := len(row) - 1; last%2 == 0 {
		buf[n] = singleToken | subtract(uint64(row[last]), uint64(base[last]))
		n++
	}
	return n
}

func tokenizePairs(buf []token, row, base []uint64) (n int) {
	base = base[:len(row)]
	last := kindMask // equal to no pair
	for i := 0; i < len(row); n++ {
		if t := subtract(row[i], base[i]); t != last {
			buf[n], last = t, t
			i++
			continue
		}
		start := i
		for i++; last == 0 && i+4 <= len(row); i += 4 {
			r, b := row[i:i+4], base[i:i+4]
			if ((r[0]^b[0])|(r[1]^b[1])|(r[2]^b[2])|(r[3]^b[3]))&pixel.PairRGB != 0 {
				break
			}
		}
		for i < len(row) && subtract(row[i], base[i]) == last {
			i++
		}
		buf[n] = runToken | token(i-start)
	}
	return n
}
