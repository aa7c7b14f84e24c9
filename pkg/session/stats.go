package session

import "github.com/spicectl/spicectl/pkg/session/internal/display"

type (
	// DisplayStats counts what a display has received on the current connection.
	DisplayStats = display.Stats
	// StreamStats describes one MJPEG stream.
	StreamStats = display.StreamStats
)

// Stats returns the counters of the display with the lowest id. They are zero between connections.
func (s *Session) Stats() DisplayStats {
	s.mu.Lock()
	c := s.conn
	s.mu.Unlock()
	if c == nil {
		return DisplayStats{}
	}
	return c.displays.Stats()
}
