package session

import (
	"context"
	"errors"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/link"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/target"
)

// A server evicts its client for a new one with no message, so why a connection was closed has
// to be worked out.
type dropCause int

const (
	lostPath dropCause = iota // or the server itself
	evicted
	// unclear is for a proxy that accepts a link before it has tried the server. It hangs up
	// alike on a server that is gone and on one that has forgotten us.
	unclear
)

// keepWitness opens one more socket to the server, and says nothing on it. It belongs to no
// session, so an eviction spares it, while a tunnel or server that goes down takes it along.
func (c *connection) keepWitness() {
	conn, err := c.target.Dial(c.ctx, c.target.Secure())
	if err != nil {
		c.log.Debug("no spare socket", "reason", err)
		return
	}
	c.witness = conn
	closed := make(chan struct{})
	c.workers.Go(func() {
		defer close(closed)
		_, _ = conn.Read(make([]byte, 1)) // a server never speaks first
	})
	c.workers.Go(func() {
		select {
		case <-c.ctx.Done():
			_ = conn.SetReadDeadline(time.Now()) // fails only on a closed socket, which ends the Read too
			return
		case <-closed:
		}
		select {
		case <-c.ctx.Done():
		case <-time.After(doubt):
			if c.answers() { // it was closed for being idle, which tells nothing
				c.dismissWitness()
				c.log.Debug("the spare socket was closed")
			}
		}
	})
}

func (c *connection) dismissWitness() {
	if c.witness != nil {
		c.witness.Close()
		c.witness = nil
	}
}

// whyDropped asks the server that just hung up about the old session. It does so by linking a
// side channel, since that, unlike a main channel, evicts nobody.
func (c *connection) whyDropped(ctx context.Context, move migration) dropCause {
	question := link.Options{Channel: wire.ChannelID{Type: wire.ChannelInputs}, Session: c.id}
	if c.witness != nil {
		_ = c.witness.SetReadDeadline(time.Time{}) // the handshake reports a closed socket
		ch, err := c.handshake(ctx, c.witness, c.target, question)
		if !errors.Is(err, link.ErrNeedPlain) {
			return c.judge(ctx, ch, err)
		}
	}
	ch, _, err := c.open(ctx, c.target, question)
	if target.Permanent(err) { // the proxy's ticket has expired since
		if fresh, failure := c.source.Resolve(ctx); failure == nil {
			if fresh, failure = move.apply(fresh, c.options.AllowPlaintext); failure == nil {
				ch, _, err = c.open(ctx, fresh, question)
			}
		}
	}
	return c.judge(ctx, ch, err)
}

func (c *connection) judge(ctx context.Context, ch *link.Channel, err error) dropCause {
	switch {
	case errors.Is(err, link.ErrNoSession), errors.Is(err, link.ErrTicket):
		return evicted
	case err != nil:
		return lostPath
	}
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	defer ch.Close()
	defer context.AfterFunc(ctx, func() { ch.Close() })()
	// A server that still has our session greets us.
	if _, err := ch.Read(); errors.Is(err, link.ErrHangUp) {
		return unclear
	}
	return lostPath
}

// contest is how long a viewer that we may have evicted is given to come back.
const contest = 10 * time.Minute

// rivalry decides when to leave the console alone. An unclear drop, after which the very next
// attempt works, was probably an eviction; so we do not take the console back a second time.
type rivalry struct{ suspected bool }

// yields is told of each attempt in turn: why it ended, and when it came up, if it did.
func (r *rivalry) yields(cause dropCause, upAt time.Time) bool {
	again := r.suspected && cause == unclear && time.Since(upAt) < contest
	r.suspected = cause == unclear
	return cause == evicted || again
}
