package guest

import (
	"net"
	"testing"

	"github.com/spicectl/spicectl/pkg/session/internal/link"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// FuzzClientMessages takes a script of messages, each a channel, a type, a size and a body.
// Whatever they hold, the guest must keep its cursor on its screen.
func FuzzClientMessages(f *testing.F) {
	ids := []ChannelID{Main, Inputs, DisplayChannel(0)}
	step := func(channel uint8, kind uint16, body wire.Body) []byte {
		return wire.Body{channel, uint8(kind), uint8(len(body))}.Bytes(body)
	}
	agent := func(kind uint32, body wire.Body) []byte {
		return step(0, wire.MsgcMainAgentData, wire.AgentHeader(kind, len(body)).Bytes(body))
	}
	f.Add(step(1, wire.InputsKeyScancode, wire.Body{0x2A, 0x1E, 0x0F, 0x0E, 0x1C, 0xE1, 0x1D, 0x45}))
	f.Add(step(1, wire.InputsMousePosition, make(wire.Body, 11)))
	f.Add([]byte(wire.Body(step(0, wire.MsgcMainAgentStart, wire.Body{}.U32(9))).
		Bytes(agent(wire.AgentAnnounce, wire.Body{}.U32(1).U32(0x7F))).
		Bytes(agent(wire.AgentClipboardRequest, wire.Body{}.U32(0).U32(1))).
		Bytes(agent(wire.AgentMonitorsConfig, wire.Body{}.U32(1).U32(0).U32(9).U32(9).U32(32).U64(0)))))

	f.Fuzz(func(t *testing.T, script []byte) {
		g := New(t, Options{Agent: true, Blank: true, Width: 64, Height: 32})
		var channels []*Channel
		for _, id := range ids {
			conn, _ := net.Pipe()
			ch, _ := g.admit(wire.LinkRequest{Session: 1, Channel: id}, nil, link.NewFramer(conn, true, 0))
			channels = append(channels, ch)
		}
		defer g.change()()
		for r := wire.NewReader(script); r.Len() > 0; {
			ch, m := channels[int(r.U8())%len(ids)], Message{Type: uint16(r.U8())}
			m.Body = r.Bytes(int(r.U8()))
			if _, err := ch.handle(m); err != nil {
				ch.close()
			}
			if c := g.console; c.at.X < 0 || c.at.Y < 0 || c.at.X >= c.size.X || c.at.Y >= c.size.Y {
				t.Fatalf("the cursor is at %v of %v", c.at, c.size)
			}
		}
	})
}
