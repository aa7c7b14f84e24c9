package driver

import (
	"context"
	"image"

	"github.com/spicectl/spicectl/pkg/control"
)

// ClipboardSet does not detach: a Ctrl+V that is pipelined behind it must stay behind it.
func (c *client) ClipboardSet(ctx context.Context, p control.ClipboardSetParams) error {
	if err := c.session.SetClipboard(ctx, p.Text); err != nil {
		return control.Errorf(control.ErrBadParams, "text: %v", err)
	}
	return nil
}

func (c *client) ClipboardGet(context.Context) (r control.ClipboardGetResult, _ error) {
	if text, ok := c.session.Clipboard(); ok {
		r.Text = &text
	}
	return r, nil
}

func (c *client) Resize(_ context.Context, p control.ResizeParams) (control.ResizeResult, error) {
	size, err := c.session.Resize(image.Pt(p.Width, p.Height))
	return control.ResizeResult{Width: size.X, Height: size.Y}, err
}

func (c *client) WatchAgentConnected(emit func(control.AgentConnectedEvent)) func() {
	return c.session.OnAgent(func(present bool) { emit(control.AgentConnectedEvent{Connected: present}) })
}

func (c *client) WatchClipboardChanged(emit func(control.ClipboardChangedEvent)) func() {
	return c.session.OnCopy(func(bytes int) { emit(control.ClipboardChangedEvent{Bytes: uint64(bytes)}) })
}
