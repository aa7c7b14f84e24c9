package display

import (
	"errors"
	"image"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

func setCursor(flags uint16, kind uint8, width, height int, data ...any) wire.Message {
	return message(wire.CursorSet, int16(-3), int16(4), uint8(1), flags, uint64(7), kind,
		uint16(width), uint16(height), uint16(1), uint16(0), fields(data))
}

func (s *Set) pointer() (p screen.Pointer) {
	s.screen.SetPointer(0, func(now *screen.Pointer) { p = *now })
	return p
}

func pointerAfter(t *testing.T, messages ...wire.Message) (p screen.Pointer) {
	t.Helper()
	s := newSet(Options{})
	if err := s.RunCursor(0, &script{messages: messages, atEnd: func() { p = s.pointer() }}); !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return p
}

// Each is two by two: black and white above, and below one pixel that is clear and one that inverts.
func maskedCursors() []wire.Message {
	const w = 0xffffff
	and := []byte{0x00, 0xc0}
	palette := func(n int) []uint32 { return append([]uint32{0, w}, make([]uint32, n-2)...) }
	return list(
		setCursor(0, wire.CursorMono, 2, 2, and, []byte{0x40, 0x40}),
		setCursor(0, wire.CursorColor4, 2, 2, []byte{0x01, 0x01}, palette(16), and),
		setCursor(0, wire.CursorColor8, 2, 2, []byte{0, 1, 0, 1}, palette(256), and),
		setCursor(0, wire.CursorColor16, 2, 2, []uint16{0, 0x7fff, 0, 0x7fff}, and),
		setCursor(0, wire.CursorColor24, 2, 2, slices.Repeat([]byte{0, 0, 0, 255, 255, 255}, 2), and),
		setCursor(0, wire.CursorColor32, 2, 2, []uint32{0, w, 0, w}, and),
	)
}

func TestEveryKindOfPointer(t *testing.T) {
	for i, m := range maskedCursors() {
		shape := pointerAfter(t, m).Shape
		if !slices.Equal(shape.Image.Pix, []uint32{0xff000000, 0xffffffff, 0, 0}) || !slices.Equal(shape.Xor.Pix, []uint32{0, 0, 0, 0xffffff}) {
			t.Errorf("type %d is %08x, XOR %08x", i+1, shape.Image.Pix, shape.Xor.Pix)
		}
	}
	p := pointerAfter(t, setCursor(0, wire.CursorAlpha, 2, 1, []uint32{0x80402010, 0}))
	if !slices.Equal(p.Shape.Image.Pix, []uint32{0x80402010, 0}) || p.Shape.Xor != nil ||
		p.Shape.Hot != image.Pt(1, 0) || p.Position != image.Pt(-3, 4) || !p.Visible {
		t.Errorf("the alpha pointer is %+v, %+v", p, p.Shape)
	}
}

func TestPointerStateAndCache(t *testing.T) {
	keep, use := setCursor(wire.CursorCacheMe, wire.CursorAlpha, 1, 1, 5), setCursor(wire.CursorFromCache, 0, 1, 1)
	none, hide := setCursor(wire.CursorNone, 0, 0, 0), message(wire.CursorHide)
	if p := pointerAfter(t, keep, none); p.Shape != nil {
		t.Error("no pointer has a shape")
	}
	if p := pointerAfter(t, keep, none, use, hide); p.Shape.Image.Pix[0] != 5 || p.Visible {
		t.Errorf("a hidden pointer from the cache is %+v", p)
	}
	if p := pointerAfter(t, keep, hide, message(wire.CursorMove, int16(8), int16(9))); p.Position != image.Pt(8, 9) || !p.Visible {
		t.Errorf("a moved pointer is %+v", p)
	}
	for want, messages := range map[string][]wire.Message{
		"pointer 0x7 is not":   list(keep, message(wire.CursorInvalOne, uint64(7)), use),
		"0x7 is not in the":    list(keep, message(wire.CursorInvalAll), use),
		"is not in the cache":  list(keep, message(wire.CursorReset), use),
		"truncated":            list(setCursor(0, wire.CursorColor32, 1, 1, 5)),
		"pointer type 7":       list(setCursor(0, 7, 1, 1, 5)),
		"limit is 1024 a side": list(setCursor(0, 0, 1025, 1)),
	} {
		err := newSet(Options{}).RunCursor(0, &script{messages: messages})
		if !refused(err) || !strings.HasPrefix(err.Error(), "CURSOR_SET: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARealServersCursorChannel(t *testing.T) {
	vm := lab.Keys(t, lab.Options{})
	cl := attach(t, vm.Addr(), Options{})
	cl.screen.SetPointer(0, func(p *screen.Pointer) { p.Position = image.Pt(-1, -1) })
	cl.open(wire.ChannelID{Type: wire.ChannelCursor}, func(ch wire.Channel) error { return cl.RunCursor(0, ch) })
	lab.Eventually(t, func() error {
		if p := cl.pointer(); p.Position != (image.Point{}) || p.Shape != nil {
			return errors.New("CURSOR_INIT has not reset the pointer")
		}
		return nil
	})
}

func FuzzCursor(f *testing.F) {
	for _, m := range append(maskedCursors(), setCursor(wire.CursorCacheMe, wire.CursorAlpha, 1, 1, 5), message(wire.CursorMove, 0)) {
		f.Add(m.Type, m.Body)
	}
	f.Fuzz(func(t *testing.T, kind uint16, body []byte) {
		s, m := smallSet(), wire.Message{Type: kind, Body: body}
		if err := s.RunCursor(0, &script{messages: list(m, m)}); !errors.Is(err, io.EOF) && !refused(err) {
			t.Fatal(err)
		}
		if used := s.budget.Used(); used != 0 {
			t.Fatalf("%d bytes of the budget were not given back", used)
		}
	})
}
