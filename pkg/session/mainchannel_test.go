package session

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spicectl/spicectl/pkg/session/input"
	"github.com/spicectl/spicectl/pkg/session/internal/agent"
	"github.com/spicectl/spicectl/pkg/session/internal/display"
	"github.com/spicectl/spicectl/pkg/session/internal/link"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/screen"
	"github.com/spicectl/spicectl/pkg/session/target"
)

// sink is a main channel that takes whatever it is sent.
type sink struct{ wire.Channel }

func (sink) Send(uint16, []byte) error { return nil }

func unplugged(t *testing.T, main wire.Channel) *connection {
	s := &Session{options: Options{Timeout: time.Hour}, log: slog.New(slog.DiscardHandler), screen: screen.New()}
	s.input, s.agent = input.New(s.screen.Frame), agent.New(1, s.log)
	// The target has no address and the connection has failed already, so nothing is dialled.
	c := &connection{Session: s, target: &target.Target{}, main: main, displays: display.New(s.screen, display.Options{})}
	c.ctx, c.fail = context.WithCancelCause(t.Context())
	c.fail(errClosed)
	return c
}

// FuzzMainChannel reads its input as messages of a type byte, a length byte and a body.
func FuzzMainChannel(f *testing.F) {
	frame := func(b wire.Body, kind uint16, body []byte) wire.Body {
		return b.U8(uint8(kind)).U8(uint8(len(body))).Bytes(body)
	}
	start := func() wire.Body {
		return frame(nil, wire.MsgMainInit, wire.MainInit{MouseModes: 3, MouseMode: 1, Agent: true, AgentTokens: 10}.Body())
	}
	for kind, body := range map[uint16]wire.Body{
		wire.MsgMainChannelsList:         wire.ChannelsList(wire.ChannelID{Type: wire.ChannelDisplay}, wire.ChannelID{Type: wire.ChannelInputs}),
		wire.MsgMainMouseMode:            wire.Body{}.U16(3).U16(2),
		wire.MsgMainAgentConnectedTokens: wire.Body{}.U32(10),
		wire.MsgMainAgentData:            wire.AgentHeader(wire.AgentAnnounce, 8).U32(1).U32(0xFF),
		wire.MsgMainSwitchHost:           wire.SwitchHost{Port: 1, Host: "host", Subject: "CN=host"}.Body(),
	} {
		f.Add([]byte(frame(start(), kind, body)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c := unplugged(t, sink{})
		s := c.Session
		defer s.agent.Detach()
		defer c.workers.Wait()
		for r := wire.NewReader(data); r.Len() > 0; {
			err := c.handle(wire.Message{Type: uint16(r.U8()), Body: r.Bytes(int(r.U8()))})
			if errors.Is(err, wire.ErrMalformed) || errors.Is(err, ErrMigrated) {
				return
			}
			if n := len(s.Status().Channels); err != nil || n > 2*MaxMonitors+1 {
				t.Fatalf("%d channels, and the error %v", n, err)
			}
		}
	})
}

func TestAMigrationNeverDropsTLSUnasked(t *testing.T) {
	given := &target.Target{Host: "old", TLSPort: 1, HostSubject: "CN=old"}
	to, err := wire.ParseSwitchHost(wire.SwitchHost{Port: 2, TLSPort: 0xFFFF, Host: "new", Subject: "CN=new"}.Body())
	if err != nil {
		t.Fatal(err)
	}
	move := migration{addressOf(given), &to}
	if _, err := move.apply(given, false); !errors.Is(err, link.ErrNeedPlain) || !permanent(err) {
		t.Errorf("error = %v", err)
	}
	got, err := move.apply(given, true)
	if err != nil || addressOf(got) != (address{host: "new", port: 2}) || got.HostSubject != "CN=new" {
		t.Errorf("target = %v, %v", got, err)
	}
}

// meter is a main channel that tells of each chunk for the agent.
type meter struct {
	wire.Channel
	chunks chan struct{}
}

func (m meter) Send(kind uint16, _ []byte) error {
	if kind == wire.MsgcMainAgentData {
		m.chunks <- struct{}{}
	}
	return nil
}

// Each agent is sent one greeting, which the server never repays.
func TestEachAgentGetsAFullWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const agents = 25
		main := meter{chunks: make(chan struct{}, agents)}
		c := unplugged(t, main)
		defer c.agent.Detach()
		hear := func(kind uint16, body []byte) {
			if err := c.handle(wire.Message{Type: kind, Body: body}); err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
		}
		hear(wire.MsgMainInit, wire.MainInit{MouseMode: 1, AgentTokens: 10}.Body())
		for range agents {
			hear(wire.MsgMainAgentConnected, nil)
			hear(wire.MsgMainAgentDisconnected, nil)
		}
		if n := len(main.chunks); n != agents {
			t.Errorf("%d of %d agents were greeted", n, agents)
		}
	})
}
