package driver

import (
	"context"
	"fmt"
	"image"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/internal/keymap"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/input"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

var buttons = map[control.Button]input.Button{
	control.ButtonLeft: input.Left, control.ButtonMiddle: input.Middle, control.ButtonRight: input.Right,
	control.ButtonBack: input.Back, control.ButtonForward: input.Forward,
}

var buttonJobs = map[control.ButtonState]func(input.Button) input.Job{
	control.ButtonStateDown:  input.ButtonDown,
	control.ButtonStateUp:    input.ButtonUp,
	control.ButtonStatePress: func(b input.Button) input.Job { return input.Click(nil, b, 1, nil) },
}

func (c *client) MouseMove(ctx context.Context, p control.MouseMoveParams) (control.MouseMoveResult, error) {
	if position, distance := p.X != nil || p.Y != nil, p.DX != nil || p.DY != nil; position == distance {
		return control.MouseMoveResult{}, control.Errorf(control.ErrBadParams, "params: give either x and y, or dx and dy")
	}
	sent, err := c.sendAt(ctx, p.GetChannelID(), p.X, p.Y, func(at *input.Position) input.Job {
		if at == nil {
			return input.MoveBy(image.Pt(p.GetDX(), p.GetDY()))
		}
		return input.MoveTo(*at)
	})
	return control.MouseMoveResult{Frame: sent.Frame}, err
}

func (c *client) MouseButton(ctx context.Context, p control.MouseButtonParams) (control.MouseButtonResult, error) {
	sent, err := c.send(ctx, buttonJobs[p.State](buttons[p.Button]))
	return control.MouseButtonResult{Frame: sent.Frame}, err
}

func (c *client) Click(ctx context.Context, p control.ClickParams) (control.ClickResult, error) {
	held, err := modifiers(p.Modifiers)
	if err != nil {
		return control.ClickResult{}, err
	}
	sent, err := c.sendAt(ctx, p.GetChannelID(), p.X, p.Y, func(at *input.Position) input.Job {
		return input.Click(at, buttons[p.GetButton()], p.GetCount(), held)
	})
	return control.ClickResult{Frame: sent.Frame}, err
}

func (c *client) Scroll(ctx context.Context, p control.ScrollParams) (control.ScrollResult, error) {
	held, err := modifiers(p.Modifiers)
	if err != nil {
		return control.ScrollResult{}, err
	}
	sent, err := c.sendAt(ctx, p.GetChannelID(), p.X, p.Y, func(at *input.Position) input.Job {
		return input.Scroll(at, p.Clicks, held)
	})
	return control.ScrollResult{Frame: sent.Frame}, err
}

func (c *client) Drag(ctx context.Context, p control.DragParams) (control.DragResult, error) {
	held, err := modifiers(p.Modifiers)
	if err != nil {
		return control.DragResult{}, err
	}
	path := make([]image.Point, len(p.Path))
	for i, point := range p.Path {
		path[i] = image.Pt(point.X, point.Y)
	}
	sent, err := c.sendOn(ctx, p.GetChannelID(), "params.path", path, func(on input.Display) input.Job {
		return input.Drag(on, path, buttons[p.GetButton()], held)
	})
	return control.DragResult{Frame: sent.Frame}, err
}

func (c *client) WatchInputRTT(emit func(control.InputRTTEvent)) func() {
	return c.session.Input().OnRoundTrip(func(trip input.RoundTrip) {
		emit(control.InputRTTEvent{RTTMs: milliseconds(trip.Took), WallclockUs: wallclock(trip.At)})
	})
}

func modifiers(names []string) (keymap.Chord, error) {
	held, err := keymap.Modifiers(names)
	if err != nil {
		return nil, control.Errorf(control.ErrUnknownKey, "params.modifiers: %v", err)
	}
	return held, nil
}

// sendAt sends a job whose position is optional: build gets nil without one.
func (c *client) sendAt(ctx context.Context, channel uint8, x, y *int, build func(*input.Position) input.Job) (input.Sent, error) {
	switch {
	case x == nil && y == nil:
		return c.send(ctx, build(nil))
	case x == nil || y == nil:
		return input.Sent{}, control.Errorf(control.ErrBadParams, "params: x and y go together")
	}
	point := image.Pt(*x, *y)
	return c.sendOn(ctx, channel, "params.x and params.y", []image.Point{point}, func(on input.Display) input.Job {
		return build(&input.Position{Display: on, Point: point})
	})
}

// sendOn sends a job whose points, from the named field, must all be on a display. The job
// keeps its place in the queue while the display's size is waited for.
func (c *client) sendOn(ctx context.Context, channel uint8, field string, points []image.Point, build func(input.Display) input.Job) (input.Sent, error) {
	ticket, err := c.owner.Reserve()
	if err != nil {
		return input.Sent{}, err
	}
	size, err := c.displaySize(ctx, channel)
	for _, p := range points {
		if err == nil && !p.In(image.Rectangle{Max: size}) {
			err = control.Errorf(control.ErrBadParams, "%s: %d,%d is off the screen, which is %d×%d", field, p.X, p.Y, size.X, size.Y)
		}
	}
	switch {
	case err == nil:
		ticket.Fill(build(input.Display{ID: channel, Size: size}))
	case ctx.Err() == nil:
		ticket.Fill(input.Job{})
		return input.Sent{}, err
	}
	// A cancelled request gives up its place here.
	return c.awaitSent(ctx, ticket)
}

func (c *client) displaySize(ctx context.Context, channel uint8) (size image.Point, err error) {
	for _, s := range c.session.Screen().Surfaces() {
		if s.Primary && s.ID.Channel == channel {
			return image.Pt(s.Width, s.Height), nil
		}
	}
	dispatch.CallOf(ctx).Detach()
	if err := c.session.Ready(ctx); err != nil {
		return size, fmt.Errorf("%w: %w", session.ErrEnded, err)
	}
	err = c.session.Screen().View(ctx, screen.ID{Channel: channel}, func(v *screen.View) { size = image.Pt(v.Width, v.Height) })
	return size, err
}
