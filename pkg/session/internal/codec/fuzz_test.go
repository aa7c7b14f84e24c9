package codec

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
)

// survive decodes e, which may be damaged, after the sound images that came before it.
func survive(t *testing.T, before []encoded, e encoded) {
	d, original := newDecoder(t, 8<<20), slices.Clone(e.data)
	windowed := strings.HasSuffix(e.codec, "glz")
	if windowed {
		for _, sound := range before {
			lab.Must(sound.decode(d))(t)
		}
	}
	m, err := e.decode(d)
	if err != nil {
		expectKind(t, err)
		return
	}
	if m.Width != e.width || m.Height != e.height || !bytes.Equal(e.data, original) {
		t.Fatalf("decoded to %v, or changed its input", m.Bounds())
	}
	if windowed {
		return
	}
	// A pixel left unwritten would show what the buffer last held.
	first := lab.Must(NewBudget(DefaultBudget).Clone(&m))(t)
	for _, b := range d.held {
		fill(words(b.bytes), 0xa5a5a5a5)
	}
	d.Release()
	m, err = e.decode(d)
	expect(t, m, err, *first)
}

func TestDamage(t *testing.T) {
	for _, s := range settings {
		_, images := recorded(t, s.name)
		for seed := range 60 {
			r, n := seeded(seed), seed%len(images)
			e := images[n]
			e.data = slices.Clone(e.data)
			for range 1 + r.IntN(3) {
				e.data[r.IntN(min(len(e.data), 8<<r.IntN(14)))] ^= 1 << r.IntN(8)
			}
			if seed%5 == 0 {
				clear(e.data[r.IntN(len(e.data)):])
			}
			survive(t, images[:n], e)
		}
	}
}

func fuzz(f *testing.F, name string) {
	_, images := recorded(f, name)
	for i, e := range images {
		f.Add(uint8(i), e.data, uint16(e.width), uint16(e.height), uint16(e.inner))
	}
	f.Fuzz(func(t *testing.T, index uint8, data []byte, width, height, inner uint16) {
		n := int(index) % len(images)
		e := images[n]
		e.data, e.width, e.height, e.inner = data, int(width), int(height), int(inner)
		e.bitmap.Width, e.bitmap.Height = e.width, e.height
		survive(t, images[:n], e)
	})
}

func FuzzBitmap(f *testing.F)  { fuzz(f, "bitmap") }
func FuzzLZ(f *testing.F)      { fuzz(f, "lz") }
func FuzzLZ4(f *testing.F)     { fuzz(f, "lz4") }
func FuzzGLZ(f *testing.F)     { fuzz(f, "glz") }
func FuzzZlibGLZ(f *testing.F) { fuzz(f, "zlib-glz") }
func FuzzQUIC(f *testing.F)    { fuzz(f, "quic") }
func FuzzJPEG(f *testing.F)    { fuzz(f, "jpeg") }
