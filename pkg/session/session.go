// Package session is a live SPICE session in its own words: a screen, a keyboard and pointer,
// and the guest agent. It knows no JSON and no control protocol.
//
// Listeners (the OnX methods) run on a channel's reader. They must be quick, must never block,
// and must not call their own stop function or Close.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/notify"
	"github.com/spicectl/spicectl/pkg/session/input"
	"github.com/spicectl/spicectl/pkg/session/internal/agent"
	"github.com/spicectl/spicectl/pkg/session/internal/display"
	"github.com/spicectl/spicectl/pkg/session/internal/link"
	"github.com/spicectl/spicectl/pkg/session/screen"
	"github.com/spicectl/spicectl/pkg/session/target"
)

// MaxMonitors is the most monitors that a session asks for, and the most displays that it opens.
const MaxMonitors = 16

// The errors that the Session, its Screen and its Queue give when there is no connection.
// Each comes wrapped, with the reason.
var (
	ErrNotConnected = errors.New("not connected") // between connections
	ErrEnded        = errors.New("the session has ended")
)

// Why a session ended. Each comes wrapped, with the details.
var (
	ErrTicket   = link.ErrTicket
	ErrMigrated = errors.New("the VM migrated to another host")
	ErrTaken    = errors.New("the server is running but dropped this session: another viewer took the console, so it is left to them")
	errClosed   = errors.New("it was closed")
)

// Options tune a Session. The zero value gives exact pixels and a single connection.
type Options struct {
	// Lossy lets the server send JPEG and video, as it would to an ordinary viewer.
	Lossy bool
	// Compression is the image compression to ask for: "off", "auto-glz", "auto-lz", "quic",
	// "glz", "lz" or "lz4". Empty leaves the choice to Lossy.
	Compression string
	// Monitors is how many monitors the guest agent is asked for. 0 means 1.
	Monitors int
	// Reconnect connects again after a connection is lost, and follows a live migration.
	// The first connection must still succeed.
	Reconnect bool
	// AllowPlaintext permits a channel without TLS, ticket included, where the target has a
	// TLS port but the server refuses to use it for that channel.
	AllowPlaintext bool
	// Timeout is how long the server may take over a handshake, the rest of a message or a
	// round trip. 0 means 15 seconds. Over TCP, three times as much silence brings a probe.
	Timeout time.Duration
	// Logger is nil for no logs.
	Logger *slog.Logger
}

// Check returns the error with which a Session would refuse these options.
func (o Options) Check() error {
	_, err := o.display()
	switch {
	case o.Monitors < 0 || o.Monitors > MaxMonitors:
		return fmt.Errorf("%d monitors: give 1 to %d", o.Monitors, MaxMonitors)
	case o.Timeout < 0:
		return fmt.Errorf("a timeout of %v: it cannot be negative", o.Timeout)
	}
	return err
}

func (o Options) display() (display.Options, error) {
	compression, err := display.ParseCompression(o.Compression)
	return display.Options{Lossy: o.Lossy, Compression: compression}, err
}

// Session is one console. It outlives reconnects, and so do its Screen and its Queue.
type Session struct {
	source  target.Source
	options Options
	log     *slog.Logger
	screen  *screen.Screen
	input   *input.Queue
	agent   *agent.Agent
	states  notify.Topic[State]

	cancel context.CancelCauseFunc
	ready  chan struct{} // closed once the first connection has all its channels
	done   chan struct{}
	ending error // wraps ErrEnded; set before done is closed
	err    error // set before done is closed

	mu   sync.Mutex
	conn *connection // nil unless its main channel is up
	down error       // why not; nil while the first connection is on its way
}

// Start begins to connect, and returns at once. Input may be submitted straight away, and is
// sent once the keyboard is there.
func Start(source target.Source, o Options) *Session {
	o.Timeout = cmp.Or(o.Timeout, 15*time.Second)
	ctx, cancel := context.WithCancelCause(context.Background())
	s := &Session{
		source: source, options: o, log: cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
		screen: screen.New(), cancel: cancel, ready: make(chan struct{}), done: make(chan struct{}),
	}
	s.input = input.New(s.screen.BeforeInput)
	s.agent = agent.New(o.Monitors, s.log)
	go func() { s.end(s.live(ctx)) }()
	return s
}

// Screen returns the session's displays.
func (s *Session) Screen() *screen.Screen { return s.screen }

// Input returns the queue for the session's keyboard and pointer.
func (s *Session) Input() *input.Queue { return s.input }

// Ready waits until the first connection has linked all its channels, or has failed.
func (s *Session) Ready(ctx context.Context) error {
	select {
	case <-s.ready:
	case <-s.done:
	case <-ctx.Done():
	}
	switch {
	case notify.Closed(s.ready):
		return nil
	case notify.Closed(s.done):
		return cmp.Or(s.err, s.ending)
	}
	return context.Cause(ctx)
}

// Done is closed once the session has ended, after its last [State] and with nothing left running.
func (s *Session) Done() <-chan struct{} { return s.done }

// Err returns the failure that ended the session. It is nil while the session lasts, and after
// an orderly end: Close, the server closing a working connection, a migration or another viewer.
func (s *Session) Err() error {
	if !notify.Closed(s.done) {
		return nil
	}
	return s.err
}

// Close releases any keys and buttons that are held, disconnects, and waits for Done.
func (s *Session) Close() {
	s.input.Close(fmt.Errorf("%w: %w", ErrEnded, errClosed))
	s.cancel(errClosed)
	<-s.done
}

// RoundTrip times one exchange with the server, which the guest does not see. It waits for
// the first connection, but not for a later one.
func (s *Session) RoundTrip(ctx context.Context) (time.Duration, error) {
	if err := s.Ready(ctx); err != nil {
		return 0, err
	}
	s.mu.Lock()
	conn, down := s.conn, s.down
	s.mu.Unlock()
	if conn == nil {
		return 0, down
	}
	return conn.roundTrip(ctx)
}
