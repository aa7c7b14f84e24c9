package link

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// maxNotice is how much of a server's notice goes into the log.
const maxNotice = 512

// Channel is the client's end of a linked channel. It implements wire.Channel.
type Channel struct {
	framer *Framer
	id     wire.ChannelID
	caps   wire.CapSet
	heard  func()
	log    *slog.Logger
	deaf   atomic.Bool // a write has timed out

	lastPing        time.Time
	beats           int            // pauses between pings that were long enough to be the server's rhythm
	window, unacked uint32         // the server wants an ACK for each window of messages
	packed          []wire.Message // taken from a list, and not yet returned
}

// PeerHas reports whether the server announced a capability of this channel.
func (c *Channel) PeerHas(capability uint) bool { return c.caps.Has(capability) }

// Busy reports whether a message is on its way in, or in its reader's hands.
func (c *Channel) Busy() bool { return c.framer.busy.Load() }

// Send writes one message. It may be called from any goroutine.
func (c *Channel) Send(kind uint16, body []byte) error {
	err := c.framer.Send(kind, body)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// Part of the message may have gone, so nothing can follow it.
		c.deaf.Store(true)
		c.framer.Close()
	}
	return c.explain(err)
}

func (c *Channel) explain(err error) error {
	if err != nil && c.deaf.Load() {
		return fmt.Errorf("%w, and has stopped reading", ErrSilent)
	}
	return socketError(err)
}

// Close closes the socket, which ends any Read or Send.
func (c *Channel) Close() error { return c.framer.Close() }

// Read returns the next message that is particular to the channel, or WAIT_FOR_CHANNELS.
// Messages that came packed in a list are returned one by one.
func (c *Channel) Read() (wire.Message, error) {
	for {
		m, err := c.next()
		if err != nil {
			return wire.Message{}, err
		}
		name := wire.CommonName(m.Type)
		if name == "" || m.Type == wire.MsgWaitForChannels {
			return m, nil
		}
		if err := c.handle(m); err != nil {
			return wire.Message{}, fmt.Errorf("%s: %w", name, err)
		}
	}
}

func (c *Channel) next() (wire.Message, error) {
	for len(c.packed) == 0 {
		c.packed = nil // or they would keep a borrowed buffer alive
		m, err := c.framer.Read()
		if err != nil {
			return m, c.explain(err)
		}
		if c.heard != nil {
			c.heard()
		}
		if err := c.acknowledge(m.Type); err != nil {
			return m, err
		}
		if m.Type != wire.MsgList && c.framer.list == 0 {
			return m, nil
		}
		if c.packed, err = unpack(m, c.framer.list); err != nil {
			return m, fmt.Errorf("LIST: %w", err)
		}
	}
	m := c.packed[0]
	c.packed = c.packed[1:]
	return m, nil
}

// acknowledge counts a message. An early ACK would make the server's count wrap, and it
// would never send again.
func (c *Channel) acknowledge(kind uint16) error {
	if c.window == 0 || kind == wire.MsgSetAck {
		return nil
	}
	if c.unacked++; c.unacked < c.window {
		return nil
	}
	c.unacked = 0
	return c.Send(wire.MsgcAck, nil)
}

// unpack returns the messages of the list at an offset in carrier, and then the carrier,
// unless it is only a list.
func unpack(carrier wire.Message, offset uint32) ([]wire.Message, error) {
	r := wire.NewReader(carrier.Body)
	r.Follow(offset)
	offsets := wire.NewReader(r.Bytes(4 * int(r.U16())))
	var list []wire.Message
	room := len(carrier.Body)
	for offsets.Len() > 0 && r.Err() == nil {
		r.Follow(offsets.U32())
		m := wire.Message{Type: r.U16(), Body: r.Bytes(int(r.U32())), At: carrier.At, Serial: carrier.Serial - 1}
		// Entries that share their bytes would multiply the work that one message can cause.
		if room -= len(m.Body); room < 0 {
			r.Fail(wire.Malformed("its messages overlap"))
		}
		list = append(list, m)
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	if carrier.Type != wire.MsgList {
		list = append(list, carrier)
	}
	return list, nil
}

// pinged learns the server's rhythm. A display channel cannot be probed, so only missed pings
// tell a still screen from a dead socket. Servers that do not ping are never held to it.
func (c *Channel) pinged(at time.Time) {
	const shortestBeat, beatsToTrust, beatsToMiss = 10 * time.Second, 2, 4
	pause := at.Sub(c.lastPing)
	if c.id.Type == wire.ChannelDisplay && !c.lastPing.IsZero() && pause >= shortestBeat {
		if c.beats++; c.beats >= beatsToTrust {
			c.framer.in.quiet = max(c.framer.in.quiet, beatsToMiss*pause)
		}
	}
	c.lastPing = at
}

func (c *Channel) handle(m wire.Message) error {
	r := wire.NewReader(m.Body)
	switch m.Type {
	case wire.MsgSetAck:
		generation := r.Bytes(4)
		if c.window, c.unacked = r.U32(), 0; r.Err() == nil {
			return c.Send(wire.MsgcAckSync, generation)
		}
	case wire.MsgPing:
		if echo := r.Bytes(wire.PingSize); r.Err() == nil {
			c.pinged(m.At)
			return c.Send(wire.MsgcPong, echo)
		}
	case wire.MsgNotify:
		r.Bytes(20) // time, severity, visibility and code
		if text := r.Bytes(int(r.U32())); r.Err() == nil && c.log != nil {
			c.log.Debug("notice from the server", "channel", c.id, "text", fmt.Sprintf("%+q", text[:min(len(text), maxNotice)]))
		}
	case wire.MsgDisconnecting:
		r.U64()
		if reason := wire.LinkResult(r.U32()); r.Err() == nil {
			return fmt.Errorf("%w (%v)", ErrHangUp, reason)
		}
	case wire.MsgList:
		return wire.Malformed("a list within a list")
	default:
		return wire.Unsupported("seamless migration, which we did not announce")
	}
	return r.Err()
}
