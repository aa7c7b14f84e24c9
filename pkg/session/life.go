package session

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/link"
)

// The pause between attempts doubles from the first to the last. A connection that has
// lasted for settled is taken as sound, and the pauses start again.
const (
	firstPause = 100 * time.Millisecond
	lastPause  = 5 * time.Second
	settled    = 30 * time.Second
)

// live connects, and connects again for as long as it should. It returns whether the
// session ends in failure, and why it ends.
func (s *Session) live(ctx context.Context) (failed bool, reason error) {
	if err := s.options.Check(); err != nil {
		return true, err
	}
	var (
		move    migration
		pause   time.Duration
		worked  bool // some connection has come up
		mending bool // the last connection was given up for the sake of one channel
		rival   rivalry
		c       *connection
	)
	defer func() { c.dismissWitness() }()
	for {
		c = &connection{Session: s}
		if s.options.Reconnect {
			// A display that fails again at once, as under gl=on, is lived without.
			if c.mendAfter = time.Now(); mending {
				c.mendAfter = c.mendAfter.Add(settled)
			}
		}
		given, err := s.source.Resolve(ctx)
		if err == nil {
			c.target, err = move.apply(given, s.options.AllowPlaintext)
		}
		if err == nil {
			err = c.serve(ctx)
		}
		if ctx.Err() != nil {
			return false, errClosed
		}
		wasUp := !c.upAt.IsZero()
		worked, mending = worked || wasUp, errors.As(err, new(sideFailure))
		dropped := wasUp && !mending && errors.Is(err, link.ErrHangUp)
		if c.movedTo != nil {
			move, pause = migration{from: addressOf(given), to: c.movedTo}, 0
		}
		switch {
		case dropped:
			err = fmt.Errorf("%w: the VM stopped, or another viewer took the console", err)
		case !wasUp && c.target != nil:
			err = fmt.Errorf("cannot connect to %v: %w", c.target, err)
		}
		if !s.options.Reconnect || !worked || permanent(err) {
			return !dropped && c.movedTo == nil, err
		}
		s.suspend(err)
		cause := lostPath
		if dropped {
			cause = c.whyDropped(ctx, move)
		}
		if c.dismissWitness(); rival.yields(cause, c.upAt) {
			return false, ErrTaken
		}

		if wasUp && time.Since(c.upAt) > settled {
			pause = 0
		}
		pause = min(max(2*pause, firstPause), lastPause)
		select {
		case <-time.After(pause/2 + rand.N(pause/2)): // sessions that were lost together spread out
		case <-ctx.Done():
			return false, errClosed
		}
	}
}

// up announces a connection whose main channel has begun.
func (s *Session) up(c *connection) {
	s.screen.Resume()
	s.input.Resume()
	s.mu.Lock()
	s.conn, s.down = c, nil
	s.mu.Unlock()
	s.log.Info("connected", "target", c.target.String())
	s.states.Emit(State{Connected: true, At: time.Now()})
}

// offline wraps the reason for a lost connection as its users get it.
func (s *Session) offline(reason error) error {
	if s.options.Reconnect {
		return fmt.Errorf("%w: %w", ErrNotConnected, reason)
	}
	return fmt.Errorf("%w: %w", ErrEnded, reason)
}

// suspend announces a lost connection or a failed attempt, when another will follow.
func (s *Session) suspend(reason error) {
	down := s.offline(reason)
	was := s.setDown(down)
	s.screen.Suspend(down)
	s.input.Suspend(down)
	if !was {
		s.log.Debug("still reconnecting", "reason", reason)
		return
	}
	s.log.Warn("reconnecting", "reason", reason)
	s.states.Emit(State{Reconnecting: true, Reason: reason, At: time.Now()})
}

func (s *Session) end(failed bool, reason error) {
	s.cancel(reason)
	s.ending = fmt.Errorf("%w: %w", ErrEnded, reason)
	if failed {
		s.err = reason
	} else {
		s.log.Info("the session has ended", "reason", reason)
	}
	s.setDown(s.ending)
	s.screen.Close(s.ending)
	s.input.Close(s.ending)
	s.states.Emit(State{Reason: reason, At: time.Now()})
	close(s.done)
}

func (s *Session) setDown(why error) (wasUp bool) {
	s.mu.Lock()
	wasUp, s.conn, s.down = s.conn != nil, nil, why
	s.mu.Unlock()
	s.agent.Detach()
	return wasUp
}
