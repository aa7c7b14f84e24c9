package codec

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

func TestBitmapAgreesWithItsTwin(t *testing.T) {
	d := newDecoder(t, DefaultBudget)
	for seed := range 400 {
		r := seeded(seed)
		b := Bitmap{Format: allFormats[seed%10], Width: 1 + r.IntN(40), Height: 1 + r.IntN(5), TopDown: r.IntN(2) == 0}
		b.Stride = b.Format.rowBytes(b.Width) + r.IntN(5)
		b.Data = earlierImage[seed:][:b.Stride*b.Height]
		b.Palette = words(earlierImage)[:1+r.IntN(300)]
		got, err := d.Bitmap(b)
		expect(t, got, err, plainBitmap(b))
		d.Release()
	}
}

func TestUsualBitmapIsNotCopied(t *testing.T) {
	b := picture{"photo", RGB32, 8, 8, false, 0}.bitmap()
	b.Data = append([]byte{0}, b.Data...)[1:] // messages do not align their pixels
	if m := lab.Must(newDecoder(t, 0).Bitmap(b))(t); &pixel.Bytes(m.Pix)[0] != &b.Data[0] {
		t.Error("the pixels were copied")
	}
}

func TestImagesOfOneMessageDoNotShareMemory(t *testing.T) {
	d := newDecoder(t, DefaultBudget)
	pictures, images := recorded(t, "lz")
	var decoded []pixel.Image
	for _, e := range images {
		decoded = append(decoded, lab.Must(e.decode(d))(t))
	}
	for i, m := range decoded {
		expect(t, m, nil, plainBitmap(pictures[i].bitmap()))
	}
}

func TestMJPEGWithoutTables(t *testing.T) {
	d := newDecoder(t, DefaultBudget)
	_, images := recorded(t, "jpeg")
	frame := images[0].data
	bare := frame
	for marker, segment := range jpegSegments(frame) {
		if marker == jpegHuffman {
			bare = bytes.Replace(bare, segment, nil, 1)
		}
	}
	if len(frame)-len(bare) < 400 {
		t.Fatal("the frame had no tables to remove")
	}
	got, err := d.MJPEG(bare)
	expect(t, got, err, lab.Must(images[0].decode(d))(t))
}

func TestTruncationIsMalformed(t *testing.T) {
	for _, s := range settings {
		_, images := recorded(t, s.name)
		// The first has no earlier image to refer to. The last has alpha.
		for _, whole := range []encoded{images[0], images[len(images)-2]} {
			const quicPadding = 12
			for n := len(whole.data) - quicPadding; n >= 0; n -= 1 + n/16 {
				e := whole
				e.data = e.data[:n:n]
				if _, err := e.decode(newDecoder(t, DefaultBudget)); !errors.Is(err, wire.ErrMalformed) {
					t.Fatalf("%s cut to %d bytes: got %v", e.codec, n, err)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	patch := func(at int, with string) func(*encoded) { return func(e *encoded) { copy(e.data[at:], with) } }
	resize := func(side, at int, with string) func(*encoded) {
		return func(e *encoded) { e.width, e.height = side, side; patch(at, with)(e) }
	}
	malformed, unsupported := wire.ErrMalformed, wire.ErrUnsupported
	for _, c := range []struct {
		setting string
		change  func(*encoded)
		kind    error
		says    string
	}{
		{"bitmap", func(e *encoded) { e.bitmap.Format = 11 }, unsupported, "format 11"},
		{"bitmap", func(e *encoded) { e.bitmap.Stride-- }, malformed, "stride"},
		{"bitmap", func(e *encoded) { e.bitmap.Palette = nil }, malformed, "palette"},
		{"bitmap", func(e *encoded) { e.bitmap.Height = 0 }, malformed, "133×0"},
		{"lz", patch(0, "X"), malformed, "starts with"},
		{"lz", patch(5, "\x02"), unsupported, "version"},
		{"lz", patch(11, "\x0c"), unsupported, "type 12"},
		{"lz", patch(23, "\x63"), malformed, "stride"},
		{"lz", patch(28, "\x20"), malformed, "before its image"},
		{"lz", func(e *encoded) { e.width++ }, malformed, "in an image of"},
		{"lz4", patch(1, "\x05"), unsupported, "format 5"},
		{"lz4", func(e *encoded) { e.height-- }, malformed, "past its image"},
		{"lz4", resize(8192, 0, ""), malformed, "too short"},
		{"lz4", resize(16385, 0, ""), unsupported, "limit"},
		{"glz", resize(8192, 9, "\x00\x00\x20\x00\x00\x00\x20\x00"), malformed, "too short"},
		{"zlib-glz", func(e *encoded) { e.inner = 1 << 31 }, malformed, "bytes of GLZ"},
		{"zlib-glz", func(e *encoded) { e.inner, e.width, e.height = 1<<29, 8192, 8192 }, malformed, "too short"},
		{"zlib-glz", func(e *encoded) { e.inner-- }, malformed, "past its image"},
		{"zlib-glz", func(e *encoded) { e.data[len(e.data)-1]++ }, malformed, "checksum"},
		{"quic", patch(0, "X"), malformed, "starts with"},
		{"quic", patch(4, "\x01"), unsupported, "version"},
		{"quic", patch(8, "\x06"), unsupported, "type 6"},
		{"quic", resize(1024, 12, "\x00\x04\x00\x00\x00\x04"), unsupported, "memory budget"},
		{"jpeg", func(e *encoded) { e.height++ }, malformed, "in an image of"},
		{"jpeg", func(e *encoded) { e.data[bytes.Index(e.data, []byte("\xff\xc0"))+1] = 0xc2 }, unsupported, "sequential"},
	} {
		_, images := recorded(t, c.setting)
		c.change(&images[0])
		if _, err := images[0].decode(newDecoder(t, 1<<20)); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want %v and %q", c.setting, err, c.kind, c.says)
		}
	}
}

func TestBudget(t *testing.T) {
	b := NewBudget(1000)
	m := lab.Must(b.NewImage(10, 10))(t)
	m.Pix[34], m.Alpha = 7, true
	part := m.Crop(m.Bounds().Inset(2))
	clone := lab.Must(b.Clone(&part))(t)
	expect(t, *clone, nil, part)
	if _, err := b.NewImage(11, 11); !errors.Is(err, wire.ErrUnsupported) || b.Used() != 400+144 {
		t.Errorf("got %v with %d bytes used", err, b.Used())
	}
	b.Free(m)
	lab.Must(b.NewImage(11, 11))(t)
}

func TestSizeClasses(t *testing.T) {
	sizes := map[int]int{}
	for n := 256; n < 1<<31; n += 1 + n/50 {
		class, size := sizeClass(n)
		again, _ := sizeClass(size)
		if size < n || size > n+n/4 || again != class || sizes[class] != 0 && sizes[class] != size {
			t.Fatalf("%d bytes are in class %d, of %d bytes", n, class, size)
		}
		sizes[class] = size
	}
}
