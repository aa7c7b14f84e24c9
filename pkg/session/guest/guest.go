// Package guest is a small SPICE server that tests can script, as httptest is for HTTP. Its
// screen echoes what is typed. It shares our client's message layouts, framing and US keymap,
// and knows nothing of that client's behaviour.
//
// Methods that change the guest never wait for the client: their messages are queued, and go
// out as the client's acknowledgements allow. Methods that take a context wait.
package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// Options describes a guest. The zero value is one 1024×768 display on a free loopback port,
// with no ticket, no agent and an absolute pointer on offer.
type Options struct {
	Port     int
	UnixPath string // listen here instead
	Password string

	Width, Height int
	Displays      int           // 0 means one; negative means none
	Blank         bool          // display and cursor channels send nothing but what [Channel.Send] is given
	PaintDelay    time.Duration // from each new surface to its first draw
	Blink         time.Duration // show a block cursor that changes this often
	NoEcho        bool          // keys draw nothing

	Agent        bool  // start with the agent attached
	RelativeOnly bool  // have only a PS/2 mouse
	Locks        Locks // the lights that are on at first

	PingEvery   time.Duration // on the main channel
	AckWindow   uint32        // 20
	FullHeaders bool          // behave as an old server: no mini headers, and one key a message
	Unrecorded  bool          // keep no record of input, for a guest that runs for long

	// OnChannel is called for each channel once it is ready, and OnKey for each key that goes
	// down or up, with an E0 prefix in the high byte. They run on the channel's reader, so they
	// may script the guest but must not wait on that channel.
	OnChannel func(*Channel)
	OnKey     func(scancode uint16, down bool)
	// OnWrite is called just before each message is written, for timing it.
	OnWrite func()
}

// ErrClosed ends a wait on a guest or a channel that has closed.
var ErrClosed = errors.New("closed")

// Guest is a running server. Like a real one it has one client, and a new one evicts the old.
type Guest struct {
	options  Options
	listener net.Listener
	ctx      context.Context // ends with Close
	cancel   context.CancelFunc
	running  sync.WaitGroup
	displays []*Display

	mu       sync.Mutex    // guards all that follows, and every Display and Channel
	changed  chan struct{} // closed at the next change; nil while nobody waits
	password string
	session  uint32 // counts clients, and so names the current one
	channels map[ChannelID]*Channel
	console  console
	keyboard keyboard
	mouse    mouse
	agent    agent
}

// Start listens and returns at once.
func Start(o Options) (*Guest, error) {
	size := image.Pt(cmp.Or(o.Width, 1024), cmp.Or(o.Height, 768))
	if err := wire.CheckSize(size.X, size.Y); err != nil {
		return nil, err
	}
	network, address := "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(o.Port))
	if o.UnixPath != "" {
		network, address = "unix", o.UnixPath
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	g := &Guest{options: o, listener: listener, password: o.Password, channels: map[ChannelID]*Channel{}}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	g.keyboard.locks, g.mouse.offered, g.agent.attached = o.Locks, !o.RelativeOnly, o.Agent
	for id := range cmp.Or(o.Displays, 1) {
		g.displays = append(g.displays, newDisplay(g, uint8(id), size))
	}
	if len(g.displays) > 0 {
		g.console.reset(g.displays[0])
		g.every(o.Blink, g.console.blink)
	}
	g.every(o.PingEvery, func() { g.channels[Main].ping() })
	g.running.Go(g.accept)
	return g, nil
}

// TB is the part of testing.TB that [New] needs.
type TB interface {
	Helper()
	Fatal(...any)
	Cleanup(func())
}

// New starts a guest that lasts as long as the test.
func New(t TB, o Options) *Guest {
	t.Helper()
	g, err := Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.Close)
	return g
}

// Close ends the guest as the death of a VM does, and waits for its goroutines.
func (g *Guest) Close() {
	g.listener.Close()
	g.cancel()
	g.running.Wait()
}

// Addr returns host:port, or the socket's path.
func (g *Guest) Addr() string { return g.listener.Addr().String() }

// Port returns the TCP port, or 0 on a Unix socket.
func (g *Guest) Port() int {
	if addr, ok := g.listener.Addr().(*net.TCPAddr); ok {
		return addr.Port
	}
	return 0
}

// URL returns the guest's URI, without the password.
func (g *Guest) URL() string {
	if g.Port() == 0 {
		return "spice+unix://" + g.Addr()
	}
	return "spice://" + g.Addr()
}

// SetPassword changes the ticket that later links must bring. An empty one admits anybody.
func (g *Guest) SetPassword(password string) {
	defer g.change()()
	g.password = password
}

// Clients returns how many clients have been admitted so far.
func (g *Guest) Clients() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return int(g.session)
}

// WaitClient waits until a client has its main and inputs channels and every display.
func (g *Guest) WaitClient(ctx context.Context) error {
	return g.wait(ctx, "a client to open its channels", func() bool {
		for _, d := range g.displays {
			if d.channel() == nil {
				return false
			}
		}
		return g.channels[Inputs] != nil
	})
}

// WaitNoClient waits until no client is connected.
func (g *Guest) WaitNoClient(ctx context.Context) error {
	return g.wait(ctx, "the client to leave", func() bool { return len(g.channels) == 0 })
}

// Disconnect closes the client's channels with no message, which is also how an eviction
// looks. The guest goes on listening.
func (g *Guest) Disconnect() {
	defer g.change()()
	g.channels[Main].close()
}

// change takes the lock, and returns the function that wakes waiters and releases it.
func (g *Guest) change() (done func()) {
	g.mu.Lock()
	return g.publish
}

func (g *Guest) publish() {
	if g.changed != nil {
		close(g.changed)
		g.changed = nil
	}
	g.mu.Unlock()
}

// wait calls met under the lock, after every change, until it is true.
func (g *Guest) wait(ctx context.Context, what string, met func() bool) error {
	for {
		g.mu.Lock()
		if met() {
			g.mu.Unlock()
			return nil
		}
		if g.changed == nil {
			g.changed = make(chan struct{})
		}
		changed := g.changed
		g.mu.Unlock()
		select {
		case <-changed:
		case <-g.ctx.Done():
			return fmt.Errorf("waiting for %s: the guest is %w", what, ErrClosed)
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		}
	}
}

// every calls f under the lock once a period, unless the period is zero.
func (g *Guest) every(period time.Duration, f func()) {
	if period <= 0 {
		return
	}
	g.running.Go(func() {
		for tick := time.Tick(period); ; {
			select {
			case <-g.ctx.Done():
				return
			case <-tick:
				done := g.change()
				f()
				done()
			}
		}
	})
}
