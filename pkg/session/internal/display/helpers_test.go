package display

import (
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"image"
	"image/draw"
	"io"
	"testing"

	"go.uber.org/goleak"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

var update = flag.Bool("update", false, "refresh testdata from the real servers and spice-gtk")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// script is a channel that says what it is given, and then ends.
type script struct {
	messages []wire.Message
	serial   uint64
	old      bool   // the server has no capabilities
	atEnd    func() // runs while the channel is still up
}

func (s *script) Read() (wire.Message, error) {
	if len(s.messages) == 0 {
		if s.atEnd != nil {
			s.atEnd()
		}
		return wire.Message{}, io.EOF
	}
	m := s.messages[0]
	s.messages, s.serial = s.messages[1:], s.serial+1
	m.Serial = s.serial
	return m, nil
}

func (s *script) Send(uint16, []byte) error { return nil }

func (s *script) PeerHas(uint) bool { return !s.old }

func newSet(o Options) *Set {
	scr := screen.New()
	scr.Resume()
	return New(scr, o)
}

// play runs messages on display 0 of a new Set, and fails the test if one is refused.
func play(t testing.TB, messages ...wire.Message) *Set {
	t.Helper()
	s := newSet(Options{})
	if err := s.Run(0, &script{messages: messages}); !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return s
}

func (s *Set) pixels(id screen.ID) (out *pixel.Image, err error) {
	err = s.screen.View(context.Background(), id, func(v *screen.View) {
		out = pixel.New(v.Width, v.Height)
		for y := range v.Height {
			for x, c := range v.Image.Row(y) {
				out.Row(y)[x] = c & pixel.RGB
			}
		}
	})
	return out, err
}

func (s *Set) picture() (image.Image, error) { return s.pixels(screen.ID{}) }

func (s *Set) shown(t testing.TB) *pixel.Image {
	t.Helper()
	return lab.Must(s.pixels(screen.ID{}))(t)
}

func toRGBA(m image.Image) *image.RGBA {
	out := image.NewRGBA(m.Bounds())
	if p, ok := m.(*pixel.Image); ok { // much quicker under the race detector
		for i, c := range p.Pix {
			binary.BigEndian.PutUint32(out.Pix[4*i:], c<<8|0xff)
		}
		return out
	}
	draw.Draw(out, out.Rect, m, out.Rect.Min, draw.Src)
	return out
}
