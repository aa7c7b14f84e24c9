package driver

import (
	"context"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/internal/keymap"
	"github.com/spicectl/spicectl/pkg/session/input"
)

var keyJobs = map[control.KeyState]func(keymap.Code) input.Job{
	control.KeyStateDown: input.KeyDown, control.KeyStateUp: input.KeyUp, control.KeyStatePress: input.KeyPress,
}

func (c *client) SendKey(_ context.Context, p control.SendKeyParams) error {
	key, err := keymap.FromScancode(p.Scancode)
	if err != nil {
		return control.Errorf(control.ErrBadParams, "params.scancode: %v", err)
	}
	_, err = c.owner.Submit(keyJobs[p.State](key), nil)
	return err
}
