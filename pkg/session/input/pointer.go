package input

import (
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// Button is a button of the pointer.
type Button uint8

// The buttons.
const (
	Left    Button = wire.ButtonLeft
	Middle  Button = wire.ButtonMiddle
	Right   Button = wire.ButtonRight
	Back    Button = wire.ButtonSide
	Forward Button = wire.ButtonExtra
)

// buttonGap follows each press and release, so that a polled device shows every one.
const buttonGap = 15 * time.Millisecond
