package codec

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// A picture is generated content in a bitmap format. The recordings depend on every pixel.
type picture struct {
	content       string
	format        Format
	width, height int
	bottomUp      bool
	shift         int // moves the content up, as scrolling does
}

var (
	contents    = []string{"text", "desktop", "photo"}
	formatNames = [...]string{1: "1le", "1be", "4le", "4be", "8", "rgb16", "rgb24", "rgb32", "rgba", "a8"}
)

func (p picture) String() string {
	order := map[bool]string{false: "down", true: "up"}[p.bottomUp]
	return fmt.Sprintf("%s-%s-%dx%d-%s-%d", p.content, formatNames[p.format], p.width, p.height, order, p.shift)
}

func hash(a, b int) uint32 {
	h := uint32(a)*0x9e3779b1 ^ uint32(b)*0x85ebca77
	h = (h ^ h>>15) * 0x2c1b3c6d
	return h ^ h>>13
}

// colour returns 0xAARRGGBB.
func colour(content string, x, y int) uint32 {
	switch content {
	case "text":
		glyph := int(hash(x/8, y/16) % 48)
		if x/8 < int(hash(y/16, 1)%128)+4 && glyph > 7 && y%16 < 12 && x%8 < 7 && hash(glyph, y%16/2*8+x%8)%3 == 0 {
			return 0xffaaaaaa
		}
		return 0x20000000
	case "desktop":
		switch tile := hash(x/96, y/40); tile % 8 {
		case 0:
			return colour("photo", x, y)
		case 1, 2, 3:
			return ^colour("text", x%96, y)
		case 4:
			return 0xff204080 + uint32(y%40)*0x020202
		default:
			return tile
		}
	case "photo":
		wave := func(n int) uint32 { return uint32(max(n%440-220, 220-n%440)) }
		grain := hash(x, y)&0x01030303 + hash(y, x)%8*0x010101
		return wave(x+y)<<24 | (wave(x+y/2)<<16 | wave(x/2+y+70)<<8 | wave(x/3+y/3+200)) + grain
	default: // grit: rare, large differences in a flat field
		if hash(x, y)%11 == 0 {
			return hash(y, x)
		}
		return 0x80808080
	}
}

func (p picture) bitmap() Bitmap {
	depth := depths[p.format]
	b := Bitmap{Format: p.format, Width: p.width, Height: p.height, Stride: (p.width*depth + 7) / 8, TopDown: !p.bottomUp}
	b.Data = make([]byte, b.Stride*p.height)
	if p.format <= Index8 {
		for i := range 1 << depth {
			b.Palette = append(b.Palette, hash(i, 7)&pixel.RGB)
		}
	}
	for y := range p.height {
		for x := range p.width {
			c := colour(p.content, x, y+p.shift)
			switch p.format {
			case RGB16:
				c = c>>9&0x7c00 | c>>6&0x03e0 | c>>3&0x1f
			case RGB32:
				c &= pixel.RGB
			case Index1LE, Index1BE, Index4LE, Index4BE:
				c >>= 3
			}
			for i := range depth {
				at, bit := locate(b, x, y, i)
				b.Data[at] |= byte(c>>i&1) << bit
			}
		}
	}
	return b
}

// locate finds bit i of a pixel.
func locate(b Bitmap, x, y, i int) (at, bit int) {
	if !b.TopDown {
		y = b.Height - 1 - y
	}
	switch b.Format {
	case Index1BE:
		x ^= 7
	case Index4BE:
		x ^= 1
	}
	n := x*depths[b.Format] + i
	return y*b.Stride + n/8, n % 8
}

// plainBitmap is the twin of Decoder.Bitmap: a bit at a time.
func plainBitmap(b Bitmap) pixel.Image {
	m := pixel.New(b.Width, b.Height)
	m.Alpha = b.Format == RGBA || b.Format == Alpha8
	for n := range m.Pix {
		var v uint32
		for i := range depths[b.Format] {
			at, bit := locate(b, n%b.Width, n/b.Width, i)
			v |= uint32(b.Data[at]>>bit&1) << i
		}
		widen := func(five uint32) uint32 { return five&31<<3 | five&31>>2 }
		switch {
		case b.Format <= Index8:
			v = b.Palette[int(v)%len(b.Palette)]
		case b.Format == RGB16:
			v = widen(v>>10)<<16 | widen(v>>5)<<8 | widen(v)
		case b.Format == Alpha8:
			v <<= 24
		}
		m.Pix[n] = v
	}
	return *m
}

// compare allows colours a mean error of tolerance. Alpha is always exact.
func compare(got, want pixel.Image, tolerance float64) error {
	if got.Width != want.Width || got.Height != want.Height || got.Alpha != want.Alpha {
		return fmt.Errorf("got %v with alpha %v, want %v with alpha %v", got.Bounds(), got.Alpha, want.Bounds(), want.Alpha)
	}
	total := 0
	for y := range want.Height {
		for x, w := range want.Row(y) {
			g := got.Row(y)[x]
			if want.Alpha && g>>24 != w>>24 || tolerance == 0 && (g^w)&pixel.RGB != 0 {
				return fmt.Errorf("pixel %d,%d is %08x, want %08x", x, y, g, w)
			}
			for shift := 0; shift < 24; shift += 8 {
				a, b := uint8(g>>shift), uint8(w>>shift)
				total += int(max(a, b) - min(a, b))
			}
		}
	}
	if mean := float64(total) / float64(3*want.Width*want.Height); mean > tolerance {
		return fmt.Errorf("the mean error is %.1f, want at most %.1f", mean, tolerance)
	}
	return nil
}

func expect(t testing.TB, got pixel.Image, err error, want pixel.Image) {
	t.Helper()
	if err == nil {
		err = compare(got, want, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// expectKind checks that an error is malformed or unsupported, and never both.
func expectKind(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, wire.ErrMalformed) == errors.Is(err, wire.ErrUnsupported) {
		t.Fatalf("got %v, want a malformed or an unsupported image", err)
	}
}

// newDecoder returns a decoder that must give all of its budget back.
func newDecoder(t testing.TB, limit int) *Decoder {
	budget := NewBudget(limit)
	d := NewDecoder(budget, new(Window))
	t.Cleanup(func() {
		if d.Close(); budget.Used() != 0 {
			t.Errorf("%d bytes of the budget are still taken", budget.Used())
		}
	})
	return d
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }
