package shrink

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// plainAverage is one channel of one output pixel, worked out the obvious way.
func plainAverage(src, dst *pixel.Image, x, y, shift int) (sum float64) {
	overlap := func(i, o, from, to int) float64 {
		k := float64(to) / float64(from)
		return max(0, min(float64(i+1)*k, float64(o+1))-max(float64(i)*k, float64(o)))
	}
	for sy := range src.Height {
		if wy := overlap(sy, y, src.Height, dst.Height); wy > 0 {
			for sx, p := range src.Row(sy) {
				sum += wy * overlap(sx, x, src.Width, dst.Width) * float64(p>>shift&0xff)
			}
		}
	}
	return sum
}

func TestShrinkAveragesAreas(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		src := pixel.New(1+rng.IntN(40), 1+rng.IntN(40))
		white := rng.Uint32N(4) / 3 * pixel.RGB // the largest sums
		for i := range src.Pix {
			src.Pix[i] = rng.Uint32() | white
		}
		dst := pixel.New(1+rng.IntN(src.Width), 1+rng.IntN(src.Height))
		s := New(src.Bounds().Max, dst.Bounds().Max)
		for y := 0; y < dst.Height; y += 7 {
			from, to := s.Needs(y, y+7)
			band, rows := dst.Crop(image.Rect(0, y, dst.Width, y+7)), src.Crop(image.Rect(0, from, src.Width, to))
			s.Draw(&band, y, &rows)
		}
		for i, p := range dst.Pix {
			for shift := 0; shift < 24; shift += 8 {
				if want := plainAverage(src, dst, i%dst.Width, i/dst.Width, shift); math.Abs(float64(p>>shift&0xff)-want) > 1.1 {
					t.Fatalf("%v to %v: pixel %d is %06x, want %.1f at bit %d", src.Bounds(), dst.Bounds(), i, p, want, shift)
				}
			}
		}
	}
}

func TestFit(t *testing.T) {
	for _, c := range []struct {
		width, height, maxWidth, maxHeight, w, h int
		scale                                    float64
	}{
		{1920, 1080, 960, 0, 960, 540, 0.5},
		{1920, 1080, 1900, 270, 480, 270, 0.25},
		{640, 480, 1000, 1000, 640, 480, 1},
		{1000, 2, 10, 0, 10, 1, 0.01},
	} {
		if w, h, scale := Fit(c.width, c.height, c.maxWidth, c.maxHeight); w != c.w || h != c.h || scale != c.scale {
			t.Errorf("%+v: got %dx%d at %v", c, w, h, scale)
		}
	}
}
