package session

import (
	"cmp"
	"slices"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// State is a turn in the session's life.
type State struct {
	Connected    bool
	Reconnecting bool  // not connected, but another attempt will follow
	Reason       error // why it is not connected
	At           time.Time
}

// OnState has f called when the main channel comes up, when it is lost, and when the session
// ends while it is down. The last call has neither Connected nor Reconnecting.
func (s *Session) OnState(f func(State)) (stop func()) { return s.states.Listen(f) }

// ChannelState is how far a channel has come.
type ChannelState string

// The states of a channel. A failed one stays so until the next connection.
const (
	ChannelConnecting ChannelState = "connecting"
	ChannelConnected  ChannelState = "connected"
	ChannelFailed     ChannelState = "failed"
)

// Channel describes one channel of the current connection.
type Channel struct {
	Type  string // "main", "display", "inputs" or "cursor"
	ID    uint8
	State ChannelState
	TLS   bool
	Err   error // why it failed

	kind wire.ChannelType
}

// Status is the session at one moment. The Screen has the surfaces, and the Queue the lock lights.
type Status struct {
	Connected     bool  // the main channel is up
	Reason        error // why it is not; nil while the first connection is on its way
	Agent         bool  // a guest agent is running
	AbsoluteMouse bool  // the server takes positions, and not motions
	Channels      []Channel
}

// Status describes the session. Channels has main first, then displays, inputs and cursors.
func (s *Session) Status() Status {
	s.mu.Lock()
	c, down := s.conn, s.down
	s.mu.Unlock()
	if c == nil {
		return Status{Reason: down}
	}
	agent := s.agent.Present()
	c.mu.Lock()
	defer c.mu.Unlock()
	return Status{Connected: true, Agent: agent, AbsoluteMouse: c.absolute, Channels: slices.Clone(c.channels)}
}

// note records a channel's state, keeping the list in order.
func (c *connection) note(id wire.ChannelID, state ChannelState, secure bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := Channel{Type: id.Type.String(), ID: id.ID, State: state, TLS: secure, Err: err, kind: id.Type}
	i, found := slices.BinarySearchFunc(c.channels, entry, func(a, b Channel) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.ID, b.ID))
	})
	if !found {
		c.channels = slices.Insert(c.channels, i, entry)
	}
	c.channels[i] = entry
}
