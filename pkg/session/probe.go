package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/link"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// maxProbes bounds the round trips that may be unanswered at once.
const maxProbes = 256

// probe sends ATTACH_CHANNELS, which the server answers every time. The channel gets the
// time of the answer.
func (c *connection) probe() (<-chan time.Time, error) {
	answered := make(chan time.Time, 1)
	c.mu.Lock()
	if len(c.probes) == maxProbes {
		c.mu.Unlock()
		return nil, fmt.Errorf("%w to %d round trips", link.ErrSilent, maxProbes)
	}
	c.probes = append(c.probes, answered)
	c.mu.Unlock()
	return answered, c.main.Send(wire.MsgcMainAttachChannels, nil)
}

func (c *connection) roundTrip(ctx context.Context) (time.Duration, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.options.Timeout, link.ErrSilent)
	defer cancel()
	sent := time.Now()
	answered, err := c.probe()
	if err != nil {
		return 0, fmt.Errorf("%v: %w", mainID, err)
	}
	select {
	case at := <-answered:
		return max(at.Sub(sent), 0), nil
	case <-c.ctx.Done():
		return 0, c.offline(context.Cause(c.ctx))
	case <-ctx.Done():
		if err = context.Cause(ctx); errors.Is(err, link.ErrSilent) {
			err = fmt.Errorf("%v: %w for %v after a probe", mainID, err, c.options.Timeout)
		}
		return 0, err
	}
}

// answers reports whether the server is still there. If not, the connection has failed.
func (c *connection) answers() bool {
	_, err := c.roundTrip(context.Background())
	if errors.Is(err, link.ErrHangUp) {
		<-c.ctx.Done() // main's reader may yet find the reason among what it has not read
	} else if err != nil {
		c.fail(err)
	}
	return err == nil
}
