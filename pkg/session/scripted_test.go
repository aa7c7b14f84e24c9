package session_test

import (
	"context"
	"fmt"
	"image"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/guest"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/target"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func at(port int) *target.Target { return &target.Target{Host: "127.0.0.1", Port: port} }

func smallGuest(t testing.TB, o guest.Options) *guest.Guest {
	o.Width, o.Height = 320, 200
	return guest.New(t, o)
}

func channelOf(t testing.TB, g *guest.Guest, id guest.ChannelID) *guest.Channel {
	t.Helper()
	ch, err := g.Channel(lab.Context(t), id)
	lab.Check(t, err)
	return ch
}

// expectGuestWorking checks a key and the picture against the built-in guest.
func expectGuestWorking(s *watched, g *guest.Guest) {
	s.t.Helper()
	g.Forget()
	lab.Check(s.t, s.pressA())
	if keys, err := g.WaitKeys(lab.Context(s.t), 2); err != nil || string(keys) != "\x1e\x9e" {
		s.t.Fatalf("keys = %x, %v", keys, err)
	}
	lab.ExpectPicture(s.t, func() (image.Image, error) { return g.Display(0).Picture(), nil }, s.picture)
}

func expectChannels(s *watched, want string) {
	s.t.Helper()
	lab.Eventually(s.t, func() error {
		if got := channelsOf(s); !strings.Contains(got, want) {
			return fmt.Errorf("channels = %s, want %s", got, want)
		}
		return nil
	})
}

func TestNoServer(t *testing.T) {
	port := lab.FreePort(t)
	begin(t, at(port), session.Options{Reconnect: true}).expectEnd(true, nil, fmt.Sprint("127.0.0.1:", port), "refused")
}

func TestAServerThatSaysNothing(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	lab.Check(t, err)
	defer l.Close()
	mute := at(l.Addr().(*net.TCPAddr).Port)
	begin(t, mute, session.Options{Timeout: 50 * time.Millisecond}).expectEnd(true, nil, "main channel", "said nothing for 50ms")

	s := begin(t, mute, session.Options{Timeout: time.Hour})
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	lab.ExpectError(t, s.Ready(ctx), context.DeadlineExceeded)
	s.Close()
	s.expectEnd(false, nil)
	lab.ExpectError(t, s.Ready(t.Context()), session.ErrEnded)
}

func TestBadOptions(t *testing.T) {
	for words, o := range map[string]session.Options{"17 monitors": {Monitors: 17}, "zip": {Compression: "zip"}, "negative": {Timeout: -1}} {
		lab.ExpectError(t, session.Start(&target.Target{}, o).Ready(lab.Context(t)), nil, words)
	}
}

func TestTheDisplayIsLinkedFirst(t *testing.T) {
	g := smallGuest(t, guest.Options{Displays: 2, FullHeaders: true})
	// The relay lets only two connections through.
	relay := lab.NewRelay(t, g.Addr(), func(n int) (up, down lab.Shape) {
		if n > 1 {
			up.Fault = lab.Stall
		}
		return up, down
	})
	s := begin(t, at(relay.Port), session.Options{Timeout: time.Hour})
	lab.ExpectPicture(t, func() (image.Image, error) { return g.Display(0).Picture(), nil }, s.picture)
	expectChannels(s, "main0:connected display0:connected display1:connecting inputs0:connecting cursor0:connecting cursor1:connecting")
	lab.Eventually(t, func() error {
		if n := relay.Connections(); n != 6 {
			return fmt.Errorf("%d connections, so the rest were not opened together", n)
		}
		return nil
	})
}

func TestInputBeforeTheConnectionIsDelivered(t *testing.T) {
	g := smallGuest(t, guest.Options{})
	expectGuestWorking(begin(t, at(g.Port()), session.Options{}), g)
}

func TestAnAbsolutePointerIsTakenWheneverOffered(t *testing.T) {
	g := smallGuest(t, guest.Options{})
	s := connect(t, at(g.Port()), session.Options{})
	if !s.Status().AbsoluteMouse {
		t.Error("the mode was not settled when the session became ready")
	}
	for _, offer := range []bool{false, true, false, true} {
		g.OfferAbsolute(offer)
		lab.Eventually(t, func() error {
			if s.Status().AbsoluteMouse != offer {
				return fmt.Errorf("the offer of %v was not followed", offer)
			}
			return nil
		})
	}
}

func TestMalformedMainMessages(t *testing.T) {
	for _, m := range []wire.Message{
		{Type: wire.MsgMainInit, Body: wire.MainInit{MouseMode: 1}.Body()},
		{Type: wire.MsgMainChannelsList, Body: wire.Body{}.U32(1 << 31)},
		{Type: wire.MsgMainMouseMode, Body: wire.Body{}.U16(3).U16(3)},
		{Type: wire.MsgMainAgentToken},
		{Type: wire.MsgMainAgentConnectedTokens},
		{Type: wire.MsgMainAgentData, Body: make([]byte, 20)},
		{Type: wire.MsgMainSwitchHost, Body: wire.Body{}.U32(0).U32(9).U32(99).U64(0)},
		{Type: wire.MsgPing},
	} {
		g := smallGuest(t, guest.Options{})
		s := connect(t, at(g.Port()), session.Options{})
		channelOf(t, g, guest.Main).Send(m.Type, m.Body)
		s.expectEnd(true, wire.ErrMalformed, "main channel: "+wire.MainName(m.Type))
	}
}

func TestAMalformedDrawLeavesNoPictureButAKeyboard(t *testing.T) {
	g := smallGuest(t, guest.Options{})
	s := connect(t, at(g.Port()), session.Options{})
	expectGuestWorking(s, g)
	channelOf(t, g, guest.DisplayChannel(0)).Send(wire.DisplayDrawCopy, []byte{1})
	expectChannels(s, "display0:failed")
	_, err := s.picture()
	lab.ExpectError(t, err, wire.ErrMalformed, "display channel", "DRAW_COPY")
	lab.Check(t, s.pressA())
}

func TestAFailedDisplayIsMendedByReconnecting(t *testing.T) {
	g := smallGuest(t, guest.Options{})
	s := connect(t, at(g.Port()), session.Options{Reconnect: true})
	channelOf(t, g, guest.DisplayChannel(0)).Send(wire.DisplayDrawCopy, []byte{1})
	s.expectReconnecting("DRAW_COPY")
	s.expectUp()
	expectGuestWorking(s, g)
}

// A server with gl=on closes the display channel of a client that cannot take a GL scanout.
func TestGLOn(t *testing.T) {
	for _, reconnect := range []bool{false, true} {
		g := smallGuest(t, guest.Options{OnChannel: func(ch *guest.Channel) {
			if ch.ID == guest.DisplayChannel(0) {
				ch.Close()
			}
		}})
		s := begin(t, at(g.Port()), session.Options{Reconnect: reconnect})
		if s.expectUp(); reconnect {
			s.expectReconnecting("gl=off")
			s.expectUp()
		}
		expectChannels(s, "display0:failed inputs0:connected")
		_, err := s.picture()
		lab.ExpectError(t, err, nil, "gl=off")
		lab.Check(t, s.pressA())
		if keys, err := g.WaitKeys(lab.Context(t), 2); err != nil {
			t.Errorf("keys = %x, %v", keys, err)
		}
	}
}

func TestALostKeyboardEndsTheConnection(t *testing.T) {
	g := smallGuest(t, guest.Options{})
	s := connect(t, at(g.Port()), session.Options{})
	channelOf(t, g, guest.Inputs).Close()
	s.expectEnd(true, nil, "inputs channel", "closed")
}

func TestAChannelThatIsListedAgainIsOpenedOnce(t *testing.T) {
	g := smallGuest(t, guest.Options{})
	relay := lab.NewRelay(t, g.Addr(), nil)
	s := connect(t, at(relay.Port), session.Options{})
	// A display that the server announces but then cannot give fails alone.
	channelOf(t, g, guest.Main).Send(wire.MsgMainChannelsList, wire.ChannelsList(guest.DisplayChannel(3)))
	expectChannels(s, "display3:failed")
	for range 3 {
		_, err := s.RoundTrip(lab.Context(t))
		lab.Check(t, err)
	}
	if n := relay.Connections(); n != 5 {
		t.Errorf("%d connections", n)
	}
	expectGuestWorking(s, g)
}

func TestMigrationsAreFollowedUntilTheSourceKnowsBetter(t *testing.T) {
	var hosts []*guest.Guest
	for range 4 {
		hosts = append(hosts, smallGuest(t, guest.Options{}))
	}
	source := &switchable{}
	source.next.Store(at(hosts[0].Port()))
	s := connect(t, source, session.Options{Reconnect: true})
	for i, from := range hosts[:3] {
		to := hosts[i+1]
		if i < 2 {
			from.SwitchHost(to.Port())
		} else {
			source.next.Store(at(to.Port()))
			from.SwitchHost(hosts[0].Port())
		}
		s.expectReconnecting("migrated")
		s.expectUp()
		expectGuestWorking(s, to)
	}
}

func TestTheAgentAndItsWishesOutliveAConnection(t *testing.T) {
	g := smallGuest(t, guest.Options{})
	s := connect(t, at(g.Port()), session.Options{Reconnect: true})
	presence := make(chan bool, 10)
	s.OnAgent(func(present bool) { presence <- present })
	lab.Check(t, s.SetClipboard(t.Context(), "held"))
	size, err := s.Resize(image.Pt(407, 3))
	if err != nil || size != image.Pt(400, 8) {
		t.Fatalf("Resize = %v, %v", size, err)
	}
	for range 2 {
		g.AttachAgent()
		text, err := g.Paste(lab.Context(t))
		layouts, _ := g.WaitMonitors(lab.Context(t), 1)
		if err != nil || text != "held" || !slices.Equal(layouts[0], []image.Rectangle{{Max: size}}) || !receive(t, presence) || !s.Status().Agent {
			t.Fatalf("pasted %q, %v; monitors %v", text, err, layouts)
		}
		next := smallGuest(t, guest.Options{})
		g.SwitchHost(next.Port())
		if receive(t, presence) {
			t.Fatal("the agent stayed")
		}
		g = next
	}
}

func TestTheLargestClipboardCrossesBothWays(t *testing.T) {
	g := smallGuest(t, guest.Options{Agent: true})
	s := connect(t, at(g.Port()), session.Options{})
	copies := make(chan int, 1)
	s.OnCopy(func(bytes int) { copies <- bytes })
	text := strings.Repeat(filler(session.MaxClipboard/64, "ours"), 64)
	lab.Check(t, s.SetClipboard(t.Context(), text))
	if got, err := g.Paste(lab.Context(t)); got != text {
		t.Errorf("the guest pasted %d bytes: %v", len(got), err)
	}
	text = "T" + text[1:]
	g.Copy(text)
	n := receive(t, copies)
	if got, _ := s.Clipboard(); got != text || n != len(text) {
		t.Errorf("the copy has %d bytes, and was reported as %d", len(got), n)
	}
}

func TestAgentLimits(t *testing.T) {
	s := connect(t, at(smallGuest(t, guest.Options{}).Port()), session.Options{})
	lab.ExpectError(t, s.SetClipboard(t.Context(), strings.Repeat("x", session.MaxClipboard+1)), nil, "at most 16777216")
	lab.ExpectError(t, s.SetClipboard(t.Context(), "\xff"), nil, "UTF-8")
	if _, ok := s.Clipboard(); ok {
		t.Error("refused text was kept")
	}
	for _, size := range []image.Point{{0, 8}, {8, 16385}} {
		_, err := s.Resize(size)
		lab.ExpectError(t, err, nil, "1 to 16384")
	}
}
