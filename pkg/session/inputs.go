package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"time"

	"github.com/spicectl/spicectl/pkg/session/input"
	"github.com/spicectl/spicectl/pkg/session/internal/link"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// runInputs hands the inputs channel to the Queue until it fails.
func (c *connection) runInputs(ch *link.Channel) error {
	// The Queue holds its jobs until the server's INIT, which must therefore come.
	defer time.AfterFunc(c.options.Timeout, func() {
		if _, greeted := c.input.Locks(); !greeted {
			c.fail(sideFailure{fmt.Errorf("inputs channel: %w for %v after the link", link.ErrSilent, c.options.Timeout)})
		}
	}).Stop()
	err := c.input.Run(inputsChannel{ch, c})
	if cut, ok := errors.AsType[inputCut](err); ok {
		return cut.cause
	}
	return err
}

// inputsChannel words a broken socket as the lost connection that it is about to become,
// since the Queue hands its errors straight to whoever was typing.
type inputsChannel struct {
	*link.Channel
	c *connection
}

type inputCut struct{ cause, offline error }

func (e inputCut) Error() string { return e.offline.Error() }
func (e inputCut) Unwrap() error { return e.offline }

func (ch inputsChannel) Read() (wire.Message, error) {
	m, err := ch.Channel.Read()
	return m, ch.explain(err)
}

func (ch inputsChannel) Send(kind uint16, body []byte) error {
	return ch.explain(ch.Channel.Send(kind, body))
}

var _ input.Locator = inputsChannel{}

// Locate serves the agent, which takes a position on one monitor. A tablet spans them all.
func (ch inputsChannel) Locate(display uint8, p image.Point) (monitor uint8, at image.Point) {
	if display != 0 || !ch.c.agent.Present() {
		return display, p
	}
	return ch.c.displays.Locate(p)
}

func (ch inputsChannel) explain(err error) error {
	if err == nil {
		return nil
	}
	return inputCut{err, ch.c.offline(cmp.Or(context.Cause(ch.c.ctx), fmt.Errorf("inputs channel: %w", err)))}
}
