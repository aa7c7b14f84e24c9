package driver_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/control/driver"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/guest"
	"github.com/spicectl/spicectl/pkg/session/target"
)

// twoCallers returns two clients of one session, which may still be connecting.
func twoCallers(t *testing.T, g *guest.Guest) (a, b *dispatch.Caller) {
	s := session.Start(&target.Target{Host: "127.0.0.1", Port: g.Port()}, session.Options{})
	d := driver.New(s, driver.Options{})
	a, b = dispatch.NewCaller(d), dispatch.NewCaller(d)
	t.Cleanup(func() {
		a.Close(control.ErrClosed)
		b.Close(control.ErrClosed)
		s.Close()
	})
	return a, b
}

func callVerb(ctx context.Context, c *dispatch.Caller, method, params string) error {
	return c.Do(ctx, method, []byte(params), func(*dispatch.Call) error { return nil })
}

func expectRecord(t *testing.T, want string, record func() string) {
	t.Helper()
	lab.Eventually(t, func() error {
		if got := record(); got != want {
			return fmt.Errorf("the guest got %s, want %s", got, want)
		}
		return nil
	})
}

func TestACancelledRequestStopsAndLetsGo(t *testing.T) {
	for _, c := range [][4]string{
		{"type_text", `{"text":"Ab","char_delay_ms":600000}`, "2A 1E 9E AA", ""},
		{"paste", `{"text":"Ab","char_delay_ms":600000}`, "2A 1E 9E AA", ""},
		{"press", `{"keys":"ctrl+a b","hold_ms":60000}`, "1D 1E", " 9E 9D"},
		{"scroll", `{"clicks":1000,"modifiers":["ctrl"]}`, "1D", " 9D"},
	} {
		t.Run(c[0], func(t *testing.T) {
			g := guest.New(t, guest.Options{})
			caller, _ := twoCallers(t, g)
			keys := func() string { return fmt.Sprintf("% X", g.Keys()) }
			ctx, cancel := context.WithCancel(t.Context())
			ended := make(chan error)
			go func() { ended <- callVerb(ctx, caller, c[0], c[1]) }()
			expectRecord(t, c[2], keys)
			cancel()
			if err := <-ended; !errors.Is(err, control.ErrCancelled) && !errors.Is(err, context.Canceled) {
				t.Errorf("it ended with %v", err)
			}
			expectRecord(t, c[2]+c[3], keys)
			lab.Check(t, callVerb(t.Context(), caller, "press", `{"keys":"z"}`))
			expectRecord(t, c[2]+c[3]+" 2C AC", keys)
			if events := g.Pointer(); len(events) > 0 && events[len(events)-1].Buttons != 0 {
				t.Errorf("the last pointer event is %v", events[len(events)-1])
			}
		})
	}
}

func TestOnlyItsSenderLearnsTheUntypableCharacter(t *testing.T) {
	sender, other := twoCallers(t, guest.New(t, guest.Options{}))
	heard := make(chan string, 1)
	stop, err := other.Watch(t.Context(), []string{"paste_failed"}, func(e control.Event) {
		heard <- e.(control.PasteFailedEvent).Reason
	}, func(error) {})
	lab.Check(t, err)
	defer stop()
	if err := callVerb(t.Context(), sender, "paste", `{"text":"pä55word"}`); err == nil || !strings.Contains(err.Error(), "'ä'") {
		t.Errorf("the sender was told %v", err)
	}
	if reason := <-heard; strings.ContainsAny(reason, "ä24") {
		t.Errorf("another client was told %q", reason)
	}
}

func TestAPositionIsCheckedAgainstItsOwnDisplay(t *testing.T) {
	g := guest.New(t, guest.Options{Displays: 2, Width: 640, Height: 480})
	lab.Check(t, g.Display(1).Resize(800, 600))
	caller, _ := twoCallers(t, g)
	for _, c := range []struct {
		params string
		want   error
	}{
		{`{"x":700,"y":500,"channel_id":1}`, nil},
		{`{"x":700,"y":500}`, control.ErrBadParams},
		{`{"x":1,"y":1,"channel_id":2}`, control.ErrNoSuchSurface},
		{`{"dx":500}`, nil},
	} {
		if err := callVerb(t.Context(), caller, "mouse_move", c.params); !errors.Is(err, c.want) {
			t.Errorf("%s gives %v, want %v", c.params, err, c.want)
		}
	}
	expectRecord(t, "position 700,500 on 1; position 799,500 on 1; ", func() (all string) {
		for _, e := range g.Pointer() {
			all += fmt.Sprintf("%v on %d; ", e, e.Display)
		}
		return all
	})
}
