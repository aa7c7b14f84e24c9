package digest

import (
	"bytes"
	"image"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/qrcode/decoder"
	"github.com/makiuchi-d/gozxing/qrcode/encoder"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

func numbered(frame uint32) Digest {
	return Digest{frame, frame * 0x9e3779b1, []Event{{LineRendered, uint64(frame) * 977, [4]uint32{frame & 0xffff}}}}
}

// picture paints d with modules of the given size.
func picture(t testing.TB, d Digest, scale int) *pixel.Image {
	code, err := d.Image()
	if err != nil {
		t.Fatal(err)
	}
	m := pixel.New(side/moduleSize*scale, side/moduleSize*scale)
	for i := range m.Pix {
		m.Pix[i] = uint32(code.ColorIndexAt(i%m.Width/scale*moduleSize, i/m.Width/scale*moduleSize)) * 0x339633
	}
	return m
}

func gridOf(t testing.TB, d Digest) *grid {
	return place{image.Pt(quietZone, quietZone), 1}.sample(picture(t, d, 1))
}

func TestZXingReadsOurCodes(t *testing.T) {
	for frame := range uint32(8) {
		var rows [][]bool
		for _, row := range gridOf(t, numbered(frame)) {
			rows = append(rows, row[:])
		}
		got, err := decoder.NewDecoder().DecodeBoolMapWithoutHint(rows)
		if err != nil {
			t.Fatal(err)
		}
		if want, _ := numbered(frame).encode(); !bytes.Equal(got.GetByteSegments()[0], want) || got.GetECLevel() != "L" {
			t.Errorf("frame %d: got %x at level %s", frame, got.GetByteSegments(), got.GetECLevel())
		}
	}
}

func TestWeReadZXingsCodes(t *testing.T) {
	for mask := range 8 {
		text := strings.Repeat("some text, ", 10)[:capacity-6*mask]
		code, err := encoder.Encoder_encode(text, decoder.ErrorCorrectionLevel_L, map[gozxing.EncodeHintType]any{
			gozxing.EncodeHintType_QR_VERSION: 5, gozxing.EncodeHintType_QR_MASK_PATTERN: mask,
		})
		if err != nil {
			t.Fatal(err)
		}
		var g grid
		for i := range modules * modules {
			// A blot, as a pointer makes, is corrected.
			x, y := i%modules, i/modules
			g[y][x] = code.GetMatrix().Get(x, y) == 1 || image.Pt(x, y).In(image.Rect(7, 12, 12, 18))
		}
		if got, err := g.payload(); err != nil || string(got) != text {
			t.Errorf("mask %d: got %q, %v", mask, got, err)
		}
	}
}

func TestHalfPaintedCodeIsOldOrNewOrNothing(t *testing.T) {
	for _, next := range []uint32{2, 9} { // under another mask, and under the same
		g, target, latest := gridOf(t, numbered(1)), gridOf(t, numbered(next)), uint32(0)
		for i := range modules * modules {
			g[i/modules][i%modules] = target[i/modules][i%modules]
			if i%8 != 0 {
				continue
			}
			if d, err := g.digest(); err == nil {
				if d.Frame < latest || d.Frame != 1 && d.Frame != next || d.Events[0] != numbered(d.Frame).Events[0] {
					t.Fatalf("after %d modules and frame %d: got %v", i, latest, d)
				}
				latest = d.Frame
			}
		}
		if latest != next {
			t.Errorf("ended on frame %d, want %d", latest, next)
		}
	}
}

func paste(m, part *pixel.Image, at image.Point) {
	for y := range part.Height {
		copy(m.Row(at.Y + y)[at.X:], part.Row(y))
	}
}

func noise(r *rand.Rand, width, height int) *pixel.Image {
	m := pixel.New(width, height)
	for i := range m.Pix {
		m.Pix[i] = r.Uint32()
	}
	return m
}

func TestSearchFindsACodeAnywhere(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		m, scale := noise(r, 400, 330), 2+r.IntN(6)
		code := picture(t, numbered(3), scale)
		at := image.Pt(r.IntN(m.Width-code.Width+1), r.IntN(m.Height-code.Height+1))
		paste(m, code, at)
		want := place{at.Add(image.Pt(quietZone, quietZone).Mul(scale)), scale}
		if got := search(m, 0, m.Height, 8); len(got) != 1 || got[0] != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

// FuzzScan damages a code, cuts the screen short, and reads whatever is found.
func FuzzScan(f *testing.F) {
	f.Add([]byte{20, 20, 21, 30}, uint8(90), uint8(90))
	f.Fuzz(func(t *testing.T, flips []byte, width, height uint8) {
		whole := picture(t, numbered(5), 2)
		for i := 0; i+1 < len(flips); i += 2 {
			whole.Row(int(flips[i]) % whole.Height)[int(flips[i+1])%whole.Width] ^= pixel.RGB
		}
		m := whole.Crop(image.Rect(0, 0, int(width), int(height)))
		for _, p := range append(search(&m, 0, m.Height, 8), usualPlace(&m)) {
			if !p.holdsCode(&m) {
				continue
			}
			// Up to 13 flips can always be put right.
			if d, err := p.sample(&m).digest(); len(flips) <= 26 && err == nil && d.Frame != 5 {
				t.Errorf("got %v", d)
			}
		}
	})
}

func BenchmarkCorner(b *testing.B) {
	m := pixel.New(1920, 1080)
	paste(m, picture(b, numbered(1), moduleSize), Corner(m.Bounds().Max).Min)
	for b.Loop() {
		if _, err := usualPlace(m).sample(m).digest(); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkBand is the longest that a search makes a draw wait.
func BenchmarkBand(b *testing.B) {
	m := noise(rand.New(rand.NewPCG(1, 2)), 1920, 1080)
	for b.Loop() {
		search(m, 128, 128+bandRows, codesPerBand)
	}
}
