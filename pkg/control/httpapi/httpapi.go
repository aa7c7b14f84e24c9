// Package httpapi serves the protocol as HTTP/1.1 and server-sent events, beside the
// control socket. It knows the protocol, but no SPICE.
package httpapi

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/schema"
)

const (
	maxRequests = 1024 // in flight at once, streams included
	// lastWords is how long replies may take to be read once the session has ended.
	lastWords = time.Second
)

//go:embed openapi.gen.json
var openAPI []byte

// Face is the HTTP side of one session.
type Face struct {
	// OnRequest, if set, is called as each request starts, and its result as that one ends.
	OnRequest func() (done func())

	backend  dispatch.Backend
	seat     *seat
	feeds    feeds
	inFlight chan struct{}
	pictures chan struct{}
	bodies   atomic.Int64
}

// New returns the face of a backend.
func New(b dispatch.Backend) *Face {
	return &Face{
		backend: b, seat: &seat{backend: b},
		inFlight: make(chan struct{}, maxRequests), pictures: make(chan struct{}, maxPictures),
	}
}

// SocketBackend is the backend to give the control socket, whose client outranks HTTP's input.
func (f *Face) SocketBackend() dispatch.Backend { return f.seat }

// Serve answers requests until ctx ends. Then it closes the listener, answers waiting
// requests with ctx's cause, finishes the event streams, and returns.
func (f *Face) Serve(ctx context.Context, l net.Listener) {
	mux := http.NewServeMux()
	mux.Handle("GET /v1/hello", f.route(hello))
	mux.Handle("GET /v1/openapi.json", f.route(func(w http.ResponseWriter, _ *http.Request) error {
		return send(w, "application/json", openAPI)
	}))
	mux.Handle("GET /v1/screen.png", f.route(f.screen))
	mux.Handle("GET /v1/events", f.route(f.events))
	mux.Handle("POST /v1/{verb}", f.route(f.verb))
	mux.Handle("/", f.route(func(_ http.ResponseWriter, r *http.Request) error {
		return control.Errorf(control.ErrUnknownMethod,
			"nothing answers %.16s %.64q; verbs are POST /v1/VERB, and GET /v1/openapi.json lists the rest", r.Method, r.URL.Path)
	}))
	server := &http.Server{
		Handler: mux, BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
	}
	go server.Serve(l) //nolint:errcheck // it retries passing faults, and ends with the Shutdown below
	<-ctx.Done()
	limit, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWords)
	defer cancel()
	_ = server.Shutdown(limit)
	_ = server.Close()
	f.seat.close()
	f.feeds.close()
}

// route gives a handler's error its wire form. A handler returns one only before it writes.
func (f *Face) route(handle func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if f.OnRequest != nil {
			defer f.OnRequest()()
		}
		var err error
		select {
		case f.inFlight <- struct{}{}:
			defer func() { <-f.inFlight }()
			err = handle(w, r)
		default:
			err = control.Errorf(control.ErrQueueFull, "%d requests are already in flight", maxRequests)
		}
		if err == nil {
			return
		}
		fault, ok := errors.AsType[*control.Error](err)
		if !ok { // the request's context has ended
			fault = control.Errorf(control.ErrCancelled, "%v", cmp.Or(context.Cause(r.Context()), err))
		}
		status := dispatch.Status(fault.Code)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = dispatch.WriteJSON(w, struct {
			Status int `json:"status"`
			*control.Error
		}{status, fault})
	})
}

func send(w http.ResponseWriter, kind string, body []byte) error {
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body)
	return nil
}

func hello(w http.ResponseWriter, _ *http.Request) error {
	h := dispatch.Hello()
	w.Header().Set("Content-Type", "application/json")
	_ = dispatch.WriteJSON(w, control.Greeting{
		Family: h.ServerName, Protocol: h.ProtocolVersion, Floor: control.Floor,
		SupportedMethods: h.SupportedMethods, SupportedEvents: h.SupportedEvents,
	})
	return nil
}

func (f *Face) verb(w http.ResponseWriter, r *http.Request) error {
	if r.ContentLength > dispatch.MaxRequest {
		return control.Errorf(control.ErrBadParams, "the body is longer than %d bytes", dispatch.MaxRequest)
	}
	in := &body{Reader: http.MaxBytesReader(w, r.Body, dispatch.MaxRequest), shared: &f.bodies}
	defer in.free()
	params, err := in.readAll(w)
	if errors.Is(err, errBodies) {
		return err
	} else if err != nil {
		return control.Errorf(control.ErrBadParams, "cannot read the body: %v", err)
	}
	return f.do(r.Context(), w, r.PathValue("verb"), bytes.TrimSpace(dispatch.TrimBOM(params)), func(call *dispatch.Call) error {
		w.Header().Set("Content-Type", "application/json")
		out := writers.Get().(*bufio.Writer)
		defer writers.Put(out)
		defer out.Reset(nil)
		out.Reset(w)
		_ = call.WriteResult(out) // fails only if the client has gone
		_ = out.Flush()
		return nil
	})
}

var writers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}

func (f *Face) screen(w http.ResponseWriter, r *http.Request) error {
	return f.do(r.Context(), w, "screenshot", nil, func(call *dispatch.Call) error {
		result, err := call.Result()
		if err != nil {
			return err
		}
		return send(w, "image/png", result.(*control.ScreenshotResult).Data)
	})
}

// do runs input as the one HTTP driver, and anything else as a client of its own.
func (f *Face) do(ctx context.Context, w http.ResponseWriter, method string, params []byte, reply func(*dispatch.Call) error) error {
	v, err := dispatch.Lookup(method)
	if err != nil {
		return err
	}
	use := func(call *dispatch.Call) error {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(stall))
		return reply(call)
	}
	if v.HasPayload() {
		select {
		case f.pictures <- struct{}{}:
			defer func() { <-f.pictures }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if v.Effect == schema.Input {
		return f.seat.drive(ctx, func(c *dispatch.Caller) error { return c.Do(ctx, method, params, use) })
	}
	reader := dispatch.NewCaller(f.backend)
	defer reader.Close(control.ErrClosed)
	return reader.Do(ctx, method, params, use)
}
