package server

import (
	"context"
	"slices"
	"strings"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
)

var _ control.Connection = (*conn)(nil)

func major(version string) string {
	text, _, _ := strings.Cut(version, ".")
	return strings.TrimLeft(text, "0")
}

func (c *conn) Hello(_ context.Context, p control.HelloParams) (control.HelloResult, error) {
	if major(p.ProtocolVersion) != major(control.Version) {
		err := control.Errorf(control.ErrProtocolVersionMismatch,
			"the server speaks %s and the client asked for %.32s", control.Version, p.ProtocolVersion)
		c.end(err)
		return control.HelloResult{}, err
	}
	c.greeted.Store(true)
	c.log.Debug("a control client said hello", "name", p.ClientName[:min(len(p.ClientName), 64)])
	return dispatch.Hello(), nil
}

func (c *conn) Subscribe(ctx context.Context, p control.SubscribeParams) (control.SubscribeResult, error) {
	var r control.SubscribeResult
	known := dispatch.Hello().SupportedEvents
	for _, name := range p.Events {
		if slices.Contains(known, name) && !slices.Contains(r.Subscribed, name) {
			r.Subscribed = append(r.Subscribed, name)
		}
	}
	// Some events fire on subscribing, and they must follow the reply.
	dispatch.CallOf(ctx).AfterReply(func() {
		for _, name := range r.Subscribed {
			if c.subscriptions[name] == nil {
				c.subscriptions[name], _ = dispatch.Watch(c.Handler, name, c.out.emit)
			}
		}
	})
	return r, nil
}

func (c *conn) Unsubscribe(_ context.Context, p control.UnsubscribeParams) (control.UnsubscribeResult, error) {
	var r control.UnsubscribeResult
	for _, name := range p.Events {
		if stop := c.subscriptions[name]; stop != nil {
			stop()
			delete(c.subscriptions, name)
			r.Unsubscribed = append(r.Unsubscribed, name)
		}
	}
	return r, nil
}
