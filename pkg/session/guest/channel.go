package guest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/link"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// ChannelID names a channel.
type ChannelID = wire.ChannelID

// Message is one SPICE message.
type Message = wire.Message

// The channels of which there is one.
var (
	Main   = ChannelID{Type: wire.ChannelMain}
	Inputs = ChannelID{Type: wire.ChannelInputs}
)

// DisplayChannel names the channel of display n.
func DisplayChannel(n uint8) ChannelID { return ChannelID{Type: wire.ChannelDisplay, ID: n} }

// CursorChannel names the cursor channel of display n.
func CursorChannel(n uint8) ChannelID { return ChannelID{Type: wire.ChannelCursor, ID: n} }

// maxBacklog is how many bytes may wait for a client before it is dropped.
const maxBacklog = 1 << 30

// Channel is one linked channel of a client.
type Channel struct {
	ID ChannelID

	guest  *Guest
	caps   wire.CapSet
	framer *link.Framer

	ready    bool // a display is ready after DISPLAY_INIT, the others at once
	closed   bool
	received []Message

	queue    []Message
	backlog  int // bytes in queue
	sendable sync.Cond
	acks     ackWindow

	pinged, ponged uint32
}

// Channel waits until the current client has the channel ready.
func (g *Guest) Channel(ctx context.Context, id ChannelID) (ch *Channel, err error) {
	err = g.wait(ctx, "the "+id.String(), func() bool {
		ch = g.channels[id]
		return ch != nil && ch.ready
	})
	return ch, err
}

// Has reports whether the client announced a capability of this channel.
func (c *Channel) Has(capability uint) bool { return c.caps.Has(capability) }

// Received returns what the client has sent, less acknowledgements and pongs.
func (c *Channel) Received() []Message {
	c.guest.mu.Lock()
	defer c.guest.mu.Unlock()
	return slices.Clone(c.received)
}

// Send queues any message. What it draws is not part of [Display.Picture].
func (c *Channel) Send(kind uint16, body []byte) {
	defer c.guest.change()()
	c.send(kind, bytes.Clone(body))
}

// Ping returns once the client has answered a ping, and so has read all that was queued before.
func (c *Channel) Ping(ctx context.Context) error {
	done := c.guest.change()
	id := c.ping()
	done()
	var answered bool
	err := c.guest.wait(ctx, "a pong on the "+c.ID.String(), func() bool {
		answered = c.ponged >= id
		return answered || c.closed
	})
	if err == nil && !answered {
		return fmt.Errorf("the %v is %w", c.ID, ErrClosed)
	}
	return err
}

// Backlog returns how many messages are still waiting to be written.
func (c *Channel) Backlog() int {
	c.guest.mu.Lock()
	defer c.guest.mu.Unlock()
	return len(c.queue)
}

// Close closes the channel, and drops its backlog. Closing the main channel closes them all.
func (c *Channel) Close() {
	defer c.guest.change()()
	c.close()
}

// send, ping and close need the guest's lock. They accept a nil channel, since most of what a
// guest does is the same with no client.
func (c *Channel) send(kind uint16, body []byte) {
	if c == nil || c.closed {
		return
	}
	if c.backlog > maxBacklog {
		c.close()
		return
	}
	c.queue, c.backlog = append(c.queue, Message{Type: kind, Body: body}), c.backlog+len(body)
	c.sendable.Signal()
}

func (c *Channel) ping() (id uint32) {
	if c == nil {
		return 0
	}
	c.pinged++
	c.send(wire.MsgPing, wire.Body{}.U32(c.pinged).U64(uint64(time.Now().UnixMicro())))
	return c.pinged
}

func (c *Channel) close() {
	if c == nil || c.closed {
		return
	}
	c.closed, c.queue = true, nil
	c.framer.Close()
	c.sendable.Signal()
	delete(c.guest.channels, c.ID)
	if c.ID == Main {
		for _, other := range c.guest.channels {
			other.close()
		}
	}
}

func (c *Channel) setAck() {
	c.send(wire.MsgSetAck, wire.Body{}.U32(1).U32(cmp.Or(c.guest.options.AckWindow, 20)))
}

// serve reads until the channel closes. A senseless message closes it, as on a real server.
func (c *Channel) serve() {
	defer c.Close()
	c.guest.running.Go(c.write)
	if c.ID.Type != wire.ChannelDisplay {
		c.announce()
	}
	for {
		m, err := c.framer.Read()
		if err != nil {
			c.linger()
			return
		}
		done := c.guest.change()
		hook, err := c.handle(m)
		done()
		if err != nil {
			return
		}
		if hook != nil {
			hook()
		}
	}
}

// linger lets the inputs channel finish before the end of the main one closes it. A client
// closes both at once, and its last keys must count whichever reader runs first.
func (c *Channel) linger() {
	ctx, cancel := context.WithTimeout(c.guest.ctx, time.Second)
	defer cancel()
	_ = c.guest.wait(ctx, "", func() bool { return c.ID != Main || c.closed || c.guest.channels[Inputs] == nil })
}

func (c *Channel) announce() {
	if f := c.guest.options.OnChannel; f != nil {
		f(c)
	}
}

// handle acts on a message. It may return a call of the user's hooks, to be made without the lock.
func (c *Channel) handle(m Message) (hook func(), err error) {
	g, r := c.guest, wire.NewReader(m.Body)
	switch {
	case c.closed:
		return nil, ErrClosed
	case m.Type == wire.MsgcAckSync:
		c.acks.synced = r.U32()
		return nil, r.Err()
	case m.Type == wire.MsgcAck:
		c.acks.acknowledge()
		c.sendable.Signal()
		return nil, nil
	case m.Type == wire.MsgcPong:
		c.ponged = r.U32()
		return nil, r.Err()
	}
	if !g.options.Unrecorded {
		m.Body = bytes.Clone(m.Body)
		c.received = append(c.received, m)
	}
	switch {
	case c.ID == Main:
		g.handleMain(c, m.Type, r)
	case c.ID == Inputs:
		hook = g.handleInput(m, r)
	case c.ID.Type == wire.ChannelDisplay && m.Type == wire.DisplayInit && !c.ready:
		c.ready, hook = true, c.announce
		g.displays[c.ID.ID].greet()
	}
	return hook, r.Err()
}

// write leaves a dead socket for the reader to close, which may still have keys to take from it.
func (c *Channel) write() {
	for {
		m, ok := c.next()
		if f := c.guest.options.OnWrite; ok && f != nil {
			f()
		}
		if !ok || c.framer.Send(m.Type, m.Body) != nil {
			return
		}
	}
}

// next waits for a message that the window lets out.
func (c *Channel) next() (m Message, ok bool) {
	c.guest.mu.Lock()
	defer c.guest.mu.Unlock()
	for !c.closed && (len(c.queue) == 0 || c.acks.full()) {
		c.sendable.Wait()
	}
	if c.closed {
		return m, false
	}
	m, c.queue[0] = c.queue[0], Message{}
	c.queue, c.backlog = c.queue[1:], c.backlog-len(m.Body)
	c.acks.count(m)
	return m, true
}
