package session

import (
	"context"
	"time"

	"github.com/spicectl/spicectl/pkg/session/input"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

// firstPaint is how long Settled waits for a picture. A display that is off never sends one.
const firstPaint = 2 * time.Second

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
