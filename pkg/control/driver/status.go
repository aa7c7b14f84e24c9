package driver

import (
	"context"

	"github.com/spicectl/spicectl/pkg/control"
)

func (c *client) Status(context.Context) (control.StatusResult, error) {
	s := c.session.Status()
	r := control.StatusResult{SpiceConnected: s.Connected, AgentConnected: s.Agent}
	for _, f := range c.session.Screen().Surfaces() {
		r.Surfaces = append(r.Surfaces, control.Surface{
			ChannelID: f.ID.Channel, SurfaceID: f.ID.Surface, Width: uint32(f.Width), Height: uint32(f.Height),
		})
	}
	return r, nil
}

func (c *client) WatchAgentConnected(emit func(control.AgentConnectedEvent)) func() {
	return c.session.OnAgent(func(present bool) { emit(control.AgentConnectedEvent{Connected: present}) })
}
