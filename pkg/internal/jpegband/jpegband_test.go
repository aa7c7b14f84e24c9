package jpegband

import (
	"bytes"
	"image"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/spicectl/spicectl/pkg/internal/scene"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

func encode(m *pixel.Image, rows int) []byte {
	var bands []Band
	for y := 0; y < m.Height; y += rows {
		part := m.Crop(image.Rect(0, y, m.Width, y+rows))
		bands = append(bands, Encode(func(read func(*pixel.Image)) { read(&part) }))
	}
	return bytes.Join(File(m.Width, m.Height, rows, bands), nil)
}

// distance is the root mean square error of a file, in levels of 255.
func distance(t *testing.T, file []byte, m *pixel.Image) float64 {
	t.Helper()
	got, err := jpeg.Decode(bytes.NewReader(file))
	if err != nil || got.Bounds() != m.Bounds() {
		t.Fatalf("%v does not come back: %v", m.Bounds(), err)
	}
	var sum float64
	for y := range m.Height {
		for x, p := range m.Row(y) {
			r, g, b, _ := got.At(x, y).RGBA()
			for i, c := range []uint32{b, g, r} {
				d := float64(c>>8) - float64(byte(p>>(8*i)))
				sum += d * d
			}
		}
	}
	return math.Sqrt(sum / float64(3*m.Width*m.Height))
}

// expectAsGood compares with the plain twin, which is image/jpeg.
func expectAsGood(t *testing.T, m *pixel.Image, rows int, slack float64) {
	t.Helper()
	var twin bytes.Buffer
	if err := jpeg.Encode(&twin, m, &jpeg.Options{Quality: Quality}); err != nil {
		t.Fatal(err)
	}
	file := encode(m, rows)
	if got, want := distance(t, file, m), distance(t, twin.Bytes(), m); got > want*1.02+slack || len(file) > twin.Len()*103/100+32 {
		t.Errorf("%v is off by %.2f in %d bytes, and the twin's by %.2f in %d", m.Bounds(), got, len(file), want, twin.Len())
	}
}

func TestScenesAreAsGoodAsTheTwins(t *testing.T) {
	for _, kind := range scene.Kinds {
		expectAsGood(t, kind.Make(641, 401), 32, 0.05)
	}
}

func TestRandomPicturesAreAsGoodAsTheTwins(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		whole := pixel.New(2+rng.IntN(80), 1+rng.IntN(80))
		extreme, stay := rng.IntN(2) == 0, 1-math.Pow(rng.Float64(), 6)
		var p uint32
		for i := range whole.Pix {
			if rng.Float64() > stay {
				if p = rng.Uint32(); extreme { // these give the largest coefficients
					p = p & 0x010101 * 0xff
				}
			}
			whole.Pix[i] = p&pixel.RGB | rng.Uint32()<<24
		}
		m := whole.Crop(image.Rect(rng.IntN(2), 0, whole.Width, whole.Height))
		expectAsGood(t, &m, side*(1+rng.IntN(3)), 1)
	}
}

func TestTransformEqualsItsDefinition(t *testing.T) {
	rng, luma := rand.New(rand.NewPCG(3, 4)), new(tables)
	luma.setSteps(bytes.Repeat([]byte{1}, 64))
	wave := func(i, k int32) float64 {
		if k == 0 {
			return math.Sqrt(0.125)
		}
		return math.Cos(float64((2*i+1)*k)*math.Pi/16) / 2
	}
	for _, pattern := range luma.steps {
		// Each coefficient in turn is as large as it can be, to show any overflow.
		var samples block
		for i := range int32(64) {
			samples[i] = int32(math.Copysign(float64(512-rng.IntN(9)), wave(i%8, pattern.at%8)*wave(i/8, pattern.at/8)))
		}
		got := samples
		got.transform()
		for _, s := range luma.steps {
			var want float64
			for i := range int32(64) {
				want += float64(samples[i]) / (1 << fractionBits) * wave(i%8, s.at%8) * wave(i/8, s.at/8)
			}
			if v := s.quantise(got[s.at]); math.Abs(float64(v)-want) > 2 {
				t.Fatalf("pattern %d: coefficient %d is %d, want %.1f", pattern.at, s.at, v, want)
			}
		}
	}
}

func BenchmarkOneCore(b *testing.B) {
	for _, kind := range scene.Kinds {
		b.Run(kind.Name+"/1920x1080", func(b *testing.B) {
			m := kind.Make(1920, 1080)
			for b.Loop() {
				encode(m, 32)
			}
			b.ReportMetric(float64(len(encode(m, 32))), "bytes")
		})
	}
}
