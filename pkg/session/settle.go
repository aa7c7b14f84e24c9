package session

import (
	"context"
	"time"

	"github.com/spicectl/spicectl/pkg/session/input"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

const (
	// firstPaint is how long Settled waits for a picture. A display that is off never sends one.
	firstPaint = 2 * time.Second
	// lastInput is how long input may be on its way to the server.
	lastInput = time.Second
)

// Settled waits as Ready does, and then for what the server says first: the lock lights, the
// pointer's mode and a picture. It is for a caller that acts at once, and may leave as quickly.
func (s *Session) Settled(ctx context.Context) error {
	if err := s.Ready(ctx); err != nil {
		return err
	}
	// What fails here, such as a console with no keyboard, is for the caller's action to report.
	_, _ = s.RoundTrip(ctx)
	_, _ = s.input.NewBackgroundOwner().Do(ctx, input.Job{})
	brief, cancel := context.WithTimeout(ctx, firstPaint)
	defer cancel()
	_ = s.screen.View(brief, screen.ID{}, func(*screen.View) {})
	return context.Cause(ctx)
}

// linger lets fresh input arrive before the session closes. It travels on a connection of its
// own, and a server that sees the main one close first discards it unread.
func (s *Session) linger() {
	if time.Since(s.input.Last().End) < lastInput {
		ctx, cancel := context.WithTimeout(context.Background(), lastInput)
		defer cancel()
		_, _ = s.RoundTrip(ctx)
	}
}
