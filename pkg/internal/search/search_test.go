package search

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/internal/scene"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

func needleOf(t testing.TB, m image.Image, tolerance uint8) *Needle {
	n, err := Decode(lab.PNG(t, m), tolerance)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func cut(m *pixel.Image, r image.Rectangle) *image.NRGBA {
	part := image.NewNRGBA(image.Rectangle{Max: r.Size()})
	draw.Draw(part, part.Rect, m, r.Min, draw.Src)
	return part
}

func find(n *Needle, m *pixel.Image) (image.Point, bool) {
	return n.Find(context.Background(), Haystack{m, new(sync.Mutex)}, n.Places(m.Bounds(), m.Bounds()))
}

func plainFind(want *image.NRGBA, tolerance int, m *pixel.Image) (image.Point, bool) {
	near := func(a, b uint8) bool { return int(max(a, b)-min(a, b)) <= tolerance }
	matches := func(x0, y0 int) bool {
		for y := range want.Rect.Dy() {
			for x := range want.Rect.Dx() {
				w, g := want.NRGBAAt(x, y), m.At(x0+x, y0+y).(color.RGBA)
				if w.A == 255 && (!near(w.R, g.R) || !near(w.G, g.G) || !near(w.B, g.B)) {
					return false
				}
			}
		}
		return true
	}
	for y := 0; y+want.Rect.Dy() <= m.Height; y++ {
		for x := 0; x+want.Rect.Dx() <= m.Width; x++ {
			if matches(x, y) {
				return image.Pt(x, y), true
			}
		}
	}
	return image.Point{}, false
}

func TestFindAgreesWithAPlainSearch(t *testing.T) {
	rng, found := rand.New(rand.NewPCG(1, 2)), 0
	const trials = 400
	for range trials {
		colours := []uint32{0, 0xffffff, 0x000001, 0x808080, rng.Uint32() & pixel.RGB}
		m, rare := pixel.New(1+rng.IntN(40), 1+rng.IntN(30)), 1+rng.IntN(30)
		for i := range m.Pix {
			if m.Pix[i] = rng.Uint32() << 24; rng.IntN(rare) == 0 {
				m.Pix[i] |= colours[rng.IntN(len(colours))]
			}
		}
		x, y := rng.IntN(m.Width), rng.IntN(m.Height)
		want := cut(m, image.Rect(x, y, x+1+rng.IntN(m.Width-x), y+1+rng.IntN(m.Height-y)))
		for range rng.IntN(3) {
			if i := rng.IntN(len(want.Pix)); i != 3 {
				want.Pix[i] ^= 1 << rng.IntN(8)
			}
		}
		tolerance := []int{0, 0, 1, 7, 127, 255}[rng.IntN(6)]
		got, gotOK := find(needleOf(t, want, uint8(tolerance)), m)
		if at, ok := plainFind(want, tolerance, m); got != at || gotOK != ok {
			t.Fatalf("%v in %v within %d: got %v %v, want %v %v", want.Rect, m.Bounds(), tolerance, got, gotOK, at, ok)
		}
		if gotOK {
			found++
		}
	}
	if found < trials/10 || found > trials*9/10 {
		t.Errorf("%d of %d were found, so one side is hardly tested", found, trials)
	}
}

func TestEveryKindOfPNGIsTheSamePicture(t *testing.T) {
	m := pixel.New(20, 10)
	scene.Fill(m, image.Rect(11, 4, 13, 6), 0xffffff)
	r := image.Rect(0, 0, 4, 4)
	for _, saved := range []draw.Image{image.NewGray(r), image.NewGray16(r), image.NewNRGBA64(r), image.NewPaletted(r, palette.WebSafe)} {
		draw.Draw(saved, r, m, image.Pt(10, 3), draw.Src)
		if at, ok := find(needleOf(t, saved, 0), m); !ok || at != image.Pt(10, 3) {
			t.Errorf("%T: got %v %v", saved, at, ok)
		}
	}
}

// claiming returns a small PNG whose header gives another size.
func claiming(t testing.TB, width, height uint32) []byte {
	b := lab.PNG(t, pixel.New(1, 1))
	binary.BigEndian.PutUint32(b[16:], width)
	binary.BigEndian.PutUint32(b[20:], height)
	binary.BigEndian.PutUint32(b[29:], crc32.ChecksumIEEE(b[12:29]))
	return b
}

func TestBadPicturesAreRefused(t *testing.T) {
	good := lab.PNG(t, scene.Photo(20, 20))
	for _, c := range []struct {
		file []byte
		want string
	}{
		{nil, "not a readable PNG"},
		{[]byte("\xff\xd8\xff\xe0 a JPEG"), "not a PNG file"},
		{good[:len(good)/2], "not a readable PNG"},
		{claiming(t, 10000, 10000), "10000x10000; the most is"},
		{claiming(t, 20000, 1), "16384 a side"},
		{lab.PNG(t, image.NewNRGBA(image.Rect(0, 0, 3, 3))), "no opaque pixel"},
	} {
		if _, err := Decode(c.file, 0); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestNearestFindsAMarredOrShadedPicture(t *testing.T) {
	for _, kind := range scene.Kinds {
		m, at := kind.Make(201, 120), image.Pt(13, 7)
		marred := cut(m, image.Rectangle{at, at.Add(image.Pt(100, 40))})
		shaded := cut(m, image.Rectangle{at, at.Add(image.Pt(100, 40))})
		draw.Draw(marred, image.Rect(0, 0, 10, 40), image.NewUniform(color.RGBA{255, 0, 255, 255}), image.Point{}, draw.Src)
		for i := 0; i < len(shaded.Pix); i += 4 {
			shaded.Pix[i] ^= 4
		}
		nearest := func(want image.Image) Candidate {
			n := needleOf(t, want, 0)
			return n.Nearest(Haystack{m, new(sync.Mutex)}, n.Places(m.Bounds(), m.Bounds()))
		}
		if c := nearest(marred); c.At != at || c.Matching != 0.9 {
			t.Errorf("%s, marred: %+v", kind.Name, c)
		}
		if c := nearest(shaded); c.At != at || c.Worst != 4 {
			t.Errorf("%s, shaded: %+v", kind.Name, c)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(lab.PNG(f, scene.Text(9, 17)), uint8(0))
	f.Add(claiming(f, 3, 2), uint8(9))
	f.Fuzz(func(t *testing.T, file []byte, tolerance uint8) {
		if n, err := Decode(file, tolerance); err == nil {
			if _, ok := find(n, n.img); !ok {
				t.Error("a picture is not found in itself")
			}
		}
	})
}

// BenchmarkWholeScreen looks through 1920×1080 for a 100×40 picture that is not there.
func BenchmarkWholeScreen(b *testing.B) {
	size := image.Rect(0, 0, 100, 40)
	absent := func(m *pixel.Image, at image.Point) image.Image {
		part := cut(m, size.Add(at))
		part.Pix[part.PixOffset(50, 20)] ^= 0x40
		return part
	}
	flat, dots := pixel.New(1920, 1080), pixel.New(1920, 1080)
	for y := 0; y < 1080; y += 39 {
		for x := 0; x < 1920; x += 99 {
			dots.Row(y)[x] = 0xffffff
		}
	}
	text, desktop, photo := scene.Text(1920, 1080), scene.Desktop(1920, 1080), scene.Photo(1920, 1080)
	for _, c := range []struct {
		name      string
		screen    *pixel.Image
		needle    image.Image
		tolerance uint8
	}{
		{"text", text, absent(text, image.Pt(0, 500)), 0},
		{"desktop", desktop, absent(desktop, image.Pt(100, 50)), 0},
		{"photo", photo, absent(photo, image.Pt(900, 500)), 0},
		{"photo-tolerant", photo, absent(photo, image.Pt(900, 500)), 16},
		{"flat", flat, absent(flat, image.Point{}), 0},
		{"text-on-flat", flat, absent(text, image.Pt(0, 500)), 16},
		{"flat-among-dots", dots, cut(flat, size), 0},
	} {
		n := needleOf(b, c.needle, c.tolerance)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if at, ok := find(n, c.screen); ok {
					b.Fatal("found at", at)
				}
			}
		})
	}
	b.Run("best-candidate", func(b *testing.B) {
		n := needleOf(b, absent(text, image.Pt(0, 500)), 0)
		for b.Loop() {
			n.Nearest(Haystack{text, new(sync.Mutex)}, n.Places(text.Bounds(), text.Bounds()))
		}
	})
}
