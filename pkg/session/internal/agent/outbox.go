package agent

import (
	"math"
	"sync"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// outbox is the sending side of one connection. Agent.mu guards it.
type outbox struct {
	main   Sender
	tokens uint64
	start  bool // the server is owed AGENT_START

	// rest is the unsent end of a message. The server counts its bytes even when the agent
	// has gone, so it is finished before anything is sent to the next one.
	rest string

	pumping bool
	done    sync.WaitGroup
}

// change runs f under the lock, and then sends whatever has become due.
func (a *Agent) change(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	f()
	if out := a.out; out != nil && a.peer != nil && !out.pumping {
		out.pumping = true
		out.done.Go(func() { a.pump(out) })
	}
}

// pump runs apart from its callers, so that none of them waits for the socket.
func (a *Agent) pump(out *outbox) {
	var buffer wire.Body
	for {
		kind, body, ok := a.take(out, buffer[:0])
		if !ok || out.main.Send(kind, body) != nil { // the reader reports a broken socket
			return
		}
		buffer = body
	}
}

// take appends the next body for the main channel to b, or marks the pump as stopped.
func (a *Agent) take(out *outbox, b wire.Body) (kind uint16, body wire.Body, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	live := a.out == out && a.peer != nil
	if live && out.start {
		out.start = false
		// We take in whatever the agent sends at once, so the server needs no flow control.
		return wire.MsgcMainAgentStart, b.U32(math.MaxUint32), true
	}
	ok = live && out.tokens > 0
	if ok && out.rest == "" {
		var message uint32
		var head wire.Body
		message, head, out.rest, ok = a.next()
		b = b.Bytes(wire.AgentHeader(message, len(head)+len(out.rest))).Bytes(head)
	}
	if !ok {
		out.pumping = false
		return 0, nil, false
	}
	n := min(len(out.rest), wire.AgentChunkSize-len(b))
	b = append(b, out.rest[:n]...)
	if out.rest = out.rest[n:]; out.rest == "" {
		out.rest = "" // an empty slice of the text would keep all of it alive
	}
	out.tokens--
	return wire.MsgcMainAgentData, b, true
}
