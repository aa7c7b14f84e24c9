// Package agent talks to the guest agent: its presence, the clipboard and the display size.
// It knows the agent's messages and their tokens, but no sockets and no other channel.
package agent

import (
	"fmt"
	"image"
	"log/slog"
	"sync"

	"github.com/spicectl/spicectl/pkg/internal/notify"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// ourCaps leave out the clipboard's size limit. An agent that is told it sends empty text
// for a larger copy, which could not be told from an empty copy.
var ourCaps = wire.NewCapSet(
	wire.AgentCapMouseState, wire.AgentCapMonitorsConfig, wire.AgentCapReply,
	wire.AgentCapClipboardByDemand, wire.AgentCapSelection,
)

// maxComplaints keeps an agent from filling the log.
const maxComplaints = 20

// Sender is the main channel.
type Sender interface {
	Send(kind uint16, body []byte) error
}

// Agent holds what the guest should be told, for as long as it takes an agent to appear.
// It outlives agents and connections. Attach, Detach, Arrive, Leave, Grant and Receive are
// for the main channel's reader; the rest is for any goroutine and never blocks.
type Agent struct {
	Presence notify.Topic[bool] // an agent came or went
	Copied   notify.Topic[int]  // the guest copied so many bytes of text

	log      *slog.Logger
	monitors int

	// These belong to the reader, and last as long as one agent.
	in         stream
	midway     bool // no message has begun yet, so a chunk may be the end of an earlier one
	complaints int

	mu   sync.Mutex
	out  *outbox
	peer *peer // nil while there is no agent
	size image.Point
	clip clipboard
}

// peer is one run of the guest's agent. What it is owed is kept as flags and not as a queue,
// so that a guest which does not read costs no memory and later hears only the newest.
type peer struct {
	caps wire.CapSet // nil until it has announced them

	greet, answer bool // it is owed our capabilities: with a request for its own, or without
	resize, offer bool // it is owed the display size; the state of our clipboard
	fetches       int  // copies in the guest that we have yet to ask for
	requests      []request

	offered chan struct{} // if not nil, somebody waits for the agent to take our offer
	confirm bool          // it is owed the request whose answer shows that it has
}

// New returns an Agent that asks for so many monitors, side by side.
func New(monitors int, log *slog.Logger) *Agent {
	a := &Agent{log: log, monitors: max(monitors, 1)}
	if monitors > 1 {
		a.size = image.Pt(1024, 768)
	}
	return a
}

// Present reports whether an agent is running in the guest.
func (a *Agent) Present() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.peer != nil
}

// Attach starts a connection, with the tokens from its INIT.
func (a *Agent) Attach(main Sender, tokens uint32) {
	a.change(func() { a.out = &outbox{main: main, tokens: uint64(tokens)} })
}

// Detach ends a connection, whose socket must be closed already.
func (a *Agent) Detach() {
	a.Leave()
	a.mu.Lock()
	out := a.out
	a.out = nil
	a.mu.Unlock()
	if out != nil {
		out.done.Wait()
	}
}

// Arrive greets a new agent. tokens, if not nil, replaces the count.
func (a *Agent) Arrive(tokens *uint32) {
	a.setPeer(&peer{greet: true}, func() {
		a.out.start = true
		if tokens != nil {
			a.out.tokens = uint64(*tokens)
		}
	})
}

// Leave forgets the agent.
func (a *Agent) Leave() { a.setPeer(nil, func() {}) }

func (a *Agent) setPeer(p *peer, also func()) {
	a.in, a.midway, a.complaints = stream{}, p != nil, 0
	var changed bool
	a.change(func() {
		changed, a.peer = (a.peer == nil) != (p == nil), p
		also()
	})
	if changed {
		a.Presence.Emit(p != nil)
	}
}

// Grant adds tokens.
func (a *Agent) Grant(tokens uint32) { a.change(func() { a.out.tokens += uint64(tokens) }) }

// Resize asks for a size of each monitor, now and from every later agent.
func (a *Agent) Resize(size image.Point) {
	a.change(func() {
		a.size = size
		if a.peer != nil {
			a.peer.resize = true
		}
	})
}

// Receive takes the body of an AGENT_DATA. The server vouches for the framing, so a fault in
// that is an error. A message's content is the guest's, which must not be able to end the
// session, so a fault there is logged and the message dropped.
func (a *Agent) Receive(chunk []byte) error {
	// The server drops chunks until AGENT_START, and then goes on from wherever the agent is,
	// such as in the text that the client before us asked for.
	if a.midway = a.midway && !startsMessage(chunk); a.midway {
		return nil
	}
	return a.in.feed(chunk, func(m assembled) {
		var copied *int
		var err error
		a.change(func() {
			if a.peer != nil {
				copied, err = a.handle(m)
			}
		})
		if err != nil && a.complaints < maxComplaints {
			a.complaints++
			a.log.Warn(fmt.Sprintf("main channel: the guest agent's %s: %v", wire.AgentName(m.Type), err))
		}
		if copied != nil {
			a.Copied.Emit(*copied)
		}
	})
}

func (a *Agent) handle(m assembled) (copied *int, err error) {
	r := wire.NewReader(m.Body)
	switch m.Type {
	case wire.AgentAnnounce:
		asks, caps := r.U32() != 0, r.CapSet(1)
		if r.Err() == nil {
			a.announced(caps, asks)
		}
	case wire.AgentReply:
		if kind, result := r.U32(), r.U32(); r.Err() == nil && result != 1 {
			return nil, fmt.Errorf("it could not carry out %s", wire.AgentName(kind))
		}
	case wire.AgentClipboardGrab:
		a.grabbed(r)
	case wire.AgentClipboardRequest:
		a.requested(r)
	case wire.AgentClipboard:
		return a.fetched(r, m.Size-len(m.Body))
	}
	return nil, r.Err()
}

// announced takes the agent's capabilities. One that asks for ours has just started, and
// knows nothing of what it was told before.
func (a *Agent) announced(caps wire.CapSet, asks bool) {
	p := a.peer
	if asks || p.caps == nil {
		p.resize, p.offer = a.size != image.Point{}, a.clip.ours && a.clip.text != ""
	}
	p.caps, p.answer = caps, p.answer || asks
}

// next returns the message that the agent is owed first. Its body is head and then text.
func (a *Agent) next() (kind uint32, head wire.Body, text string, ok bool) {
	switch p := a.peer; {
	case p == nil:
		return 0, nil, "", false
	case p.greet:
		p.greet = false
		return wire.AgentAnnounce, head.U32(1).CapSet(ourCaps), "", true
	case p.answer:
		p.answer = false
		return wire.AgentAnnounce, head.U32(0).CapSet(ourCaps), "", true
	case p.resize && p.caps.Has(wire.AgentCapMonitorsConfig):
		p.resize = false
		return wire.AgentMonitorsConfig, a.monitorsConfig(), "", true
	}
	return a.nextForClipboard()
}

func (a *Agent) monitorsConfig() wire.Body {
	const depth = 32
	b := wire.Body{}.U32(uint32(a.monitors)).U32(wire.AgentMonitorsUsePosition)
	for i := range a.monitors {
		b = b.U32(uint32(a.size.Y)).U32(uint32(a.size.X)).U32(depth).U32(uint32(i * a.size.X)).U32(0)
	}
	return b
}
