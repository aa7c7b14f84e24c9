package driver

import (
	"errors"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/input"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

// codes gives each of the session's errors its code, so that verbs return them as they are.
var codes = []struct {
	cause error
	code  control.Code
}{
	{session.ErrEnded, control.ErrCancelled},
	{session.ErrNotConnected, control.ErrNotConnected},

	{input.ErrFull, control.ErrQueueFull},
	{input.ErrStopped, control.ErrCancelled},
	{input.ErrRelativePointer, control.ErrRelativePointer},
	{input.ErrNoPosition, control.ErrBadParams},

	{screen.ErrNoSurface, control.ErrNoSuchSurface},
	{screen.ErrTimeout, control.ErrTimeout},
}

func (*client) Code(err error) control.Code {
	for _, c := range codes {
		if errors.Is(err, c.cause) {
			return c.code
		}
	}
	return control.ErrInternalError
}
