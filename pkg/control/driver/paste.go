package driver

import (
	"context"
	"errors"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/internal/keymap"
	"github.com/spicectl/spicectl/pkg/session/input"
)

// PasteJob types text as the paste verb does.
func PasteJob(text string, charDelayMs *uint32) (input.Job, error) {
	return input.Text(keymap.US(), text, pace(charDelayMs))
}

func pace(charDelayMs *uint32) time.Duration {
	if charDelayMs == nil {
		return input.DefaultPace
	}
	return time.Duration(*charDelayMs) * time.Millisecond
}

type pasteFailure struct {
	sender *client
	id     control.RequestID
	err    error
}

func (c *client) Paste(ctx context.Context, p control.PasteParams) error {
	call := dispatch.CallOf(ctx)
	fail := func(err error) { c.pasteFailed.Emit(pasteFailure{c, call.ID, err}) }
	job, untypable := PasteJob(p.Text, p.CharDelayMs)
	if untypable != nil {
		call.AfterReply(func() { fail(untypable) })
		return nil
	}
	ticket, err := c.owner.Submit(job, nil)
	if err != nil {
		return err
	}
	call.OnGiveUp(func() { _, _ = outcome(ctx, ticket) }) // with ctx over, that stops it at once
	// The event follows the reply, and the events of earlier pastes.
	replied, earlier, ended := make(chan struct{}), c.lastPaste, make(chan struct{})
	c.lastPaste = ended
	call.AfterReply(func() { close(replied) })
	c.pastes.Go(func() {
		defer close(ended)
		sent, err := outcome(ctx, ticket)
		<-replied
		if earlier != nil {
			<-earlier
		}
		if err != nil {
			fail(err)
		} else {
			c.pasteCompleted.Emit(control.PasteCompletedEvent{RequestID: call.ID, CharsSent: uint32(sent.Chars)})
		}
	})
	return nil
}

func (c *client) WatchPasteCompleted(emit func(control.PasteCompletedEvent)) func() {
	return c.pasteCompleted.Listen(emit)
}

func (c *client) WatchPasteFailed(emit func(control.PasteFailedEvent)) func() {
	return c.pasteFailed.Listen(func(f pasteFailure) {
		reason := f.err.Error()
		// Every client hears of a failure, but the text is its sender's alone.
		if _, quotes := errors.AsType[*keymap.UntypableError](f.err); quotes && f.sender != c {
			reason = "the text has a character that a US keyboard cannot type"
		}
		emit(control.PasteFailedEvent{RequestID: f.id, Reason: reason})
	})
}
