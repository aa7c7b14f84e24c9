// Package scene makes seeded pictures of what screens show, for tests and benchmarks.
// It knows only pixels.
package scene

import (
	"image"
	"math"
	"math/rand/v2"

	"golang.org/x/image/font"
	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"

	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// Kind is a named sort of picture.
type Kind struct {
	Name string
	Make func(width, height int) *pixel.Image
}

// Kinds lists the pictures that figures are given for.
var Kinds = []Kind{{"text", Text}, {"desktop", Desktop}, {"photo", Photo}}

// Text is a console full of grey words on black.
func Text(width, height int) *pixel.Image {
	m := pixel.New(width, height)
	write(m, rand.New(rand.NewPCG(1, 1)), func(cover uint32) uint32 { return cover >> 7 * 0xaaaaaa })
	return m
}

// Desktop is windows of smoothed text, one with a photograph, on a gradient.
func Desktop(width, height int) *pixel.Image {
	m, rng := pixel.New(width, height), rand.New(rand.NewPCG(2, 2))
	for y := range height {
		Fill(m, image.Rect(0, y, width, y+1), 0x203060+uint32(y*96/height)*0x010101)
	}
	for i := range 3 {
		r := image.Rect(0, 0, width*2/5, height*2/5).Add(image.Pt(width*(1+4*i)/16, height*(1+4*i)/16))
		Fill(m, r.Inset(-2).Union(r.Sub(image.Pt(0, 24))), 0x3d6fb4)
		Fill(m, r, 0xffffff)
		window := m.Crop(r)
		write(&window, rng, func(cover uint32) uint32 { return (255 - cover) * 0x010101 })
	}
	Paste(m, Photo(width/5, height/5), image.Pt(width*3/4, height/10))
	return m
}

// Photo has smooth shapes at several scales, and a sensor's grain.
func Photo(width, height int) *pixel.Image {
	m, rng := pixel.New(width, height), rand.New(rand.NewPCG(3, 3))
	wave := func(n int, phase float64) []float64 {
		w := make([]float64, n)
		for i := range w {
			t := float64(i)
			w[i] = 32*math.Sin(t/173+phase) + 14*math.Sin(t/31+2*phase) + 5*math.Sin(t/4.3)
		}
		return w
	}
	for channel := range 3 {
		across, down := wave(width+height, float64(channel)), wave(height, float64(channel)+5)
		for y := range height {
			row := m.Row(y)
			for x := range row {
				grain := rng.Uint32()
				row[x] |= (uint32(120+across[x+y/2]+down[y]) + grain&3 + grain>>2&3) << (8 * channel)
			}
		}
	}
	return m
}

// Fill paints a rectangle.
func Fill(m *pixel.Image, r image.Rectangle, colour uint32) {
	part := m.Crop(r)
	for y := range part.Height {
		for x := range part.Row(y) {
			part.Row(y)[x] = colour
		}
	}
}

// Paste copies src, whose top left corner must be on m.
func Paste(m, src *pixel.Image, at image.Point) {
	part := m.Crop(src.Bounds().Add(at))
	for y := range part.Height {
		copy(part.Row(y), src.Row(y))
	}
}

// write covers m with ragged lines of words.
func write(m *pixel.Image, rng *rand.Rand, ink func(cover uint32) uint32) {
	const letters = "eeettaaoinshrdlucmfwypvbgkqjxz/.-0123456789        "
	mask := image.NewAlpha(m.Bounds())
	pen := font.Drawer{Dst: mask, Src: image.Opaque, Face: inconsolata.Regular8x16}
	for y := 13; y < m.Height; y += 16 {
		line := make([]byte, rng.IntN(m.Width/8+1))
		for i := range line {
			line[i] = letters[rng.IntN(len(letters))]
		}
		pen.Dot = fixed.P(0, y)
		pen.DrawBytes(line)
	}
	for y := range m.Height {
		for x := range m.Width {
			m.Row(y)[x] = ink(uint32(mask.Pix[y*mask.Stride+x]))
		}
	}
}
