package pngband

import (
	"bytes"
	"fmt"
	"hash/adler32"
	"image"
	"image/png"
	"math/rand/v2"
	"testing"

	"github.com/spicectl/spicectl/pkg/internal/scene"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

func encode(m *pixel.Image, rows int) [][]byte {
	var bands []Band
	for y := 0; y < m.Height; y += rows {
		part := m.Crop(image.Rect(0, y, m.Width, y+rows))
		bands = append(bands, Encode(func(read func(*pixel.Image)) { read(&part) }))
	}
	return File(m.Width, m.Height, bands)
}

// roundTrip has image/png, which checks both checksums and the Huffman codes, judge the file.
func roundTrip(t *testing.T, m *pixel.Image, rows int) (size int) {
	t.Helper()
	file := bytes.Join(encode(m, rows), nil)
	got, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatalf("%dx%d in bands of %d: %v", m.Width, m.Height, rows, err)
	}
	if got.Bounds() != m.Bounds() {
		t.Fatalf("bounds %v, want %v", got.Bounds(), m.Bounds())
	}
	for y := range m.Height {
		for x := range m.Width {
			if got.At(x, y) != m.At(x, y) {
				t.Fatalf("%dx%d: pixel %d,%d is %v, want %v", m.Width, m.Height, x, y, got.At(x, y), m.At(x, y))
			}
		}
	}
	return len(file)
}

func TestScenesAreExactAndSmall(t *testing.T) {
	mostBitsPerPixel := map[string]float64{"text": 2, "desktop": 4, "photo": 12}
	for _, kind := range scene.Kinds {
		m := kind.Make(641, 400)
		if bits := float64(8*roundTrip(t, m, 32)) / (641 * 400); bits > mostBitsPerPixel[kind.Name] {
			t.Errorf("%s takes %.2f bits a pixel", kind.Name, bits)
		}
	}
}

func TestRunsOfEveryLength(t *testing.T) {
	for width := 1; width < 4*maxRun+8; width++ {
		m := pixel.New(width, 3)
		scene.Fill(m, image.Rect(0, 1, width, 3), 0xfffefd)
		roundTrip(t, m, 3)
	}
}

func TestWidestRowsDoNotOverflowTheChecksum(t *testing.T) {
	m := pixel.New(16384, 32)
	for y := range m.Height {
		scene.Fill(m, image.Rect(0, y, m.Width, y+1), uint32(255-y)*0x010101)
	}
	roundTrip(t, m, 32)
}

func TestLargestBytesDoNotOverflowAGroup(t *testing.T) {
	tokens, plain := make([]token, 5*group), adler32.New()
	for i := range tokens {
		tokens[i] = pixel.PairRGB
		plain.Write(bytes.Repeat([]byte{0xff}, pairBytes))
	}
	if got := (adler{a: 1}).then(checksum(tokens)); uint32(got.b<<16|got.a) != plain.Sum32() {
		t.Errorf("got %+v, want %#x", got, plain.Sum32())
	}
}

func TestRandomPictures(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		whole := pixel.New(2+rng.IntN(300), 1+rng.IntN(40))
		mask, stay := rng.Uint32()|rng.Uint32(), rng.Float64()
		var p uint32
		for i := range whole.Pix {
			if rng.Float64() > stay {
				p = rng.Uint32() & mask
			}
			whole.Pix[i] = p&pixel.RGB | rng.Uint32()<<24
		}
		m := whole.Crop(image.Rect(rng.IntN(2), 0, whole.Width, whole.Height))
		roundTrip(t, &m, 1+rng.IntN(40))
	}
}

func TestCodesAreCompleteAndWithinTheLimit(t *testing.T) {
	counts := []uint32{1, 1}
	for len(counts) < 30 { // Fibonacci numbers make the deepest tree
		counts = append(counts, counts[len(counts)-1]+counts[len(counts)-2])
	}
	for _, limit := range []uint8{7, maxBits} {
		lengths, space := make([]uint8, len(counts)), 0
		codeLengths(lengths, counts, limit)
		for _, n := range lengths {
			if n == 0 || n > limit {
				t.Fatalf("limit %d: lengths %v", limit, lengths)
			}
			space += 1 << (limit - n)
		}
		if space != 1<<limit {
			t.Errorf("limit %d: lengths %v do not make a complete code", limit, lengths)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x01\x01\x01\x01\x01\x01\xff\xff\x80"), uint8(5))
	f.Fuzz(func(t *testing.T, data []byte, width uint8) {
		m := pixel.New(int(width)+1, len(data)/(int(width)+1)+1)
		for i, b := range data {
			m.Pix[i] = uint32(b) * 0x9e3779b1
		}
		roundTrip(t, m, 32)
	})
}

// BenchmarkOneCore times the deflater alone. The screen package times whole screenshots.
func BenchmarkOneCore(b *testing.B) {
	for _, kind := range scene.Kinds {
		b.Run(fmt.Sprintf("%s/1920x1080", kind.Name), func(b *testing.B) {
			m := kind.Make(1920, 1080)
			for b.Loop() {
				encode(m, 32)
			}
			b.ReportMetric(float64(len(bytes.Join(encode(m, 32), nil))), "bytes")
		})
	}
}
