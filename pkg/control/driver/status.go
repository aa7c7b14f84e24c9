package driver

import (
	"context"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/session"
)

// statusRoom is all that a usual status points to, as one allocation instead of five.
type statusRoom struct {
	frame    uint64
	mouse    control.MouseMode
	locks    control.Locks
	surfaces [1]control.Surface
	channels [4]control.Channel
}

func (c *client) Status(context.Context) (control.StatusResult, error) {
	s := c.session.Status()
	room := &statusRoom{frame: c.session.Screen().Frame(), mouse: control.MouseModeRelative}
	r := control.StatusResult{SpiceConnected: s.Connected, AgentConnected: s.Agent, Reason: textOf(s.Reason), Frame: &room.frame}
	if !s.Connected {
		return r, nil
	}
	r.Surfaces, r.Channels, r.MouseMode = room.surfaces[:0], room.channels[:0], &room.mouse
	for _, f := range c.session.Screen().Surfaces() {
		r.Surfaces = append(r.Surfaces, control.Surface{
			ChannelID: f.ID.Channel, SurfaceID: f.ID.Surface, Width: uint32(f.Width), Height: uint32(f.Height),
		})
	}
	if s.AbsoluteMouse {
		room.mouse = control.MouseModeAbsolute
	}
	if locks, known := c.session.Input().Locks(); known {
		r.Locks, room.locks = &room.locks, control.Locks{Caps: locks.Caps, Num: locks.Num, Scroll: locks.Scroll}
	}
	for _, ch := range s.Channels {
		r.Channels = append(r.Channels, control.Channel{
			Type: ch.Type, ID: ch.ID, State: control.ChannelState(ch.State), TLS: ch.TLS, Error: textOf(ch.Err),
		})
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
