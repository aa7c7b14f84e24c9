package daemon

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/input"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

const (
	cadencePeriod = 2 * time.Second
	cadenceKey    = 0x39 // Space
	pasteDelay    = time.Second
)

func createLatencyFile(path string) (*os.File, error) {
	f, err := os.Create(cmp.Or(path, os.DevNull))
	if err == nil {
		_, err = io.WriteString(f, "timestamp,latency_ms\n")
	}
	if err != nil {
		return nil, fmt.Errorf("--latency-file: %w", err)
	}
	return f, nil
}

// cadence presses Space at intervals, and records each press that is followed by a draw
// before the next.
func cadence(ctx context.Context, s *session.Session, latencies io.Writer, log *slog.Logger) {
	if s.Ready(ctx) != nil {
		return
	}
	type sample struct{ pressed, drawn time.Time }
	var pressed atomic.Pointer[time.Time]
	samples := make(chan sample, 1)
	defer s.Screen().OnDraw(func(d screen.Draw) {
		if at := pressed.Load(); at != nil && d.At.After(*at) && pressed.CompareAndSwap(at, nil) {
			select {
			case samples <- sample{*at, d.At}:
			default: // the disk is stuck, which must not stop the display
			}
		}
	})()

	owner := s.Input().NewBackgroundOwner()
	press := input.KeyPress(cadenceKey).Before(func() { pressed.Store(new(time.Now())) })
	for tick := time.Tick(cadencePeriod); ; {
		select {
		case <-tick:
			pressed.Store(nil)
			if _, err := owner.Do(ctx, press); err != nil {
				log.Debug("a cadence key was not sent", "error", err)
			}
		case x := <-samples:
			seconds, ms := float64(x.pressed.UnixMicro())/1e6, x.drawn.Sub(x.pressed).Seconds()*1000
			if _, err := fmt.Fprintf(latencies, "%.6f,%.3f\n", seconds, ms); err != nil {
				log.Error("a latency sample was lost", "error", err)
			}
		case <-ctx.Done():
			return
		}
	}
}

func pasteOnce(ctx context.Context, s *session.Session, text input.Job, log *slog.Logger) {
	if s.Ready(ctx) != nil {
		return
	}
	select {
	case <-time.After(pasteDelay):
		if _, err := s.Input().NewOwner().Do(ctx, text); err != nil {
			log.Error("--paste-text was not typed in full", "error", err)
		}
	case <-ctx.Done():
	}
}
