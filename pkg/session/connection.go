package session

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/notify"
	"github.com/spicectl/spicectl/pkg/session/internal/display"
	"github.com/spicectl/spicectl/pkg/session/internal/link"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/screen"
	"github.com/spicectl/spicectl/pkg/session/target"
)

// doubt is how long a closed display channel may pass for the start of the server's exit.
const doubt = 250 * time.Millisecond

var (
	errNoDisplay = fmt.Errorf("%w: the VM has no display adapter", screen.ErrNoSurface)
	errNoInputs  = errors.New("the server offers no inputs channel, so this console has no keyboard or pointer")
)

// connection is the channels that one link of the main channel brought, until it is lost.
type connection struct {
	*Session
	target *target.Target
	// mendAfter is when a failed display starts to be worth a new connection. It is zero for never.
	mendAfter time.Time

	ctx      context.Context
	fail     context.CancelCauseFunc // ends the connection; the first reason stands
	workers  sync.WaitGroup
	displays *display.Set
	main     wire.Channel

	// The main channel's reader writes these, and others read them once it has told them to.
	id      uint32
	upAt    time.Time // zero until INIT
	listed  map[wire.ChannelID]bool
	asked   bool // for an absolute pointer, with no answer yet
	movedTo *wire.SwitchHost
	window  uint32 // the agent's tokens, as INIT gave them

	witness net.Conn // see keepWitness; read only once the workers have ended

	mu       sync.Mutex
	channels []Channel
	absolute bool
	probes   []chan time.Time // one for each ATTACH_CHANNELS that awaits its answer
}

// sideFailure is the failure of a channel other than main, while main still answered.
type sideFailure struct{ error }

func (e sideFailure) Unwrap() error { return e.error }

// serve runs the connection until it is lost or ctx ends, and returns why with nothing left running.
func (c *connection) serve(ctx context.Context) error {
	c.ctx, c.fail = context.WithCancelCause(ctx)
	options, _ := c.options.display()
	c.displays = display.New(c.screen, options)
	c.fail(c.runMain())
	c.displays.Close()
	c.workers.Wait()
	return context.Cause(c.ctx)
}

// link opens a channel, which is then closed with the connection.
func (c *connection) link(o link.Options) (ch *link.Channel, secure bool, err error) {
	if ch, secure, err = c.open(c.ctx, c.target, o); err != nil {
		return nil, false, err
	}
	c.workers.Add(1)
	context.AfterFunc(c.ctx, func() {
		defer c.workers.Done()
		ch.Close()
	})
	c.note(o.Channel, ChannelConnected, secure, nil)
	c.log.Debug("linked", "channel", o.Channel, "tls", secure)
	return ch, secure, nil
}

// adopt opens the listed channels that we have a use for and have not seen before.
func (c *connection) adopt(list []wire.ChannelID) {
	first := c.listed == nil
	if first {
		c.listed = map[wire.ChannelID]bool{}
	}
	var fresh []wire.ChannelID
	for _, id := range list {
		screens := (id.Type == wire.ChannelDisplay || id.Type == wire.ChannelCursor) && id.ID < MaxMonitors
		if !c.listed[id] && (screens || id == wire.ChannelID{Type: wire.ChannelInputs}) {
			fresh = append(fresh, id)
			c.note(id, ChannelConnecting, false, nil)
		}
		c.listed[id] = true
	}
	if !first {
		for _, id := range fresh {
			c.workers.Go(func() {
				if err := c.start(id); err != nil {
					c.lose(id, false, err)
				}
			})
		}
		return
	}
	if !slices.ContainsFunc(fresh, func(id wire.ChannelID) bool { return id.Type == wire.ChannelDisplay }) {
		c.log.Warn("the VM has no display adapter, so there is nothing to capture")
		c.screen.Fail(0, errNoDisplay)
	}
	if !c.listed[wire.ChannelID{Type: wire.ChannelInputs}] {
		c.input.Suspend(errNoInputs)
	}
	c.workers.Go(func() { c.startAll(fresh) })
}

// startAll opens the first display, and then the rest together. The server spends 14 ms on
// each link, one at a time, and the picture is what callers wait for.
func (c *connection) startAll(ids []wire.ChannelID) {
	start := func(id wire.ChannelID) {
		if err := c.start(id); err != nil && c.answers() {
			c.fail(sideFailure{err})
		}
	}
	if i := slices.Index(ids, wire.ChannelID{Type: wire.ChannelDisplay}); i >= 0 {
		start(ids[i])
		ids = slices.Delete(ids, i, i+1)
	}
	var links sync.WaitGroup
	for _, id := range ids {
		links.Go(func() { start(id) })
	}
	links.Wait()
	if c.options.Reconnect {
		c.keepWitness()
	}
	if c.ctx.Err() != nil {
		return
	}
	// Not before now, so that a console file is still there for another try if a channel is refused.
	c.source.Accepted()
	if !notify.Closed(c.ready) {
		close(c.ready)
	}
}

// start links a channel and sets its reader going.
func (c *connection) start(id wire.ChannelID) error {
	o := link.Options{Channel: id, Session: c.id}
	unexpect := func() {}
	if id.Type == wire.ChannelDisplay {
		unexpect = c.displays.Expect(id.ID)
		options, _ := c.options.display()
		o.Caps, o.Greeting = display.Caps(options), options.Greeting
	}
	began := time.Now()
	ch, secure, err := c.link(o)
	if err != nil {
		unexpect()
		return err
	}
	if id.Type == wire.ChannelDisplay {
		// A link takes two round trips at the least.
		c.screen.SetLink(id.ID, screen.Link{Busy: ch.Busy, Delay: time.Since(began) / 2})
	}
	c.workers.Go(func() {
		var err error
		switch id.Type {
		case wire.ChannelDisplay:
			err = c.displays.Run(id.ID, ch)
		case wire.ChannelCursor:
			err = c.displays.RunCursor(id.ID, ch)
		default:
			err = c.runInputs(ch)
		}
		ch.Close()
		c.lose(id, secure, fmt.Errorf("%v: %w", id, err))
	})
	return nil
}

// lose deals with the failure of a channel other than main.
func (c *connection) lose(id wire.ChannelID, secure bool, err error) {
	if c.ctx.Err() != nil {
		return
	}
	if errors.Is(err, link.ErrHangUp) {
		// A dying server closes its channels in any order, and that is for main to report.
		// A frozen picture is not served for long while main is being asked.
		ctx, cancel := context.WithTimeout(c.ctx, doubt)
		defer cancel()
		if _, slow := c.roundTrip(ctx); slow != nil {
			if id.Type == wire.ChannelDisplay && errors.Is(slow, context.DeadlineExceeded) {
				c.screen.Fail(id.ID, err)
			}
			if !c.answers() {
				return
			}
		}
		if id.Type == wire.ChannelDisplay {
			err = fmt.Errorf("%w, but kept the other channels, as it does for a VM with gl=on: set gl=off", err)
		}
	}
	mend := !c.mendAfter.IsZero() && time.Now().After(c.mendAfter)
	if mend || id.Type == wire.ChannelInputs {
		c.fail(sideFailure{err})
		return
	}
	if id.Type == wire.ChannelDisplay {
		c.screen.Fail(id.ID, err)
	} else {
		c.screen.SetPointer(id.ID, func(p *screen.Pointer) { *p = screen.Pointer{} })
	}
	c.note(id, ChannelFailed, secure, err)
	c.log.Error(err.Error())
}
