package play

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spicectl/spicectl/conformance/internal/client"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

// The steps of the guest's keyboard and pointer. "keys", "typed" and "pointer" each take up
// where the last of their kind left off.
var (
	_ = define("guest keys", func(s *stage) {
		s.arrives("keys", " ", strings.Fields(strings.ToUpper(s.rest())), func() []string {
			return strings.Fields(fmt.Sprintf("% X", s.guest().Keys()))
		})
	})
	_ = define("guest typed", func(s *stage) {
		s.arrives("text", "", strings.Split(s.text(), ""), func() []string { return strings.Split(s.guest().Text(), "") })
	})
	_ = define("guest pointer", func(s *stage) {
		s.arrives("pointer events", "; ", strings.Split(s.rest(), "; "), s.pointerEvents)
	})
	_ = define("guest text", func(s *stage) {
		pattern := s.pattern()
		s.eventually(func() error { return s.vars.Match(pattern, s.guest().Text()) })
	})
	_ = define("guest pointer-log", func(s *stage) {
		pattern := s.pattern()
		s.eventually(func() error { return s.vars.Match(pattern, strings.Join(s.pointerEvents(), "; ")) })
	})
	_ = define("guest no-input", func(s *stage) {
		time.Sleep(s.duration())
		if keys := s.guest().Keys()[s.advance("keys", 0):]; len(keys) > 0 {
			s.failf("the guest also got the keys % X", keys[:min(len(keys), 40)])
		}
		if events := s.pointerEvents()[s.advance("pointer events", 0):]; len(events) > 0 {
			s.failf("the guest also got the pointer events %v", events)
		}
	})
	_ = define("guest input-stops", (*stage).inputStops)
	_ = define("guest caps-lock", func(s *stage) {
		want := s.on()
		s.eventually(func() error {
			if lit := s.guest().Locks()&guest.CapsLock != 0; lit != want {
				return fmt.Errorf("the guest's Caps Lock is lit: %v", lit)
			}
			return nil
		})
	})
	_ = define("guest tablet", func(s *stage) {
		on := s.on()
		if s.guest().OfferAbsolute(on); on {
			s.wait(s.guest().WaitAbsolute)
		}
		s.wait(s.guest().Ping)
	})
)

func (s *stage) pointerEvents() (events []string) {
	for _, e := range s.guest().Pointer() {
		events = append(events, e.String())
	}
	return events
}

// arrives waits until the record goes on with want, and fails at the first item that differs.
// The time limit is for each item, so that a slow machine does not fail a long text.
func (s *stage) arrives(kind, separator string, want []string, record func() []string) {
	from, seen := s.advance(kind, len(want)), 0
	for deadline := s.deadline(); ; time.Sleep(5 * time.Millisecond) {
		got := record()[from:]
		got = got[:min(len(got), len(want))]
		differs := !slices.Equal(got, want[:len(got)])
		if len(got) > seen {
			seen, deadline = len(got), s.deadline()
		}
		if !differs && len(got) == len(want) {
			return
		}
		if differs || time.Now().After(deadline) {
			err := fmt.Errorf("the guest got the %s %.160q; expected %.160q", kind, strings.Join(got, separator), strings.Join(want, separator))
			if !differs {
				err = fmt.Errorf("%w: %w", client.ErrTimeout, err)
			}
			s.check(err)
		}
	}
}

// inputStops waits until no key has come for a time.
func (s *stage) inputStops() {
	quiet := s.duration()
	s.eventually(func() error {
		before := len(s.guest().Keys())
		time.Sleep(quiet)
		if now := len(s.guest().Keys()); now != before {
			return fmt.Errorf("keys are still arriving, %d bytes so far", now)
		}
		return nil
	})
}
