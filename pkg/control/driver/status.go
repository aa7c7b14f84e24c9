package driver

import (
	"context"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/session"
)

func (c *client) Status(context.Context) (control.StatusResult, error) {
	s := c.session.Status()
	r := control.StatusResult{
		SpiceConnected: s.Connected, AgentConnected: s.Agent, Reason: textOf(s.Reason),
		Frame: new(c.session.Screen().Frame()),
	}
	if !s.Connected {
		return r, nil
	}
	for _, f := range c.session.Screen().Surfaces() {
		r.Surfaces = append(r.Surfaces, control.Surface{
			ChannelID: f.ID.Channel, SurfaceID: f.ID.Surface, Width: uint32(f.Width), Height: uint32(f.Height),
		})
	}
	r.MouseMode = new(control.MouseModeRelative)
	if s.AbsoluteMouse {
		*r.MouseMode = control.MouseModeAbsolute
	}
	if locks, known := c.session.Input().Locks(); known {
		r.Locks = &control.Locks{Caps: locks.Caps, Num: locks.Num, Scroll: locks.Scroll}
	}
	r.Channels = make([]control.Channel, len(s.Channels))
	for i, ch := range s.Channels {
		r.Channels[i] = control.Channel{Type: ch.Type, ID: ch.ID, State: control.ChannelState(ch.State), TLS: ch.TLS, Error: textOf(ch.Err)}
	}
	return r, nil
}

func (c *client) WatchSessionState(emit func(control.SessionStateEvent)) func() {
	return c.session.OnState(func(s session.State) {
		e := control.SessionStateEvent{Connected: s.Connected, Reconnecting: s.Reconnecting, WallclockUs: wallclock(s.At)}
		if s.Reason != nil {
			e.Reason = s.Reason.Error()
		}
		emit(e)
	})
}

func textOf(err error) *string {
	if err == nil {
		return nil
	}
	return new(err.Error())
}
