package driver

import (
	"cmp"
	"context"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/internal/keymap"
	"github.com/spicectl/spicectl/pkg/internal/notify"
	"github.com/spicectl/spicectl/pkg/session/input"
)

var keyJobs = map[control.KeyState]func(keymap.Code) input.Job{
	control.KeyStateDown: input.KeyDown, control.KeyStateUp: input.KeyUp, control.KeyStatePress: input.KeyPress,
}

func (c *client) SendKey(ctx context.Context, p control.SendKeyParams) error {
	key, err := keymap.FromScancode(p.Scancode)
	if err != nil {
		return control.Errorf(control.ErrBadParams, "params.scancode: %v", err)
	}
	if p.Scancode&keymap.BreakBit != 0 { // Ryll passes the byte on, and to a guest it is a release
		p.State = control.KeyStateUp
	}
	if _, err = c.owner.Enqueue(keyJobs[p.State](key), nil); err == nil {
		dispatch.CallOf(ctx).Postpone(c.session.Input().Flush)
	}
	return err
}

func (c *client) Press(ctx context.Context, p control.PressParams) (control.PressResult, error) {
	chords, err := c.options.chords(p.Keys, p.Layout)
	if err != nil {
		return control.PressResult{}, err
	}
	sent, err := c.send(ctx, input.Chords(chords, fromMs(p.GetHoldMs())))
	return control.PressResult{Frame: sent.Frame}, err
}

func (c *client) TypeText(ctx context.Context, p control.TypeTextParams) (control.TypeTextResult, error) {
	layout, err := c.options.layout(p.Layout)
	if err != nil {
		return control.TypeTextResult{}, err
	}
	job, err := input.Text(layout, p.Text, pace(p.CharDelayMs))
	if err != nil {
		return control.TypeTextResult{}, control.Errorf(control.ErrUnsupportedText, "%v", err)
	}
	sent, err := c.send(ctx, job)
	return control.TypeTextResult{Frame: sent.Frame, CharsSent: uint32(sent.Chars)}, err
}

func (c *client) ReleaseAll(ctx context.Context) (control.ReleaseAllResult, error) {
	ticket, err := c.owner.ReleaseAll()
	if err != nil {
		return control.ReleaseAllResult{}, err
	}
	sent, err := c.awaitSent(ctx, ticket)
	return control.ReleaseAllResult{Frame: sent.Frame}, err
}

// layout returns the layout that a request asks for, or else the default one.
func (o Options) layout(asked *control.Layout) (*keymap.Layout, error) {
	if asked != nil {
		return input.LayoutNamed(string(*asked))
	}
	return input.LayoutNamed(cmp.Or(o.Layout, "us"))
}

// chords reads keys as the press verb does. asked may be nil.
func (o Options) chords(keys string, asked *control.Layout) ([]keymap.Chord, error) {
	layout, err := o.layout(asked)
	if err != nil {
		return nil, err
	}
	chords, err := layout.Parse(keys)
	if err != nil {
		return nil, control.Errorf(control.ErrUnknownKey, "%v", err)
	}
	return chords, nil
}

// CheckKeys returns the error with which press would refuse keys, for a command that should
// fail before it connects.
func (o Options) CheckKeys(keys string) error {
	_, err := o.chords(keys, nil)
	return err
}

// send queues a job and waits until it is sent.
func (c *client) send(ctx context.Context, job input.Job) (input.Sent, error) {
	ticket, err := c.owner.Submit(job, nil)
	if err != nil {
		return input.Sent{}, err
	}
	return c.awaitSent(ctx, ticket)
}

func (c *client) awaitSent(ctx context.Context, ticket *input.Ticket) (input.Sent, error) {
	if !notify.Closed(ticket.Done()) { // a lone key has gone already, and needs no change of goroutine
		dispatch.CallOf(ctx).Detach()
	}
	sent, err := outcome(ctx, ticket)
	if sent.At.IsZero() { // there was nothing to send
		sent.Frame = c.session.Screen().Frame()
	}
	return sent, err
}

// outcome waits for a job, and stops it if its request is given up.
func outcome(ctx context.Context, ticket *input.Ticket) (input.Sent, error) {
	if await(ctx, ticket.Done()) != nil && dispatch.CallOf(ctx).Abandoned() {
		return ticket.Stop()
	}
	return ticket.Wait(ctx)
}
