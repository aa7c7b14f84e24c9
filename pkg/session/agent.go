package session

import (
	"context"
	"errors"
	"fmt"
	"image"
	"time"
	"unicode/utf8"

	"github.com/spicectl/spicectl/pkg/session/internal/agent"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// MaxClipboard is the most bytes of text that the clipboard holds.
const MaxClipboard = agent.MaxClipboard

// offerWait bounds the wait for an agent to take the clipboard. A healthy one needs a round trip.
const offerWait = time.Second

// OnAgent has f called when a guest agent appears or goes, as it does with a lost connection.
func (s *Session) OnAgent(f func(present bool)) (stop func()) { return s.agent.Presence.Listen(f) }

// OnCopy has f called with the length of each text that is copied in the guest, once
// [Session.Clipboard] has it.
func (s *Session) OnCopy(f func(bytes int)) (stop func()) { return s.agent.Copied.Listen(f) }

// Clipboard returns the text that was last set here or copied in the guest, if there is one.
func (s *Session) Clipboard() (text string, ok bool) { return s.agent.Clipboard() }

// SetClipboard makes text what the guest will paste. It is held until there is an agent, and
// offered again to each later one until the guest copies something. If there is an agent now,
// SetClipboard waits briefly for it to take the offer, so that a Ctrl+V cannot overtake that.
func (s *Session) SetClipboard(ctx context.Context, text string) error {
	switch {
	case len(text) > MaxClipboard:
		return fmt.Errorf("%d bytes of UTF-8; the clipboard holds at most %d", len(text), MaxClipboard)
	case !utf8.ValidString(text):
		return errors.New("the clipboard takes only UTF-8")
	}
	if offered := s.agent.SetClipboard(text); offered != nil {
		select {
		case <-offered:
		case <-time.After(offerWait):
		case <-ctx.Done():
		}
	}
	return nil
}

// Resize asks the guest for a size of each monitor, and returns that size: the sides are rounded
// down to multiples of 8, as display drivers need. It is held until there is an agent, and asked
// of each later one. Whether the screen follows is up to the guest.
func (s *Session) Resize(size image.Point) (image.Point, error) {
	if min(size.X, size.Y) < 1 || max(size.X, size.Y) > wire.MaxSide {
		return image.Point{}, fmt.Errorf("a size of %d×%d; each side must be 1 to %d", size.X, size.Y, wire.MaxSide)
	}
	size = image.Pt(max(size.X&^7, 8), max(size.Y&^7, 8))
	s.agent.Resize(size)
	return size, nil
}
