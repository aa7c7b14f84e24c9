package codec

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

var update = flag.Bool("update", false, "record testdata again from QEMU")

// glzWindow, in pixels, is small enough for the server to move the window during a test.
const glzWindow = 4 << 20

// A setting makes the server use one encoder.
type setting struct {
	name        string
	compression wire.Compression
	jpeg, zlib  string
	formats     []Format
}

var (
	colourFormats = []Format{RGB16, RGB24, RGB32, RGBA}
	allFormats    = []Format{Index1LE, Index1BE, Index4LE, Index4BE, Index8, RGB16, RGB24, RGB32, RGBA, Alpha8}

	settings = []setting{
		{"bitmap", wire.CompressionOff, "never", "never", allFormats},
		{"lz", wire.CompressionLZ, "never", "never", allFormats},
		{"lz4", wire.CompressionLZ4, "never", "never", allFormats[5:]},
		{"glz", wire.CompressionGLZ, "never", "never", colourFormats},
		{"zlib-glz", wire.CompressionGLZ, "never", "always", colourFormats},
		{"quic", wire.CompressionQUIC, "never", "never", colourFormats},
		{"jpeg", wire.CompressionQUIC, "always", "never", colourFormats},
	}
)

// small lists the pictures that are recorded: each format in both row orders, at odd sizes.
func (s setting) small() (list []picture) {
	for _, f := range s.formats {
		list = append(list, picture{"text", f, 133, 21, false, 0}, picture{"desktop", f, 133, 21, true, 30},
			picture{"text", f, 133, 21, false, 5})
	}
	if s.name == "quic" { // enough pixels for every stage
		list = append(list, picture{"desktop", RGBA, 211, 70, false, 0}, picture{"grit", RGB16, 211, 70, false, 0})
	}
	return list
}

// large lists pictures with far matches and long runs, and for GLZ a long history.
func (s setting) large() []picture {
	list := []picture{
		{"desktop", RGBA, 640, 300, false, 0},
		{"desktop", RGBA, 640, 300, false, 180},
		{"text", RGB16, 1920, 60, false, 0},
	}
	if s.name != "lz4" { // which cannot shrink it
		list = append(list, picture{"photo", RGB32, 333, 200, true, 0})
	}
	if s.name == "glz" {
		for i := range 300 {
			list = append(list, picture{"desktop", RGB32, 128, 8, false, 8 * (i % 280)})
		}
	}
	return list
}

// An encoded image is the source of a DRAW_COPY message.
type encoded struct {
	codec         string
	data          []byte
	width, height int
	bitmap        Bitmap // of a raw bitmap; and the palette of LZ
	inner         int    // the size of the JPEG or the GLZ inside
}

func parseCopy(t testing.TB, body []byte) encoded {
	r := wire.NewReader(body)
	r.Bytes(21)
	r.Follow(r.U32())
	_, kind, _, size := r.U64(), r.U8(), r.U8(), r.Point()
	e := encoded{width: size.X, height: size.Y}
	e.codec = map[uint8]string{0: "bitmap", 1: "quic", 100: "lz", 101: "lz", 102: "glz", 105: "jpeg", 107: "zlib-glz", 108: "jpeg-alpha", 109: "lz4"}[kind]
	palette := func() {
		if offset := r.U32(); offset != 0 {
			entries := wire.NewReader(body[offset+8:])
			for range entries.U16() {
				e.bitmap.Palette = append(e.bitmap.Palette, entries.U32())
			}
		}
	}
	switch kind {
	case 0:
		e.bitmap = Bitmap{Format: Format(r.U8()), TopDown: r.U8()&4 != 0, Width: int(r.U32()), Height: int(r.U32()), Stride: int(r.U32())}
		palette()
		e.data = r.Bytes(e.bitmap.Stride * e.height)
	case 100:
		_, n := r.U8(), int(r.U32())
		palette()
		e.data = r.Bytes(n)
	case 108:
		e.bitmap.TopDown = r.U8()&1 != 0
		fallthrough
	case 107:
		e.inner = int(r.U32())
		fallthrough
	default:
		e.data = r.Bytes(int(r.U32()))
	}
	lab.Check(t, r.Err())
	return e
}

func (e encoded) decode(d *Decoder) (pixel.Image, error) {
	switch e.codec {
	case "bitmap":
		e.bitmap.Data = e.data
		return d.Bitmap(e.bitmap)
	case "lz":
		return d.LZ(e.data, e.width, e.height, e.bitmap.Palette)
	case "lz4":
		return d.LZ4(e.data, e.width, e.height)
	case "glz":
		return d.GLZ(e.data, e.width, e.height)
	case "zlib-glz":
		return d.ZlibGLZ(e.data, e.inner, e.width, e.height)
	case "quic":
		return d.QUIC(e.data, e.width, e.height)
	case "jpeg":
		return d.JPEG(e.data, e.width, e.height)
	default:
		return d.JPEGAlpha(e.data, e.inner, e.bitmap.TopDown, e.width, e.height)
	}
}

// check decodes e, which the server made of p, and compares it with p.
func (s setting) check(t *testing.T, d *Decoder, p picture, e encoded) {
	t.Helper()
	defer d.Release()
	// The server leaves zlib off a GLZ image that it would not shrink.
	if e.codec != s.name && e.codec != s.name+"-alpha" && "zlib-"+e.codec != s.name {
		t.Fatalf("%v came as %s", p, e.codec)
	}
	tolerance := 0.0
	if s.name == "jpeg" {
		tolerance = 7
	}
	got, err := e.decode(d)
	if err == nil {
		err = compare(got, plainBitmap(p.bitmap()), tolerance)
	}
	if err != nil {
		t.Errorf("%v: %v", p, err)
	}
}

func TestQEMU(t *testing.T) {
	for _, s := range settings {
		t.Run(s.name, func(t *testing.T) {
			q, d := startQXL(t, s), newDecoder(t, DefaultBudget)
			var recording bytes.Buffer
			archive := zip.NewWriter(&recording)
			for _, p := range s.small() {
				body := q.encode(p.bitmap())
				lab.Must(lab.Must(archive.Create(p.String()))(t).Write(body))(t)
				s.check(t, d, p, parseCopy(t, body))
			}
			for _, p := range s.large() {
				s.check(t, d, p, parseCopy(t, q.encode(p.bitmap())))
			}
			if lab.Check(t, archive.Close()); *update {
				lab.Check(t, os.WriteFile(s.path(), recording.Bytes(), 0o644))
			}
		})
	}
}

func (s setting) path() string { return fmt.Sprintf("testdata/%s.zip", s.name) }

// recorded returns what QEMU made of the small pictures under the named setting.
func recorded(t testing.TB, name string) (pictures []picture, images []encoded) {
	for _, s := range settings {
		if s.name == name {
			archive := lab.Must(zip.OpenReader(s.path()))(t)
			defer archive.Close()
			pictures = s.small()
			for _, p := range pictures {
				images = append(images, parseCopy(t, lab.Must(fs.ReadFile(archive, p.String()))(t)))
			}
		}
	}
	return pictures, images
}

func TestRecordings(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range settings {
		d := newDecoder(t, DefaultBudget)
		pictures, images := recorded(t, s.name)
		for i, e := range images {
			s.check(t, d, pictures[i], e)
			seen[e.codec] = true
		}
	}
	if len(seen) != len(settings)+1 {
		t.Errorf("the recordings hold only %v", seen)
	}
}

// BenchmarkDecode times QEMU's own output. A GLZ image is timed with no earlier one to refer to.
func BenchmarkDecode(b *testing.B) {
	for _, s := range settings {
		for _, size := range [][2]int{{32, 64}, {1920, 1080}} {
			for _, content := range contents {
				p := picture{content, RGB32, size[0], size[1], s.name == "bitmap", 40}
				b.Run(fmt.Sprintf("%s/%s/%dx%d", s.name, content, p.width, p.height), func(b *testing.B) {
					e := parseCopy(b, startQXL(b, s).encode(p.bitmap()))
					d := newDecoder(b, DefaultBudget)
					b.SetBytes(int64(4 * p.width * p.height))
					b.ReportAllocs()
					for b.Loop() {
						if _, err := e.decode(d); err != nil {
							b.Fatal(err)
						}
						d.Close()
						d.window.join()
					}
				})
			}
		}
	}
}
