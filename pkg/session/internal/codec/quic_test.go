package codec

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"testing"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// plainQUIC is the twin of the QUIC decoder, run the other way: it encodes a bit at a time.
// It gives the same bytes as the server, and it can make the grey images that no server does.
func plainQUIC(kind int, m pixel.Image) []byte {
	var stream []uint32
	n := 0
	put := func(value, width int) {
		for i := width - 1; i >= 0; i-- {
			if n%32 == 0 {
				stream = append(stream, 0)
			}
			stream[n/32] |= uint32(value>>i&1) << (31 - n%32)
			n++
		}
	}
	planes := map[int][]*plainPlane{
		quicGrey:  {{depth: 8, shifts: []int{0}}},
		quicRGB16: {{depth: 5, shifts: []int{19, 11, 3}}},
		quicRGB24: {{depth: 8, shifts: []int{16, 8, 0}}},
		quicRGB32: {{depth: 8, shifts: []int{16, 8, 0}}},
		quicRGBA:  {{depth: 8, shifts: []int{16, 8, 0}}, {depth: 8, shifts: []int{24}}},
	}[kind]
	for y := range m.Height {
		for _, p := range planes {
			p.encodeRow(m, y, put)
		}
	}
	header := wire.Body("QUIC").U32(0).U32(uint32(kind)).U32(uint32(m.Width)).U32(uint32(m.Height))
	return header.Bytes(pixel.Bytes(stream))
}

type plainPlane struct {
	depth  int
	shifts []int

	ranks            [wire.MaxSide][3]int
	tally            [3][8][8]int
	fromTop          [3][8]int // the best code, counted down from the highest
	skip, skipsTaken int
	runScale         int
}

func (p *plainPlane) codeword(rank, code int) (value, width int) {
	zeros := min(26-p.depth, 1<<(p.depth-code)-1)
	if plain := zeros << code; rank >= plain {
		return rank - plain, zeros + bits.Len(uint(1<<p.depth-plain-1))
	}
	return 1<<code + rank%(1<<code), rank>>code + 1 + code
}

func (p *plainPlane) encodeRow(m pixel.Image, y int, put func(value, width int)) {
	levels := 1 << p.depth
	at := func(x, y int) (v [3]int) {
		for c, shift := range p.shifts {
			v[c] = int(m.Row(y)[x]>>shift) % levels
		}
		return v
	}
	stage := func(x int) int { return min((y*m.Width+x)/2048, 6) }
	for x, lastRun := 0, 0; x < m.Width; {
		if y > 0 && x > 2 && x != lastRun && at(x-1, y-1) == at(x, y-1) && at(x-1, y) == at(x-2, y) {
			lastRun = x
			for x < m.Width && stage(x) == stage(lastRun) && at(x, y) == at(x-1, y) {
				x++
			}
			left := x - lastRun
			for ; left >= 1<<runBits[p.runScale]; p.runScale = min(p.runScale+1, 31) {
				left -= 1 << runBits[p.runScale]
				put(1, 1)
			}
			put(left, 1+int(runBits[p.runScale]))
			p.runScale = max(p.runScale-1, 0)
			continue
		}
		for c := range p.shifts {
			guess := 0
			switch {
			case x > 0 && y > 0:
				guess = (at(x-1, y)[c] + at(x, y-1)[c]) / 2
			case x > 0:
				guess = at(x-1, y)[c]
			case y > 0:
				guess = at(x, y-1)[c]
			}
			rank := 2 * ((at(x, y)[c] - guess + levels) % levels)
			if rank >= levels {
				rank = 2*levels - 1 - rank
			}
			context := min(bits.Len(uint(p.ranks[max(x-1, 0)][c]+1)), p.depth) - 1
			p.ranks[x][c] = rank
			put(p.codeword(rank, p.depth-1-p.fromTop[c][context]))
			if p.skip == 0 {
				p.fromTop[c][context] = p.depth - 1 - p.learn(p.tally[c][context][:p.depth], rank, stage(x))
			}
		}
		if p.skip--; p.skip < 0 {
			p.skip = int(skips[p.skipsTaken%256]) % (1 << stage(x))
			p.skipsTaken++
		}
		x++
	}
}

func (p *plainPlane) learn(tally []int, rank, stage int) (best int) {
	for code := range tally {
		_, width := p.codeword(rank, code)
		if tally[code] += width; tally[code] <= tally[best] {
			best = code
		}
	}
	if tally[best] > int(tallyLimits[stage]) {
		for code := range tally {
			tally[code] /= 2
		}
	}
	return best
}

func TestQUICTwinWritesTheServersBytes(t *testing.T) {
	pictures, images := recorded(t, "quic")
	for i, e := range images {
		ours := plainQUIC(int(binary.LittleEndian.Uint32(e.data[8:])), plainBitmap(pictures[i].bitmap()))
		if !bytes.Equal(bytes.TrimRight(ours, "\x00"), bytes.TrimRight(e.data, "\x00")) {
			t.Errorf("%v differs", pictures[i])
		}
	}
}

func TestQUICRoundTrip(t *testing.T) {
	d := newDecoder(t, DefaultBudget)
	sizes := [][2]int{{1, 1}, {1, 90}, {90, 1}, {2, 2}, {3, 3}, {4, 700}, {2048, 3}, {5000, 3}, {129, 110}}
	for i, size := range sizes {
		for kind, format := range map[int]Format{quicGrey: RGB32, quicRGB16: RGB16, quicRGB24: RGB24, quicRGBA: RGBA} {
			content := append(contents, "grit")[(i+kind)%4]
			want := plainBitmap(picture{content, format, size[0], size[1], false, i}.bitmap())
			if kind == quicGrey {
				for n, p := range want.Pix {
					want.Pix[n] = p & 0xff * 0x010101
				}
			}
			got, err := d.QUIC(plainQUIC(kind, want), want.Width, want.Height)
			expect(t, got, err, want)
			d.Release()
		}
	}
}

// FuzzQUICRoundTrip repeats its input over a picture, so that runs and long codewords mix.
func FuzzQUICRoundTrip(f *testing.F) {
	f.Add([]byte("aaaaaaaaaaaaaaaaaaaaaaaa\x00\xff\x80 and so on"), uint8(40), uint8(60))
	f.Fuzz(func(t *testing.T, pattern []byte, width, height uint8) {
		want := pixel.New(1+int(width), 1+int(height%64))
		want.Alpha = true
		repeat(pixel.Bytes(want.Pix), max(1, copy(pixel.Bytes(want.Pix), pattern)))
		got, err := newDecoder(t, DefaultBudget).QUIC(plainQUIC(quicRGBA, *want), want.Width, want.Height)
		expect(t, got, err, *want)
	})
}
