package display

import (
	"bytes"
	"image"
	"image/jpeg"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/internal/codec"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

func expectPixels(t *testing.T, s *Set, want ...uint32) {
	t.Helper()
	if got := s.shown(t).Pix; !slices.Equal(got, want) {
		t.Errorf("pixels are %06x, want %06x", got, want)
	}
}

func row(width int) image.Rectangle { return image.Rect(0, 0, width, 1) }

func TestGreeting(t *testing.T) {
	prefer := func(c wire.Compression) wire.Message { return message(wire.DisplayPreferredCompression, c) }
	init := func(cache uint64, window int) wire.Message {
		return message(wire.DisplayInit, uint8(1), cache, uint8(1), window)
	}
	for _, c := range []struct {
		options Options
		old     bool
		want    []wire.Message
	}{
		{Options{}, false, []wire.Message{prefer(wire.CompressionLZ), prefer(wire.CompressionLZ4), init(cachePixels, 1)}},
		{Options{}, true, []wire.Message{init(cachePixels, 1)}},
		{Options{Lossy: true}, false, []wire.Message{prefer(wire.CompressionAutoGLZ), init(lossyCachePixels, windowPixels)}},
		{Options{Compression: wire.CompressionQUIC}, false, []wire.Message{prefer(wire.CompressionQUIC), init(cachePixels, 1)}},
	} {
		ch := &script{old: c.old}
		if got := c.options.Greeting(ch.PeerHas); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%+v sends %v, want %v", c.options, got, c.want)
		}
	}
}

func TestParseCompression(t *testing.T) {
	for name, want := range map[string]wire.Compression{
		"": 0, "off": 1, "auto-glz": 2, "auto-lz": 3, "quic": 4, "glz": 5, "lz": 6, "lz4": 7,
	} {
		if got := lab.Must(ParseCompression(name))(t); got != want {
			t.Errorf("%q is %d, want %d", name, got, want)
		}
	}
	if _, err := ParseCompression("zip"); err == nil {
		t.Error("zip was accepted")
	}
}

func TestModeChangeKeepsTheLastPixel(t *testing.T) {
	s := play(t, primary(720, 400), fillRect(0, image.Rect(0, 0, 720, 400), 0xaa),
		message(wire.DisplaySurfaceDestroy, 0), primary(1280, 800), copyImage(0, image.Rect(1279, 799, 1280, 800), words(0, 0, 0x123456)))
	got := s.shown(t)
	if got.Width != 1280 || got.Height != 800 || got.Pix[0] != 0 || got.Row(799)[1279] != 0x123456 {
		t.Errorf("a picture of %v from %06x to %06x", got.Bounds(), got.Pix[0], got.Pix[len(got.Pix)-1])
	}
}

func TestBothRowOrders(t *testing.T) {
	size := image.Pt(2, 2)
	for order, data := range map[uint8][]uint32{wire.BitmapTopDown: {1, 2, 3, 4}, 0: {3, 4, 1, 2}} {
		bitmap := imageOf(wire.ImageBitmap, 0, 0, size, uint8(codec.RGB32), order, size, 8, pointer(nil), data)
		expectPixels(t, play(t, primary(2, 2), copyImage(0, image.Rectangle{Max: size}, bitmap)), 1, 2, 3, 4)
	}
}

func TestLegacyModeAndReset(t *testing.T) {
	start := []wire.Message{message(wire.DisplayMode, 1, 1, 16), fillRect(0, row(1), 0x7c10)}
	expectPixels(t, play(t, start...), 0xff0084)
	expectPixels(t, play(t, append(start, message(wire.DisplayReset))...), 0)
}

func TestDrawsReportWhatReallyChanged(t *testing.T) {
	text := message(wire.DisplayDrawText, 0, row(8), noClip,
		pointer{uint16(1), uint8(wire.GlyphsA1), image.Point{}, image.Point{}, uint16(8), uint16(1), uint8(0b0011_0000)},
		row(8), solid(7), solid(0), put, put)
	s := newSet(Options{})
	var got []image.Rectangle
	s.screen.OnDraw(func(d screen.Draw) { got = append(got, d.Changed) })
	_ = s.Run(0, &script{messages: []wire.Message{
		primary(8, 1),
		copyImage(0, row(8), words(0, 0, 0, 0, 1, 0, 0, 1, 0, 0)),
		copyImage(0, row(8), words(0, 0, 0xff000000, 0, 1, 0, 0, 1, 0, 0)), // only a spare byte differs
		text,
		text, // erased and written again
	}})
	if want := []image.Rectangle{image.Rect(2, 0, 6, 1), {}, image.Rect(2, 0, 6, 1), {}}; !slices.Equal(got, want) {
		t.Errorf("changes were %v, want %v", got, want)
	}
}

// spice-gtk cannot judge these: it misreads the first two, and cannot draw on the third.
func TestEightBitGlyphsTopDownGlyphsAndOneBitSurfaces(t *testing.T) {
	column := image.Rect(0, 0, 1, 2)
	text := func(flags uint8) wire.Message {
		glyphs := pointer{uint16(1), flags, image.Point{}, image.Point{}, uint16(1), uint16(2), []byte{0x40, 0xff}}
		return message(wire.DisplayDrawText, 0, column, noClip, glyphs, image.Rectangle{}, solid(0xff), uint8(0), put, put)
	}
	expectPixels(t, play(t, primary(1, 2), text(wire.GlyphsA8)), 0xff, 0x40)
	expectPixels(t, play(t, primary(1, 2), text(wire.GlyphsA8|wire.GlyphsTopDown)), 0x40, 0xff)
	expectPixels(t, play(t, primary(3, 1), offScreen(1, image.Pt(3, 1), wire.SurfaceA1), fillRect(1, image.Rect(1, 0, 2, 1), 1),
		message(wire.DisplayDrawFill, 0, row(3), noClip, solid(9), put, uint8(1), image.Point{}, surfaceImage(1))), 9, 0, 9)
}

func TestAnImageIsCachedEvenIfClippedAway(t *testing.T) {
	hidden := message(wire.DisplayDrawCopy, 0, row(1), clipTo(), words(wire.ImageCacheMe, 7, 5), row(1), put, uint8(0), noMask)
	expectPixels(t, play(t, primary(2, 1), hidden, copyImage(0, image.Rect(1, 0, 2, 1), cached(7))), 0, 5)
}

// twoTone is a JPEG whose upper half is white and lower half black.
func twoTone(t testing.TB) []byte {
	m := image.NewRGBA(image.Rect(0, 0, 16, 32))
	copy(m.Pix, bytes.Repeat([]byte{255}, len(m.Pix)/2))
	var b bytes.Buffer
	lab.Check(t, jpeg.Encode(&b, m, &jpeg.Options{Quality: 100}))
	return b.Bytes()
}

func lossyImage(t testing.TB, id uint64) pointer {
	data := twoTone(t)
	return imageOf(wire.ImageJPEG, wire.ImageCacheMe, id, image.Pt(16, 32), len(data), data)
}

func TestALossyImageIsReplaced(t *testing.T) {
	s := play(t, primary(1, 1), copyImage(0, row(1), lossyImage(t, 7)), copyImage(0, row(1), words(wire.ImageReplaceMe, 7, 5)),
		fillRect(0, row(1), 0), copyImage(0, row(1), imageOf(wire.ImageFromCacheLossless, 0, 7, image.Pt(1, 1))),
		message(wire.DisplayInvalList, uint16(1), uint8(wire.ResourcePixmap), uint64(7)))
	expectPixels(t, s, 5)
	if used := s.budget.Used(); used != 0 {
		t.Errorf("%d bytes are still held", used)
	}
}

func newStream(id int, flags, format uint8, box image.Rectangle) wire.Message {
	return message(wire.DisplayStreamCreate, 0, id, flags, format, uint64(0), 16, 32, 16, 32, box, noClip)
}

func TestStreamsAreScaledFlippedAndClipped(t *testing.T) {
	data, box := twoTone(t), image.Rect(0, 0, 2, 2)
	frame := message(wire.DisplayStreamData, 3, 0, len(data), data)
	const w = 0xffffff
	expectPixels(t, play(t, primary(2, 2), newStream(3, wire.StreamTopDown, wire.VideoMJPEG, box), frame), w, w, 0, 0)
	expectPixels(t, play(t, primary(2, 2), newStream(3, 0, wire.VideoMJPEG, box),
		message(wire.DisplayStreamClip, 3, clipTo(image.Rect(1, 0, 2, 2))), frame), 0, 0, 0, w)
	expectPixels(t, play(t, primary(2, 2), newStream(3, wire.StreamTopDown, wire.VideoMJPEG, box),
		message(wire.DisplayStreamDataSized, 3, 0, 16, 32, image.Rect(0, 0, 1, 2), len(data), data)), w, 0, 0, 0)
}

func TestStats(t *testing.T) {
	data := twoTone(t)
	messages := []wire.Message{
		primary(1, 1), message(wire.DisplayMark), copyImage(0, row(1), words(0, 0, 1)),
		message(wire.DisplayStreamClip, 9, noClip), message(wire.DisplayStreamDestroy, 9), // never created
	}
	for id := range 20 {
		messages = append(messages, newStream(id, 0, wire.VideoMJPEG, row(1)))
	}
	messages = append(messages, message(wire.DisplayStreamDestroyAll), newStream(1, 0, wire.VideoMJPEG, row(1)),
		message(wire.DisplayStreamData, 1, 0, len(data), data))
	want := Stats{
		Messages: 28, Marks: 1, Images: map[string]uint64{"bitmap": 1}, StreamsCreated: 21, StreamsDestroyed: 20, Frames: 1,
	}
	at := time.Unix(1, 0)
	for i, m := range messages {
		want.Bytes, messages[i].At = want.Bytes+6+uint64(len(m.Body)), at
	}
	want.Streams = []StreamStats{{ID: 1, Width: 16, Height: 32, Frames: 1, Created: at}}
	for id := range uint32(16) {
		want.Destroyed = append(want.Destroyed, StreamStats{ID: id + 4, Width: 16, Height: 32, Created: at, Destroyed: at})
	}
	s := play(t, messages...)
	_ = s.Run(1, &script{messages: messages[:1]})
	if got := s.Stats(); !reflect.DeepEqual(got, want) {
		t.Errorf("stats are\n%+v, want\n%+v", got, want)
	}
}
