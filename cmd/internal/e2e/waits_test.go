package e2e

import (
	"bytes"
	"context"
	"image"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

func TestWaitsAreLimited(t *testing.T) {
	large := lab.PNG(t, image.NewGray(image.Rect(0, 0, 3000, 3000)))
	for name, c := range map[string]struct {
		most int
		wait func(context.Context, *control.Client) error
	}{
		"in number": {64, func(ctx context.Context, client *control.Client) error {
			_, err := client.WaitChange(ctx, control.WaitChangeParams{TimeoutMs: patienceMs})
			return err
		}},
		"in pixels": {2, func(ctx context.Context, client *control.Client) error {
			_, err := client.WaitImage(ctx, control.WaitImageParams{PNG: large, TimeoutMs: patienceMs})
			return err
		}},
	} {
		t.Run(name, func(t *testing.T) {
			d := serve(t, guest.New(t, guest.Options{}).URL())
			client, ended := d.dial(t), make(chan error, c.most+1)
			for range c.most + 1 {
				go func() { ended <- c.wait(t.Context(), client) }()
			}
			lab.ExpectError(t, <-ended, control.ErrQueueFull, "at most 64 requests")
			_, err := client.Capture(t.Context(), control.CaptureParams{})
			if lab.Check(t, err); len(ended) != 0 {
				t.Errorf("a second wait ended: %v", <-ended)
			}

			// A client that leaves gives its places back.
			client.Close()
			_, err = d.dial(t).WaitImage(t.Context(), control.WaitImageParams{PNG: large, TimeoutMs: new(0)})
			lab.ExpectError(t, err, control.ErrTimeout)
		})
	}
}

func TestCaptureShowsThePointerWhereItWasPut(t *testing.T) {
	g := guest.New(t, guest.Options{})
	client := drive(t, g.URL())
	cursor, err := g.Channel(lab.Context(t), guest.CursorChannel(0))
	lab.Check(t, err)
	// CURSOR_SET: visible at 5,5, one opaque red pixel.
	const cursorSet = 103
	cursor.Send(cursorSet, []byte("\x05\x00\x05\x00\x01"+"\x00\x00"+"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x01\x00\x00\x00\x00\x00"+"\x00\x00\xff\xff"))
	lab.Check(t, cursor.Ping(lab.Context(t)))
	lab.Check(t, g.WaitAbsolute(lab.Context(t)))
	expectStatus(t, client, `"mouse_mode":"absolute"`)
	_, err = client.MouseMove(t.Context(), control.MouseMoveParams{X: new(300), Y: new(200)})
	lab.Check(t, err)

	for _, shown := range []bool{true, false} {
		shot, err := client.Capture(t.Context(), control.CaptureParams{
			Region: &control.Region{X: 300, Y: 200, Width: 1, Height: 1}, Cursor: &shown, Format: new(control.CaptureFormatRGBA),
		})
		if err != nil || bytes.Equal(shot.Data, []byte{255, 0, 0, 255}) != shown {
			t.Errorf("with cursor %v: got %v, %v", shown, shot.Data, err)
		}
	}
}

func TestAModeChangeOverASlowLinkIsNeverBlack(t *testing.T) {
	g := guest.New(t, guest.Options{Width: 64, Height: 48})
	relay := lab.NewRelay(t, g.Addr(), func(int) (up, down lab.Shape) { return up, lab.Shape{Rate: 100_000} })
	client := drive(t, relay.URL())
	settle(t, client)
	changes, began := subscribe(t, client, "surface_changed"), time.Now()
	lab.Check(t, g.Display(0).Resize(320, 240))
	next[control.SurfaceChangedEvent](t, changes)
	got, err := screenshots(t, client)()
	lab.Check(t, err)
	lab.Check(t, lab.Diff(got, g.Display(0).Picture()))
	if took := time.Since(began); took < 2*time.Second {
		t.Errorf("the picture came in %v, too soon to have been taken for a black one", took)
	}
}
