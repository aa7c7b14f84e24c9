// Package httpclient gives a [control.Client] for a daemon's HTTP socket. Any number may be
// connected at once. It knows the protocol, but no SPICE.
package httpclient

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/spicectl/spicectl/pkg/control"
)

const maxHead = 64 << 10

type transport struct {
	path  string
	http  *http.Transport
	alive context.Context
	end   context.CancelCauseFunc
}

// Dial connects to an HTTP socket, and checks that the two sides can work together.
//
// HTTP clients share their keyboard: closing this one stops its requests, but a key that it
// left down stays down until the daemon has had no input for 30 seconds.
func Dial(ctx context.Context, path string) (*control.Client, error) {
	t := &transport{path: path, http: &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", path)
		},
		MaxResponseHeaderBytes: maxHead, DisableCompression: true,
		// Shorter than the server's, which would lose a request that crossed its close.
		IdleConnTimeout: 30 * time.Second,
	}}
	t.alive, t.end = context.WithCancelCause(context.Background())
	ctx, cancel := context.WithTimeout(ctx, control.ConnectTimeout)
	defer cancel()
	var g control.Greeting
	err := t.exchange(ctx, http.MethodGet, "hello", nil, &g)
	if err == nil {
		err = g.Check()
	}
	if err != nil {
		_ = t.Close()
		if errors.Is(err, control.ErrSocketAbsent) { // nothing was open, so nothing has closed
			err = syscall.ENOENT
		} else if strings.Contains(err.Error(), "malformed HTTP") { // net/http has no type for it
			err = fmt.Errorf("%s does not speak HTTP; is it a control socket?", path)
		}
		return nil, control.ConnectError(path, err)
	}
	return control.NewClient(t, control.HelloResult{
		ServerName: g.Family, ProtocolVersion: g.Protocol,
		SupportedMethods: g.SupportedMethods, SupportedEvents: g.SupportedEvents,
	}), nil
}

func (t *transport) Close() error {
	t.end(control.ErrClosed)
	t.http.CloseIdleConnections()
	return nil
}

func (t *transport) Call(ctx context.Context, method string, params, result any) error {
	body, err := json.Marshal(params)
	if err != nil {
		return control.Errorf(control.ErrBadParams, "%v", err)
	}
	return t.exchange(ctx, http.MethodPost, url.PathEscape(method), body, result)
}

// bound returns a context that also ends when the client is closed.
func (t *transport) bound(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	if t.alive.Err() != nil {
		cancel()
	}
	forget := context.AfterFunc(t.alive, cancel)
	return ctx, func() {
		forget()
		cancel()
	}
}

func (t *transport) exchange(ctx context.Context, method, route string, body []byte, result any) error {
	ctx, cancel := t.bound(ctx)
	defer cancel()
	reply, err := t.request(ctx, method, route, body, "")
	if err != nil {
		return err
	}
	defer reply.Close()
	return control.ReadResult(&replyReader{t: t, ctx: ctx, body: reply}, result)
}

// replyReader bounds a reply, and names the cause if it breaks off.
type replyReader struct {
	t    *transport
	ctx  context.Context
	body io.Reader
	size int
}

func (r *replyReader) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	if r.size += n; r.size > control.MaxReply {
		return 0, fmt.Errorf("the reply is longer than %d bytes", control.MaxReply)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.t.lost(r.ctx, err)
	}
	return n, err
}

// request returns the body of a successful reply.
func (t *transport) request(ctx context.Context, method, route string, body []byte, cursor string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, "http://spicectl/v1/"+route, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if cursor != "" {
		req.Header.Set("Last-Event-ID", cursor)
	}
	reply, err := t.http.RoundTrip(req)
	if err != nil {
		return nil, t.lost(ctx, err)
	}
	if reply.StatusCode == http.StatusOK {
		return reply.Body, nil
	}
	defer reply.Body.Close()
	var fault control.Error
	if json.UnmarshalRead(io.LimitReader(reply.Body, maxHead), &fault) != nil || fault.Code == "" {
		return nil, fmt.Errorf("the server at %s answered %d, with no error code", t.path, reply.StatusCode)
	}
	return nil, &fault
}

// lost names the cause of a broken exchange.
func (t *transport) lost(ctx context.Context, err error) error {
	if absent := control.ConnectError(t.path, err); errors.Is(absent, control.ErrSocketAbsent) {
		err = absent
	}
	return cmp.Or(context.Cause(t.alive), ctx.Err(), fmt.Errorf("%w: %w", control.ErrClosed, err))
}
