package guest

import (
	"context"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

func (g *Guest) greetMain(ch *Channel) {
	g.mouse.absolute = false
	g.agent.link = agentLink{credit: agentWindow}
	modes, mode := g.mouse.modes()
	ch.send(wire.MsgMainInit, wire.MainInit{
		Session: g.session, Displays: uint32(len(g.displays)),
		MouseModes: uint32(modes), MouseMode: uint32(mode),
		Agent: g.agent.attached, AgentTokens: agentWindow,
	}.Body())
	// A real server measures the link with three pings, and Ryll opens no other channel before them.
	for range 3 {
		ch.ping()
	}
}

func (g *Guest) handleMain(ch *Channel, kind uint16, r *wire.Reader) {
	switch kind {
	case wire.MsgcMainAttachChannels:
		ch.send(wire.MsgMainChannelsList, wire.ChannelsList(g.offered()...))
	case wire.MsgcMainMouseModeRequest:
		if absolute := r.U16() == wire.MouseClient && g.mouse.offered; absolute != g.mouse.absolute {
			g.mouse.absolute = absolute
			g.sendMouseMode()
		}
	case wire.MsgcMainAgentStart:
		g.startAgent(r.U32())
	case wire.MsgcMainAgentToken:
		g.agent.link.tokens += uint64(r.U32())
		g.flushAgent()
	case wire.MsgcMainAgentData:
		g.receiveAgent(r)
	}
}

// Ping waits for a client, and then for its answer to a ping on the main channel.
func (g *Guest) Ping(ctx context.Context) error { return g.ping(ctx, Main) }

func (g *Guest) ping(ctx context.Context, id ChannelID) error {
	ch, err := g.Channel(ctx, id)
	if err != nil {
		return err
	}
	return ch.Ping(ctx)
}

// SwitchHost tells the client that the VM has migrated to a loopback port. As after a real
// migration, the old channels stay open.
func (g *Guest) SwitchHost(port int) {
	defer g.change()()
	g.channels[Main].send(wire.MsgMainSwitchHost, wire.SwitchHost{Host: "127.0.0.1", Port: uint16(port)}.Body())
}
