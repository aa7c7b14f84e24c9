package control_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	"image/png"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/driver"
	"github.com/spicectl/spicectl/pkg/control/httpapi"
	"github.com/spicectl/spicectl/pkg/control/httpclient"
	"github.com/spicectl/spicectl/pkg/control/inproc"
	"github.com/spicectl/spicectl/pkg/control/server"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/guest"
	"github.com/spicectl/spicectl/pkg/session/target"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// daemon serves a console on both sockets, until its session or the test ends.
func daemon(t testing.TB, port int) (socket, httpSocket string) {
	socket, httpSocket = lab.SocketPath(t), lab.SocketPath(t)
	first, err := server.Listen(socket)
	lab.Check(t, err)
	second, err := server.Listen(httpSocket)
	lab.Check(t, err)
	s := session.Start(&target.Target{Host: "127.0.0.1", Port: port}, session.Options{})
	face := httpapi.New(driver.New(s, driver.Options{}))
	ctx, end := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { server.Serve(ctx, first, face.SocketBackend(), slog.New(slog.DiscardHandler)) })
	running.Go(func() { face.Serve(ctx, second) })
	running.Go(func() { <-s.Done(); end() })
	t.Cleanup(func() { s.Close(); running.Wait() })
	lab.Check(t, s.Ready(t.Context()))
	return socket, httpSocket
}

var transports = map[string]func(t testing.TB, port int) (*control.Client, error){
	"socket": func(t testing.TB, port int) (*control.Client, error) {
		path, _ := daemon(t, port)
		return control.Dial(t.Context(), path)
	},
	"http": func(t testing.TB, port int) (*control.Client, error) {
		_, path := daemon(t, port)
		return httpclient.Dial(t.Context(), path)
	},
	"in process": func(t testing.TB, port int) (*control.Client, error) {
		return inproc.Dial(t.Context(), &target.Target{Host: "127.0.0.1", Port: port}, inproc.Options{})
	},
}

// eachTransport runs a test with a fresh guest for each way of reaching it.
func eachTransport(t *testing.T, test func(ctx context.Context, t *testing.T, g *guest.Guest, c *control.Client)) {
	for name, dial := range transports {
		t.Run(name, func(t *testing.T) {
			g := guest.New(t, guest.Options{Width: 320, Height: 200})
			c, err := dial(t, g.Port())
			lab.Check(t, err)
			defer c.Close()
			test(lab.Context(t), t, g, c)
		})
	}
}

func want(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Errorf("got %v, want %v", err, target)
	}
}

func TestRealServer(t *testing.T) {
	for name, dial := range transports {
		t.Run(name, func(t *testing.T) {
			vm := lab.Keys(t, lab.Options{})
			c, err := dial(t, vm.Port)
			lab.Check(t, err)
			defer c.Close()
			lab.Check(t, c.Paste(t.Context(), control.PasteParams{Text: "a"}))
			lab.Check(t, c.SendKey(t.Context(), control.SendKeyParams{Scancode: 0xE04B, State: control.KeyStatePress}))
			vm.ExpectKeys(t, 0x1E, 0x9E, 0xE0, 0x4B, 0xE0, 0xCB)
			lab.ExpectPicture(t, vm.Picture, func() (image.Image, error) {
				shot, err := c.Screenshot(t.Context(), control.ScreenshotParams{})
				if err != nil {
					return nil, err
				}
				return png.Decode(bytes.NewReader(shot.Data))
			})
		})
	}
}

func TestResults(t *testing.T) {
	eachTransport(t, func(ctx context.Context, t *testing.T, g *guest.Guest, c *control.Client) {
		shot, err := c.Screenshot(ctx, control.ScreenshotParams{Format: new(control.ScreenshotFormatRGBA)})
		if err != nil || !bytes.Equal(shot.Data, g.Display(0).Picture().Pix) {
			t.Errorf("the screenshot differs: %v", err)
		}
		var loose map[string]any
		if err := c.Call(ctx, "status", nil, &loose); err != nil || loose["spice_connected"] != true {
			t.Errorf("status by name: %v, %v", loose, err)
		}
		if !c.Supports("press") || c.Supports("fly") || c.Server.ProtocolVersion != control.Version {
			t.Errorf("the server is %+v", c.Server)
		}
	})
}

func TestErrors(t *testing.T) {
	eachTransport(t, func(ctx context.Context, t *testing.T, _ *guest.Guest, c *control.Client) {
		want(t, c.SendKey(ctx, control.SendKeyParams{State: "sideways"}), control.ErrBadState)
		want(t, c.Paste(ctx, control.PasteParams{Text: strings.Repeat("x", 65537)}), control.ErrBadParams)
		want(t, c.Paste(ctx, control.PasteParams{Text: "\xff"}), control.ErrBadParams)
		want(t, c.Paste(ctx, control.PasteParams{Text: "\u2022"}), control.ErrPasteFailed)
		want(t, c.Call(ctx, "fly", nil, nil), control.ErrUnknownMethod)
		want(t, c.Call(ctx, "wait_image", map[string]any{"png_base64": "?"}, nil), control.ErrBadParams)
		_, err := c.Screenshot(ctx, control.ScreenshotParams{SurfaceID: new(uint32(9))})
		want(t, err, control.ErrNoSuchSurface)
		_, err = c.WaitChange(ctx, control.WaitChangeParams{TimeoutMs: new(0), Region: &control.Region{X: 319, Y: 199, Width: 1, Height: 1}})
		want(t, err, control.ErrTimeout)
		_, err = c.Subscribe(ctx, "weather")
		want(t, err, control.ErrBadParams)
		c.Close()
		_, err = c.Status(ctx)
		want(t, err, control.ErrClosed)
	})
}

func TestCancellingLeavesTheClientUsable(t *testing.T) {
	eachTransport(t, func(ctx context.Context, t *testing.T, _ *guest.Guest, c *control.Client) {
		_, err := c.WaitStill(ctx, control.WaitStillParams{QuietMs: new(50)})
		lab.Check(t, err)
		var calls sync.WaitGroup
		for i := range 40 {
			calls.Go(func() {
				brief, cancel := context.WithTimeout(ctx, time.Duration(i*i)*10*time.Microsecond)
				defer cancel()
				_ = c.ClipboardSet(brief, control.ClipboardSetParams{Text: strings.Repeat("x", 1<<18)})
				_, _ = c.Screenshot(brief, control.ScreenshotParams{})
				_, err := c.WaitChange(brief, control.WaitChangeParams{})
				want(t, err, context.DeadlineExceeded)
				if status, err := c.Status(ctx); err != nil || !status.SpiceConnected {
					t.Errorf("status: %+v, %v", status, err)
				}
			})
		}
		calls.Wait()
	})
}

func TestStreams(t *testing.T) {
	eachTransport(t, func(ctx context.Context, t *testing.T, g *guest.Guest, c *control.Client) {
		_, err := c.WaitStill(ctx, control.WaitStillParams{QuietMs: new(50)})
		lab.Check(t, err)
		closed, err := c.Subscribe(ctx, control.EventSurfaceDrawn)
		lab.Check(t, err)
		stream, err := c.Subscribe(ctx, control.EventSurfaceDrawn, control.EventSessionState)
		lab.Check(t, err)
		defer stream.Close()
		closed.Close()
		_, err = closed.Next(ctx)
		want(t, err, control.ErrClosed)

		for x := range 100 {
			g.Display(0).Fill(image.Rect(x, 0, x+1, 1), color.White)
		}
		for x := range 100 {
			event, err := stream.Next(ctx)
			if drawn, _ := event.(control.SurfaceDrawnEvent); !slices.Equal(drawn.Rect, []int{x, 0, x + 1, 1}) {
				t.Fatalf("draw %d: %+v, %v", x, event, err)
			}
		}

		g.Close()
		event, err := stream.Next(ctx)
		if state, ok := event.(control.SessionStateEvent); !ok || state.Connected {
			t.Errorf("got %+v, %v", event, err)
		}
		_, err = stream.Next(ctx)
		want(t, err, control.ErrClosed)
	})
}

func TestClosingStopsTyping(t *testing.T) {
	eachTransport(t, func(ctx context.Context, t *testing.T, g *guest.Guest, c *control.Client) {
		ended := make(chan error)
		go func() { ended <- c.Paste(ctx, control.PasteParams{Text: "ab", CharDelayMs: new(uint32(600_000))}) }()
		_, err := g.WaitKeys(ctx, 2)
		lab.Check(t, err)
		c.Close()
		if err := <-ended; err == nil || ctx.Err() != nil {
			t.Errorf("the paste gave %v", err)
		}
	})
}
