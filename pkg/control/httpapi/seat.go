package httpapi

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
)

const (
	// idleRelease is how long keys and buttons stay held with no further input. HTTP has no
	// connection whose end could release them.
	idleRelease = 30 * time.Second
	// handOver lets a socket client that has just closed finish leaving.
	handOver = 100 * time.Millisecond
)

var errBusy = control.Errorf(control.ErrBusy, "a control-socket client is driving; only reading verbs work until it leaves")

// seat decides who sends input. All HTTP requests share one client of the backend, so a key
// that one presses another can release. A control-socket client takes the seat from them.
type seat struct {
	backend dispatch.Backend

	mu      sync.Mutex
	vacated chan struct{} // non-nil while a socket client has the seat
	http    *dispatch.Caller
	active  int // requests using http
	idle    *time.Timer
}

// Open seats a control-socket client.
func (s *seat) Open() dispatch.Handler {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.vacated = make(chan struct{})
	s.release(errors.New("a control-socket client took over"))
	return seated{s.backend.Open(), s}
}

type seated struct {
	dispatch.Handler
	seat *seat
}

func (h seated) Leave() {
	h.Handler.Leave()
	h.seat.mu.Lock()
	defer h.seat.mu.Unlock()
	close(h.seat.vacated)
	h.seat.vacated = nil
}

// drive has use send input, unless a socket client has the seat.
func (s *seat) drive(ctx context.Context, use func(*dispatch.Caller) error) error {
	caller, vacated := s.enter()
	if vacated != nil {
		select {
		case <-vacated:
		case <-time.After(handOver):
		case <-ctx.Done():
		}
		if caller, vacated = s.enter(); vacated != nil {
			return errBusy
		}
	}
	defer s.exit()
	return use(caller)
}

func (s *seat) enter() (caller *dispatch.Caller, vacated <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.vacated != nil {
		return nil, s.vacated
	}
	if s.http == nil {
		s.http = dispatch.NewCaller(s.backend)
	}
	s.active++
	return s.http, nil
}

func (s *seat) exit() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active--
	if s.idle != nil {
		s.idle.Stop()
	}
	var timer *time.Timer
	timer = time.AfterFunc(idleRelease, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.idle == timer && s.active == 0 {
			s.release(control.ErrClosed)
		}
	})
	s.idle = timer
}

// release stops HTTP's typing and lets go of its keys and buttons.
func (s *seat) release(cause error) {
	if s.http != nil {
		s.http.Close(cause)
		s.http = nil
	}
}

func (s *seat) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release(control.ErrClosed)
}
