package control_test

import (
	"context"
	"image"
	"image/color"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/httpclient"
	"github.com/spicectl/spicectl/pkg/control/inproc"
	"github.com/spicectl/spicectl/pkg/session/guest"
	"github.com/spicectl/spicectl/pkg/session/target"
)

func dialHTTP(t *testing.T, path string) *control.Client {
	c, err := httpclient.Dial(t.Context(), path)
	lab.Check(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func TestAbandonedTypingSparesOtherRequests(t *testing.T) {
	for _, verb := range []string{"type_text", "paste"} {
		t.Run(verb, func(t *testing.T) {
			vm := lab.Keys(t, lab.Options{})
			_, path := daemon(t, vm.Port)
			typist, other := dialHTTP(t, path), dialHTTP(t, path)
			ctx, abandon := context.WithCancel(t.Context())
			ended := make(chan error)
			go func() { ended <- typist.Call(ctx, verb, map[string]any{"text": "ab", "char_delay_ms": 600_000}, nil) }()
			vm.ExpectKeys(t, 0x1E, 0x9E)
			lab.Check(t, other.SendKey(t.Context(), control.SendKeyParams{Scancode: 0x2E, State: control.KeyStatePress}))
			abandon()
			want(t, <-ended, context.Canceled)
			vm.ExpectKeys(t, 0x1E, 0x9E, 0x2E, 0xAE)
		})
	}
}

func TestOnlookersLeaveADriversWaitsAlone(t *testing.T) {
	for _, mode := range []string{"socket", "http"} {
		t.Run(mode, func(t *testing.T) {
			ctx, g := t.Context(), guest.New(t, guest.Options{NoEcho: true})
			socket, path := daemon(t, g.Port())
			driver, onlooker := dialHTTP(t, path), dialHTTP(t, path)
			before, err := onlooker.Capture(ctx, control.CaptureParams{})
			lab.Check(t, err)
			look := control.WaitChangeParams{Since: &before.Frame}
			if mode == "socket" {
				driver, err = control.Dial(ctx, socket)
				lab.Check(t, err)
				defer driver.Close()
				look.Since = nil
			}
			_, err = driver.Press(ctx, control.PressParams{Keys: "a"})
			lab.Check(t, err)
			g.Display(0).Fill(image.Rect(0, 0, 9, 9), color.RGBA{R: 1, A: 255})
			_, err = onlooker.WaitChange(ctx, look)
			lab.Check(t, err)

			atOnce := control.WaitChangeParams{TimeoutMs: new(0)}
			_, err = driver.WaitChange(ctx, atOnce)
			lab.Check(t, err)
			_, err = driver.WaitChange(ctx, atOnce)
			want(t, err, control.ErrTimeout)
		})
	}
}

func TestABriefClientInProcessMissesNothing(t *testing.T) {
	vm := lab.Keys(t, lab.Options{})
	relay := lab.NewRelay(t, vm.Addr(), lab.Delay(10*time.Millisecond))
	var keys []byte
	for _, port := range []int{vm.Port, relay.Port, vm.Port, relay.Port} {
		c, err := inproc.Dial(t.Context(), &target.Target{Host: "127.0.0.1", Port: port}, inproc.Options{})
		lab.Check(t, err)
		if status, err := c.Status(t.Context()); err != nil || status.Locks == nil {
			t.Errorf("status: %+v, %v", status, err)
		}
		lab.Check(t, c.SendKey(t.Context(), control.SendKeyParams{Scancode: 0x1E, State: control.KeyStatePress}))
		c.Close()
		keys = append(keys, 0x1E, 0x9E)
		vm.ExpectKeys(t, keys...)
	}
}

func TestAClientInProcessStartsWithAPictureAndAPointer(t *testing.T) {
	g := guest.New(t, guest.Options{PaintDelay: 200 * time.Millisecond})
	c, err := transports["in process"](t, g.Port())
	lab.Check(t, err)
	defer c.Close()
	status, err := c.Status(t.Context())
	if err != nil || len(status.Surfaces) != 1 || *status.MouseMode != control.MouseModeAbsolute {
		t.Errorf("status: %+v, %v", status, err)
	}
}
