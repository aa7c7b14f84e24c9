package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
)

// subscribe opens a stream for the length of the test.
func subscribe(t testing.TB, client *control.Client, names ...string) *control.Stream {
	t.Helper()
	stream, err := client.Subscribe(t.Context(), names...)
	lab.Check(t, err)
	t.Cleanup(stream.Close)
	return stream
}

// next returns the stream's next event of type E, skipping others.
func next[E control.Event](t testing.TB, stream *control.Stream) E {
	t.Helper()
	for ctx := lab.Context(t); ; {
		event, err := stream.Next(ctx)
		lab.Check(t, err)
		if e, ok := event.(E); ok {
			return e
		}
	}
}

// screenshots gives the client's picture in the form that lab.ExpectPicture takes.
func screenshots(t testing.TB, client *control.Client) func() (image.Image, error) {
	return func() (image.Image, error) {
		shot, err := client.Screenshot(t.Context(), control.ScreenshotParams{})
		if err != nil {
			return nil, err
		}
		return png.Decode(bytes.NewReader(shot.Data))
	}
}

func captured(t testing.TB, client *control.Client, p control.CaptureParams) func() (image.Image, error) {
	return func() (image.Image, error) {
		shot, err := client.Capture(t.Context(), p)
		switch {
		case err != nil:
			return nil, err
		case shot.Format == control.CaptureFormatRGBA:
			return &image.RGBA{Pix: shot.Data, Stride: 4 * shot.Width, Rect: image.Rect(0, 0, shot.Width, shot.Height)}, nil
		}
		return png.Decode(bytes.NewReader(shot.Data))
	}
}

var patienceMs = new(int(lab.Patience.Milliseconds()))

func settle(t testing.TB, client *control.Client) {
	t.Helper()
	_, err := client.WaitStill(t.Context(), control.WaitStillParams{TimeoutMs: patienceMs})
	lab.Check(t, err)
}

func pressKeys(t testing.TB, client *control.Client, keys string) {
	t.Helper()
	_, err := client.Press(lab.Context(t), control.PressParams{Keys: keys})
	lab.Check(t, err)
}

func typeText(t testing.TB, client *control.Client, p control.TypeTextParams) {
	t.Helper()
	_, err := client.TypeText(lab.Context(t), p)
	lab.Check(t, err)
}

// expectStatus waits until the status, as JSON, holds every part.
func expectStatus(t *testing.T, client *control.Client, parts ...string) {
	t.Helper()
	lab.Eventually(t, func() error {
		status, err := client.Status(t.Context())
		lab.Check(t, err)
		text, _ := json.Marshal(status)
		for _, part := range parts {
			if !strings.Contains(string(text), part) {
				return fmt.Errorf("status lacks %s: %s", part, text)
			}
		}
		return nil
	})
}
