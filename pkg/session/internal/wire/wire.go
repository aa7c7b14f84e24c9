// Package wire holds SPICE's message numbers and layouts, a file for each channel.
// It knows bytes only: no sockets and no state.
package wire

import (
	"errors"
	"fmt"
	"time"
)

// Message is one message of a channel.
type Message struct {
	Type uint16
	Body []byte    // valid until the next Read
	At   time.Time // when it arrived
	// Serial counts a channel's messages from 1, as WAIT_FOR_CHANNELS does. One that was
	// packed into another has the serial before its carrier's, which is not finished yet.
	Serial uint64
}

// Channel is a linked channel, as the code for one kind of channel sees it.
type Channel interface {
	// Read returns the next message that is particular to the channel. Pings,
	// acknowledgements and notices are dealt with below it.
	Read() (Message, error)
	// Send writes one message. It may be called from any goroutine.
	Send(kind uint16, body []byte) error
	// PeerHas reports whether the other side announced a channel capability.
	PeerHas(capability uint) bool
}

// The two ways in which a peer's bytes can be unusable.
var (
	ErrMalformed   = errors.New("malformed")
	ErrUnsupported = errors.New("unsupported")
)

// Malformed reports bytes that break the protocol.
func Malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

// Unsupported reports legal bytes that we cannot act on, or that pass one of our limits.
func Unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, args...))
}

// The largest picture that any surface or decoder accepts.
const (
	MaxSide   = 16384
	MaxPixels = 64 << 20
)

// CheckSize refuses a picture size that is empty or past the limit.
func CheckSize(width, height int) error {
	switch {
	case width <= 0 || height <= 0:
		return Malformed("a picture of %d×%d pixels", width, height)
	case width > MaxSide || height > MaxSide || width*height > MaxPixels:
		return Unsupported("a picture of %d×%d pixels; the limit is %d a side and %d in all",
			width, height, MaxSide, MaxPixels)
	}
	return nil
}
