package play

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/spicectl/spicectl/conformance/internal/client"
	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

// The steps of the guest's session and agent.
var (
	_ = define("guest with", (*stage).configure)
	_ = define("guest stall", func(s *stage) { s.scratch["resume"] = s.link().Stall() })
	_ = define("guest resume", func(s *stage) { s.scratch["resume"].(func())() })
	_ = define("guest disconnect", func(s *stage) { s.guest().Disconnect() })
	_ = define("guest off", func(s *stage) { s.link().Stop() })
	_ = define("guest ping", func(s *stage) { s.wait(s.guest().Ping) })
	_ = define("guest no-probes", func(s *stage) {
		main := s.channel(guest.Main)
		before := len(main.Received())
		time.Sleep(s.duration())
		if n := len(main.Received()) - before; n > 0 {
			s.failf("the guest got %d messages on the main channel; expected none", n)
		}
	})
	_ = define("guest agent", func(s *stage) {
		if s.on() {
			s.guest().AttachAgent()
		} else {
			s.guest().DetachAgent()
		}
	})
	_ = define("guest agent-ready", func(s *stage) { s.wait(s.guest().WaitAgent) })
	_ = define("guest copy", func(s *stage) { s.guest().Copy(s.text()) })
	_ = define("guest clipboard", func(s *stage) {
		pattern := s.pattern()
		s.eventually(func() error {
			var text string
			s.wait(func(ctx context.Context) (err error) {
				text, err = s.guest().Paste(ctx)
				return err
			})
			return s.vars.Match(pattern, text)
		})
	})
	_ = define("guest asked-size", func(s *stage) {
		width, height := s.number(), s.number()
		s.wait(func(ctx context.Context) error {
			layouts, err := s.guest().WaitMonitors(ctx, s.advance("layouts", 1)+1)
			if err != nil {
				return err
			}
			if got := layouts[s.advance("layouts", 0)-1]; len(got) == 0 || got[0].Dx() != width || got[0].Dy() != height {
				return fmt.Errorf("the guest was asked for the monitors %v; expected %dx%d", got, width, height)
			}
			return nil
		})
	})
)

func (s *stage) guest() *guest.Guest {
	g, _, err := s.Host.Guest()
	s.check(err)
	return g
}

func (s *stage) link() *lab.Relay {
	_, relay, err := s.Host.Guest()
	s.check(err)
	return relay
}

func (s *stage) channel(id guest.ChannelID) (ch *guest.Channel) {
	s.wait(func(ctx context.Context) (err error) {
		ch, err = s.guest().Channel(ctx, id)
		return err
	})
	return ch
}

// wait gives one of the guest's waits the usual time.
func (s *stage) wait(on func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.Background(), s.Timeout)
	defer cancel()
	err := on(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		s.failf("%w: %w", client.ErrTimeout, err)
	}
	s.check(err)
}

// advance moves a count of what steps have consumed, and returns where it stood.
func (s *stage) advance(name string, by int) int {
	at, _ := s.scratch[name].(int)
	s.scratch[name] = at + by
	return at
}

func (s *stage) on() bool {
	on := s.flag("on")
	if !on && !s.flag("off") {
		s.failf(`the step takes "on" or "off"`)
	}
	return on
}

// guestReady waits until the server has read the first picture, which is then no case's draw.
func (s *stage) guestReady() {
	s.wait(s.guest().WaitClient)
	for n := range max(1, s.Host.Options.Displays) {
		s.wait(s.guest().Display(n).Sync)
	}
}

// configure sets the guest's options. It stands before every step but "needs".
func (s *stage) configure() {
	if s.Host.Started() {
		s.failf("the guest has started; this step must come first")
	}
	o := &s.Host.Options
	for s.more() {
		switch option := s.word(); option {
		case "agent":
			o.Agent = true
		case "echo":
			o.NoEcho = false
		case "relative-pointer":
			o.RelativeOnly = true
		case "caps-lock":
			o.Locks |= guest.CapsLock
		case "size":
			o.Width, o.Height = s.number(), s.number()
		case "displays":
			o.Displays = s.number()
		case "blink":
			o.Blink = s.duration()
		case "lag":
			s.Host.Lag = s.duration()
		case "key-fill":
			o.OnKey = s.fillOnKey()
		default:
			s.failf("the guest has no option %q", option)
		}
	}
}

// fillOnKey takes X Y WIDTH HEIGHT DELAY, and gives that area a new colour so long after each key.
func (s *stage) fillOnKey() func(uint16, bool) {
	area, delay := s.rect(), s.duration()
	var presses atomic.Uint32
	return func(_ uint16, down bool) {
		if g, _, err := s.Host.Guest(); err == nil && down {
			time.AfterFunc(delay, func() { g.Display(0).Fill(area, rgb(presses.Add(0x35a7c1))) })
		}
	}
}
