package guest

import (
	"context"
	"errors"
	"image"
	"slices"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// As in spice-server: a client may have ten chunks under way, and is repaid five at a time.
const (
	agentWindow = 10
	agentRefund = 5
)

// maxAgentMessage is above the largest clipboard that the protocol's clients send.
const maxAgentMessage = 128 << 20

type agent struct {
	attached bool
	link     agentLink
	copied   *string // the clipboard, while the guest owns it
	monitors [][]image.Rectangle
}

// agentLink lasts while both the agent and the client do.
type agentLink struct {
	started       bool
	caps          wire.CapSet // the client's; nil until it has announced them
	credit, spent int         // chunks that the client may still send, and that are not yet repaid
	tokens        uint64      // chunks that we may still send
	in            []byte      // the start of a message
	out           []wire.Body // chunks that wait for tokens
	offer         bool        // the client owns the clipboard
	answers       []string    // to our requests for its clipboard
}

// AttachAgent starts the guest agent.
func (g *Guest) AttachAgent() {
	defer g.change()()
	if g.agent.attached {
		return
	}
	g.agent.attached = true
	if ch := g.channels[Main]; ch != nil && ch.Has(wire.CapMainAgentConnectedTokens) {
		g.agent.link.credit, g.agent.link.spent = agentWindow, 0
		ch.send(wire.MsgMainAgentConnectedTokens, wire.Body{}.U32(agentWindow))
	} else {
		ch.send(wire.MsgMainAgentConnected, nil)
	}
}

// DetachAgent stops the guest agent.
func (g *Guest) DetachAgent() {
	defer g.change()()
	if !g.agent.attached {
		return
	}
	g.agent.attached, g.agent.copied = false, nil
	g.agent.link = agentLink{credit: g.agent.link.credit, spent: g.agent.link.spent}
	g.channels[Main].send(wire.MsgMainAgentDisconnected, wire.Body{}.U32(uint32(wire.LinkOK)))
}

// WaitAgent waits until the client and the agent know each other's capabilities.
func (g *Guest) WaitAgent(ctx context.Context) error {
	return g.wait(ctx, "the client to greet the agent", func() bool { return g.agent.link.caps != nil })
}

// Copy puts text on the guest's clipboard, and offers it to the client as soon as there is one.
func (g *Guest) Copy(text string) {
	defer g.change()()
	g.agent.copied, g.agent.link.offer = &text, false
	g.offerClipboard()
}

// Paste waits until the client owns the clipboard, and fetches its text as a paste in the
// guest would. It cannot know of a copy that is still on its way, so a test that sets the
// clipboard again should call Paste until it has the new text.
func (g *Guest) Paste(ctx context.Context) (text string, err error) {
	link := &g.agent.link
	err = g.wait(ctx, "the client to offer a clipboard", func() bool {
		if link.offer {
			link.answers = nil
			g.sendClipboard(wire.AgentClipboardRequest, wire.AgentFormatText, "")
		}
		return link.offer
	})
	if err != nil {
		return "", err
	}
	err = g.wait(ctx, "the client's clipboard", func() bool {
		if len(link.answers) == 0 {
			return false
		}
		text, link.answers = link.answers[0], nil
		return true
	})
	return text, err
}

// WaitMonitors waits until the agent has been sent n monitor layouts, and returns them all.
// The agent obeys each, by resizing the displays.
func (g *Guest) WaitMonitors(ctx context.Context, n int) ([][]image.Rectangle, error) {
	return waitFor(ctx, g, "monitor layouts", &g.agent.monitors, n)
}

func (g *Guest) startAgent(tokens uint32) {
	if g.agent.attached {
		g.agent.link.started, g.agent.link.tokens = true, uint64(tokens)
		g.announceAgent(1)
	}
}

func (g *Guest) announceAgent(request uint32) {
	g.sendAgent(wire.AgentAnnounce, wire.Body{}.U32(request).CapSet(wire.NewCapSet(
		wire.AgentCapMouseState, wire.AgentCapMonitorsConfig, wire.AgentCapReply,
		wire.AgentCapClipboardByDemand, wire.AgentCapSelection)))
}

func (g *Guest) offerClipboard() {
	if g.agent.copied != nil && g.agent.link.caps.Has(wire.AgentCapClipboardByDemand) {
		g.sendClipboard(wire.AgentClipboardGrab, wire.AgentFormatText, "")
	}
}

func (g *Guest) sendClipboard(kind, format uint32, text string) {
	var body wire.Body
	if g.agent.link.caps.Has(wire.AgentCapSelection) {
		body = body.U32(0)
	}
	g.sendAgent(kind, append(body.U32(format), text...))
}

func (g *Guest) sendAgent(kind uint32, body []byte) {
	if link := &g.agent.link; link.started {
		link.out = slices.AppendSeq(link.out, slices.Chunk(wire.AgentHeader(kind, len(body)).Bytes(body), wire.AgentChunkSize))
		g.flushAgent()
	}
}

func (g *Guest) flushAgent() {
	for link := &g.agent.link; len(link.out) > 0 && link.tokens > 0; link.tokens-- {
		g.channels[Main].send(wire.MsgMainAgentData, link.out[0])
		link.out = link.out[1:]
	}
}

// receiveAgent takes one chunk. A client that overspends or sends too large a chunk is dropped.
func (g *Guest) receiveAgent(r *wire.Reader) {
	link := &g.agent.link
	if link.credit == 0 || r.Len() > wire.AgentChunkSize {
		r.Fail(errors.New("agent data that was not paid for"))
		return
	}
	link.credit--
	if link.spent++; link.spent == agentRefund {
		link.credit, link.spent = link.credit+agentRefund, 0
		g.channels[Main].send(wire.MsgMainAgentToken, wire.Body{}.U32(agentRefund))
	}
	if !link.started {
		return
	}
	link.in = append(link.in, r.Bytes(r.Len())...)
	message := wire.NewReader(link.in)
	protocol, kind, _, size := message.U32(), message.U32(), message.U64(), int(message.U32())
	switch {
	case message.Err() != nil || protocol != wire.AgentProtocol || size > maxAgentMessage || size < message.Len():
		r.Fail(wire.Malformed("an agent message that does not start and end with a chunk"))
	case size == message.Len():
		link.in = nil
		g.handleAgent(kind, message)
		if err := message.Err(); err != nil {
			r.Fail(err)
		}
	}
}

func (g *Guest) handleAgent(kind uint32, r *wire.Reader) {
	link := &g.agent.link
	switch kind {
	case wire.AgentAnnounce:
		first, request := link.caps == nil, r.U32()
		link.caps = append(wire.CapSet{}, r.CapSet(uint32(r.Len()/4))...)
		if request != 0 {
			g.announceAgent(0)
		}
		if first {
			g.offerClipboard()
		}
	case wire.AgentMonitorsConfig:
		g.configureMonitors(r)
	case wire.AgentClipboardGrab, wire.AgentClipboardRelease, wire.AgentClipboardRequest, wire.AgentClipboard:
		// Only the clipboard proper is kept, not X11's primary selection.
		if !link.caps.Has(wire.AgentCapSelection) || uint8(r.U32()) == 0 {
			g.handleClipboard(kind, r)
		}
	}
}

func (g *Guest) handleClipboard(kind uint32, r *wire.Reader) {
	link := &g.agent.link
	switch kind {
	case wire.AgentClipboardGrab:
		link.offer, g.agent.copied = true, nil
	case wire.AgentClipboardRelease:
		link.offer = false
	case wire.AgentClipboard:
		r.U32()
		link.answers = []string{string(r.Bytes(r.Len()))}
	case wire.AgentClipboardRequest:
		if r.U32() == wire.AgentFormatText && g.agent.copied != nil {
			g.sendClipboard(wire.AgentClipboard, wire.AgentFormatText, *g.agent.copied)
		} else {
			g.sendClipboard(wire.AgentClipboard, wire.AgentFormatNone, "")
		}
	}
}

func (g *Guest) configureMonitors(r *wire.Reader) {
	const size, success, failure = 20, 1, 2
	count, _ := int(r.U32()), r.U32()
	// vdagent 0.22 ignores a message of any other length, such as one with physical sizes.
	if r.Len() != count*size {
		return
	}
	var layout []image.Rectangle
	result := uint32(success)
	for i := range count {
		height, width, _, at := int(r.U32()), int(r.U32()), r.U32(), r.Point()
		layout = append(layout, image.Rect(0, 0, width, height).Add(at))
		if i < len(g.displays) && g.displays[i].resize(width, height) != nil {
			result = failure
		}
	}
	record(g, &g.agent.monitors, layout)
	g.sendAgent(wire.AgentReply, wire.Body{}.U32(wire.AgentMonitorsConfig).U32(result))
}
