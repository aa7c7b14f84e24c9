package control

import (
	"context"
	"slices"
)

// Transport carries a [Client]'s calls and events. It is safe for concurrent use.
type Transport interface {
	Watcher
	// Call runs a verb to its end and fills result, unless that is nil. params and result
	// are anything that converts to and from the verb's JSON.
	Call(ctx context.Context, method string, params, result any) error
	// Close stops the client's typing and releases what it holds.
	Close() error
}

// Watcher delivers events.
type Watcher interface {
	// Watch has emit called for each named event and each [DroppedEvent] until stop is
	// called. If the events end first, end gets the reason. Neither may block, and ctx
	// bounds only the subscribing.
	Watch(ctx context.Context, names []string, emit func(Event), end func(error)) (stop func(), err error)
}

// Client drives one session. It is safe for concurrent use. Cancelling a call abandons its
// reply and leaves the client usable.
type Client struct {
	// Server is what the server said of itself.
	Server    HelloResult
	transport Transport
}

var _ API = (*Client)(nil)

// NewClient returns a client on a transport whose handshake is done.
func NewClient(t Transport, server HelloResult) *Client {
	return &Client{Server: server, transport: t}
}

// Supports reports whether the server has a verb.
func (c *Client) Supports(method string) bool {
	return slices.Contains(c.Server.SupportedMethods, method)
}

// Call runs a verb by name. See [Transport].
func (c *Client) Call(ctx context.Context, method string, params, result any) error {
	return c.transport.Call(ctx, method, params, result)
}

func call[R any](ctx context.Context, c *Client, method string, params any) (R, error) {
	var result R
	err := c.Call(ctx, method, params, &result)
	return result, err
}

// Subscribe opens a stream of the named events. The protocol ignores an unknown name, but
// here it is an error, since the stream would wait for ever.
func (c *Client) Subscribe(ctx context.Context, names ...string) (*Stream, error) {
	for _, name := range names {
		if !slices.Contains(c.Server.SupportedEvents, name) {
			return nil, Errorf(ErrBadParams, "the server has no event %q; it has %q", name, c.Server.SupportedEvents)
		}
	}
	return openStream(ctx, c.transport, names)
}

// Close leaves the server, which stops this client's typing and releases its keys.
func (c *Client) Close() error { return c.transport.Close() }

func orDefault[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}
