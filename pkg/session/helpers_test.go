package session_test

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/internal/keymap"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/input"
	"github.com/spicectl/spicectl/pkg/session/screen"
	"github.com/spicectl/spicectl/pkg/session/target"
)

func targetOf(e lab.Endpoint) *target.Target {
	return &target.Target{Host: "127.0.0.1", Port: e.Port, UnixPath: e.UnixPath, Password: target.NewSecret(e.Password)}
}

// watched is a session with a record of its states.
type watched struct {
	*session.Session
	t      testing.TB
	states chan session.State
}

// gated holds a session back until its listeners are in place.
type gated struct {
	target.Source
	open chan struct{}
}

func (g gated) Resolve(ctx context.Context) (*target.Target, error) {
	<-g.open
	return g.Source.Resolve(ctx)
}

func begin(t testing.TB, source target.Source, o session.Options) *watched {
	gate := gated{source, make(chan struct{})}
	s := &watched{session.Start(gate, o), t, make(chan session.State, 100)}
	s.OnState(func(state session.State) { s.states <- state })
	close(gate.open)
	t.Cleanup(s.Close)
	return s
}

func connect(t testing.TB, source target.Source, o session.Options) *watched {
	t.Helper()
	s := begin(t, source, o)
	lab.Check(t, s.Ready(lab.Context(t)))
	s.expectUp()
	return s
}

func receive[T any](t testing.TB, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(lab.Patience):
		t.Fatalf("no %T arrived", *new(T))
		panic("unreachable")
	}
}

func (s *watched) expectUp() {
	s.t.Helper()
	if state := receive(s.t, s.states); !state.Connected {
		s.t.Fatalf("state = %+v, want connected", state)
	}
}

func (s *watched) expectReconnecting(words ...string) {
	s.t.Helper()
	state := receive(s.t, s.states)
	if state.Connected || !state.Reconnecting {
		s.t.Fatalf("state = %+v, want reconnecting", state)
	}
	lab.ExpectError(s.t, state.Reason, nil, words...)
}

// expectEnd waits for the last state, whose reason must wrap kind unless that is nil.
func (s *watched) expectEnd(failed bool, kind error, words ...string) {
	s.t.Helper()
	state := receive(s.t, s.states)
	if state.Connected || state.Reconnecting {
		s.t.Fatalf("state = %+v, want the end", state)
	}
	lab.ExpectError(s.t, state.Reason, kind, words...)
	receive(s.t, s.Done())
	if (s.Err() != nil) != failed {
		s.t.Fatalf("Err() = %v after %q; want a failure: %v", s.Err(), state.Reason, failed)
	}
}

func (s *watched) picture() (image.Image, error) {
	p, err := s.Screen().Capture(lab.Context(s.t), screen.ID{}, screen.CaptureOptions{})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	var file bytes.Buffer
	if _, err := p.WriteTo(&file); err != nil {
		return nil, err
	}
	return png.Decode(&file)
}

// pressA sends 1E 9E.
func (s *watched) pressA() error {
	code, err := keymap.FromScancode(0x1E)
	if err == nil {
		_, err = s.Input().NewOwner().Do(lab.Context(s.t), input.KeyPress(code))
	}
	return err
}
