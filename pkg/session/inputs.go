package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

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

func (ch inputsChannel) explain(err error) error {
	if err == nil {
		return nil
	}
	return inputCut{err, ch.c.offline(cmp.Or(context.Cause(ch.c.ctx), fmt.Errorf("inputs channel: %w", err)))}
}
