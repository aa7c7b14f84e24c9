// Package driver is the control API on top of a session, with a file for each family of
// verbs. It knows both, but no transport.
package driver

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/internal/notify"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/input"
)

// Options tune a Driver. The zero value is ready for use.
type Options struct {
	Layout string // the guest's keyboard layout, by its XKB name; us if empty
}

// Check reports an option that no verb could use.
func (o Options) Check() error {
	_, err := o.layout(nil)
	return err
}

// Driver is a [dispatch.Backend], and holds what all clients of a session share.
type Driver struct {
	session *session.Session
	options Options
	started time.Time
	waits   waits

	pasteCompleted notify.Topic[control.PasteCompletedEvent]
	pasteFailed    notify.Topic[pasteFailure]
}

// New returns the driver of a session, which the caller still owns.
func New(s *session.Session, o Options) *Driver {
	return &Driver{session: s, options: o, started: time.Now()}
}

// client has the verbs, since input belongs to whoever sent it.
type client struct {
	*Driver
	owner *input.Owner
	// answered stands in for the waits' own once this client has sent input, so that no
	// onlooker moves where its waits count from.
	answered atomic.Uint64

	pastes    sync.WaitGroup
	lastPaste chan struct{} // closed once the latest paste has had its event
}

// Open implements [dispatch.Backend].
func (d *Driver) Open() dispatch.Handler {
	c := &client{Driver: d, owner: d.session.Input().NewOwner()}
	c.answered.Store(d.waits.answered.Load())
	return c
}

// leaveLimit bounds how long the next client waits for this one's input to drain. Whatever
// is left still goes out ahead of that client's.
const leaveLimit = 5 * time.Second

func (c *client) Leave() {
	ctx, cancel := context.WithTimeout(context.Background(), leaveLimit)
	defer cancel()
	_ = c.owner.Leave(ctx)
	c.pastes.Wait()
}

func await(ctx context.Context, c <-chan struct{}) error {
	select {
	case <-c:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// background runs f on a goroutine of its own. stop ends its context, and waits for it.
func background(f func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { f(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}
