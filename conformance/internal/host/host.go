// Package host launches a server under test, with a built-in guest for it to connect to.
// It knows nothing of the control protocol.
package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

// Env is what a server is told.
type Env struct {
	Socket string // the path to listen on
	Host   string // of the SPICE server, which takes any ticket
	Port   int
	VV     string    // a console file that names the same server
	Log    io.Writer // for its output, the end of which is shown when a case fails
}

// Server runs until it ends by itself or ctx does.
type Server func(ctx context.Context, env Env) error

// Host is one launch of a server.
type Host struct {
	Socket  string
	Startup time.Duration // how long the server may take to listen, and to connect

	// These may be changed until Guest is first called.
	Options guest.Options
	Lag     time.Duration // the round trip to the guest

	server  Server
	dir     string
	ctx     context.Context
	signal  context.CancelFunc
	guest   *guest.Guest
	relay   *lab.Relay
	exited  chan struct{}
	err     error
	output  tail
	closers []func()
}

// New prepares a launch. The server is stopped when ctx ends.
func New(ctx context.Context, server Server, startup time.Duration) (*Host, error) {
	dir, err := lab.MakeShortDir()
	if err != nil {
		return nil, err
	}
	h := &Host{Socket: filepath.Join(dir, "control.sock"), Startup: startup, server: server, dir: dir}
	// A wide window saves a flood of draws from waiting on hundreds of acknowledgements.
	h.Options = guest.Options{Width: 320, Height: 240, NoEcho: true, AckWindow: 250}
	h.ctx, h.signal = context.WithCancel(ctx)
	return h, nil
}

// Guest starts the guest if need be, and returns it with the link that leads to it.
func (h *Host) Guest() (_ *guest.Guest, _ *lab.Relay, err error) {
	if h.guest == nil {
		if h.guest, err = guest.Start(h.Options); err != nil {
			return nil, nil, err
		}
		h.OnClose(h.guest.Close)
	}
	if h.relay == nil {
		if h.relay, err = lab.StartRelay(h.guest.Addr(), lab.Delay(h.Lag)); err != nil {
			return nil, nil, err
		}
		h.OnClose(h.relay.Stop)
	}
	return h.guest, h.relay, nil
}

// Start starts the server and returns at once.
func (h *Host) Start() error {
	_, relay, err := h.Guest()
	if err != nil {
		return err
	}
	env := Env{Socket: h.Socket, Host: "127.0.0.1", Port: relay.Port, VV: filepath.Join(h.dir, "console.vv"), Log: &h.output}
	console := fmt.Appendf(nil, "[virt-viewer]\ntype=spice\nhost=%s\nport=%d\n", env.Host, env.Port)
	if err := os.WriteFile(env.VV, console, 0o600); err != nil {
		return err
	}
	h.exited = make(chan struct{})
	go func() {
		defer close(h.exited)
		h.err = h.server(h.ctx, env)
	}()
	return nil
}

// Started reports whether Start has been called.
func (h *Host) Started() bool { return h.exited != nil }

// Listening waits until the socket takes a connection.
func (h *Host) Listening() error {
	for deadline := time.Now().Add(h.Startup); time.Now().Before(deadline); {
		if conn, err := net.Dial("unix", h.Socket); err == nil {
			return conn.Close()
		}
		select {
		case <-h.exited:
			return errors.New("nothing listens on the socket")
		case <-time.After(2 * time.Millisecond):
		}
	}
	return fmt.Errorf("nothing listens on %s after %v", h.Socket, h.Startup)
}

// Signal asks the server to stop.
func (h *Host) Signal() { h.signal() }

// Exited is closed when the server has ended, and then Err says how.
func (h *Host) Exited() <-chan struct{} { return h.exited }

// Err is nil if the server exited with status 0.
func (h *Host) Err() error { return h.err }

// Ended says how the server has ended, or is empty if it runs. It allows a moment, since a
// dying process closes its sockets first.
func (h *Host) Ended() string {
	select {
	case <-h.exited:
		if h.err != nil {
			return "the server ended: " + h.err.Error()
		}
		return "the server exited with status 0"
	case <-time.After(30 * time.Millisecond):
		return ""
	}
}

// Output returns the end of what the server has logged.
func (h *Host) Output() string { return h.output.String() }

// OnClose adds to what Close does.
func (h *Host) OnClose(f func()) { h.closers = append(h.closers, f) }

// Close ends the server and the guest. It abandons a Server function that ignores its context.
func (h *Host) Close() {
	h.signal()
	if h.Started() {
		select {
		case <-h.exited:
		case <-time.After(2 * killAfter):
		}
	}
	for _, f := range h.closers {
		f()
	}
	_ = os.RemoveAll(h.dir) // a leftover in the temporary folder fails no case
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 16 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-keep):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
