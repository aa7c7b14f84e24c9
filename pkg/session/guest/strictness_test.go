package guest_test

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"net"
	"os"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/guest"
	"github.com/spicectl/spicectl/pkg/session/internal/link"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// greeting counts the first messages of the main channel: INIT and three pings.
const greeting = 4

// peer is a client's channel that does only what the test says.
type peer struct {
	*link.Framer
	t    testing.TB
	conn net.Conn
}

func open(t testing.TB, g *guest.Guest, id guest.ChannelID) peer {
	conn, err := net.Dial("tcp", g.Addr())
	lab.Check(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = link.Open(t.Context(), conn, link.Options{Channel: id, Session: uint32(g.Clients())})
	lab.Check(t, err)
	return peer{link.NewFramer(conn, true, 1<<24), t, conn}
}

func (p peer) send(kind uint16, body []byte) { lab.Check(p.t, p.Send(kind, body)) }

// expect reads n messages, and checks that no more follow.
func (p peer) expect(n int) (kinds []uint16) {
	p.t.Helper()
	_ = p.conn.SetReadDeadline(time.Now().Add(lab.Patience))
	for range n {
		m, err := p.Read()
		lab.Check(p.t, err)
		kinds = append(kinds, m.Type)
	}
	_ = p.conn.SetReadDeadline(time.Now().Add(30 * time.Millisecond))
	if m, err := p.Read(); !errors.Is(err, os.ErrDeadlineExceeded) {
		p.t.Fatalf("after %v came message %d, %v; want silence", kinds, m.Type, err)
	}
	return kinds
}

func TestTheWindowLetsOutTwiceItsSize(t *testing.T) {
	g := guest.New(t, guest.Options{AckWindow: 5})
	open(t, g, guest.Main)
	display := open(t, g, guest.DisplayChannel(0))
	display.send(wire.DisplayInit, make([]byte, 14))
	ch, err := g.Channel(lab.Context(t), guest.DisplayChannel(0))
	lab.Check(t, err)
	for range 100 {
		g.Display(0).Fill(image.Rect(0, 0, 1, 1), color.White)
	}
	display.expect(11)
	display.send(wire.MsgcAck, nil) // of no generation
	display.expect(0)
	display.send(wire.MsgcAckSync, wire.Body{}.U32(1))
	display.send(wire.MsgcAck, nil)
	display.expect(5)
	if got := ch.Backlog(); got != 105-16 {
		t.Errorf("a backlog of %d", got)
	}
}

func TestAnEarlyAckStopsTheDisplayForGood(t *testing.T) {
	g := guest.New(t, guest.Options{})
	open(t, g, guest.Main)
	display := open(t, g, guest.DisplayChannel(0))
	display.expect(1)
	display.send(wire.MsgcAckSync, wire.Body{}.U32(1))
	display.send(wire.MsgcAck, nil)
	display.send(wire.DisplayInit, make([]byte, 14))
	_, err := g.Channel(lab.Context(t), guest.DisplayChannel(0))
	lab.Check(t, err)
	display.expect(0)
}

func TestAgentDataWaitsForTokens(t *testing.T) {
	g := guest.New(t, guest.Options{Agent: true})
	main := open(t, g, guest.Main)
	main.send(wire.MsgcMainAgentStart, wire.Body{}.U32(0))
	main.expect(greeting)
	main.send(wire.MsgcMainAgentToken, wire.Body{}.U32(1))
	if got := main.expect(1); got[0] != wire.MsgMainAgentData {
		t.Errorf("got message %d", got[0])
	}
	main.send(wire.MsgcMainAgentData, make([]byte, wire.AgentChunkSize+1))
	lab.Check(t, g.WaitNoClient(lab.Context(t)))
}

func TestThePointerTakesOnlyItsOwnMode(t *testing.T) {
	g := guest.New(t, guest.Options{})
	main, inputs := open(t, g, guest.Main), open(t, g, guest.Inputs)
	both := func(events int) {
		inputs.send(wire.InputsMousePosition, wire.Body{}.U32(3).U32(4).U16(0).U8(0))
		inputs.send(wire.InputsMouseMotion, wire.Body{}.I32(-1).I32(2).U16(0))
		inputs.send(wire.InputsMousePress, wire.Body{}.U8(wire.ButtonRight).U16(4))
		_, err := g.WaitPointer(lab.Context(t), events)
		lab.Check(t, err)
	}
	g.HoldMotionAcks(true)
	both(2)
	main.send(wire.MsgcMainMouseModeRequest, wire.Body{}.U16(wire.MouseClient))
	main.expect(greeting + 1)
	both(4)
	g.OfferAbsolute(false)
	both(6)
	if got := fmt.Sprint(g.Pointer()); got != "[motion -1,2 press 3 position 3,4 press 3 motion -1,2 press 3]" {
		t.Errorf("got %s", got)
	}
	inputs.expect(1)
	g.HoldMotionAcks(false)
	if got := inputs.expect(1); got[0] != wire.InputsMotionAck {
		t.Errorf("got message %d", got[0])
	}
}

func TestAChannelNeedsTheCurrentSession(t *testing.T) {
	g := guest.New(t, guest.Options{})
	open(t, g, guest.Main)
	open(t, g, guest.Main)
	conn, err := net.Dial("tcp", g.Addr())
	lab.Check(t, err)
	if _, err := link.Open(lab.Context(t), conn, link.Options{Channel: guest.Inputs, Session: 1}); !errors.Is(err, link.ErrNoSession) {
		t.Errorf("got %v", err)
	}
}

func TestRawMessagesGoBothWays(t *testing.T) {
	g := guest.New(t, guest.Options{Blank: true, OnChannel: func(ch *guest.Channel) {
		if ch.ID == guest.DisplayChannel(0) {
			ch.Send(wire.DisplayReset, nil)
		}
	}})
	open(t, g, guest.Main)
	display := open(t, g, guest.DisplayChannel(0))
	display.send(wire.DisplayPreferredCompression, []byte{7})
	display.send(wire.DisplayInit, make([]byte, 14))
	if got := display.expect(2); got[1] != wire.DisplayReset {
		t.Errorf("got %v", got)
	}
	ch, err := g.Channel(lab.Context(t), guest.DisplayChannel(0))
	lab.Check(t, err)
	if got := ch.Received(); len(got) != 2 || got[0].Body[0] != 7 {
		t.Errorf("the guest received %v", got)
	}
}

func TestKeysSentBeforeLeavingAllCount(t *testing.T) {
	g := guest.New(t, guest.Options{NoEcho: true})
	main, inputs := open(t, g, guest.Main), open(t, g, guest.Inputs)
	inputs.expect(1)
	for range 1000 {
		inputs.send(wire.InputsKeyScancode, []byte{0x1E, 0x9E})
	}
	main.Close()
	inputs.Close()
	lab.Check(t, g.WaitNoClient(lab.Context(t)))
	if got := len(g.Keys()); got != 2000 {
		t.Errorf("%d of 2000 bytes", got)
	}
}
