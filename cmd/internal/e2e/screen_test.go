package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
)

func TestScreenshotsEqualScreendump(t *testing.T) {
	for _, vga := range []string{"std", "qxl", "virtio"} {
		t.Run(vga, func(t *testing.T) {
			vm := lab.Linux(t, lab.Options{VGA: vga})
			client := drive(t, vm.URL())
			// The screen is idle, so the very first screenshot must be right.
			first, err := screenshots(t, client)()
			lab.Check(t, err)
			lab.ExpectPicture(t, vm.Picture, screenshots(t, client))
			if truth, err := vm.Picture(); err != nil || lab.Diff(first, truth, image.Rect(0, 0, 1280, 160)) != nil {
				t.Errorf("the first screenshot is %v, and not the screen: %v", first.Bounds(), err)
			}

			typeText(t, client, control.TypeTextParams{Text: "ls --color=always -l /bin/ | head -n 120; echo done >/dev/ttyS0\n"})
			lab.Eventually(t, func() error {
				// Screenshots during the scroll leave bands behind that must not be reused.
				if _, err := client.Screenshot(t.Context(), control.ScreenshotParams{}); err != nil || vm.Serial() != "done\n" {
					return errors.Join(err, errors.New("still scrolling"))
				}
				return nil
			})
			lab.ExpectPicture(t, vm.Picture, screenshots(t, client))
			lab.ExpectPicture(t, vm.Picture, captured(t, client, control.CaptureParams{Format: new(control.CaptureFormatRGBA)}))

			// A reset goes back to the firmware's text mode, where the guest is then frozen.
			changes := subscribe(t, client, "surface_changed")
			_, err = vm.QMP("system_reset", nil)
			lab.Check(t, err)
			if e := next[control.SurfaceChangedEvent](t, changes); e.Change != control.SurfaceChangeResized && e.Change != control.SurfaceChangeDestroyed {
				t.Errorf("got %+v", e)
			}
			_, err = vm.QMP("stop", nil)
			lab.Check(t, err)
			lab.ExpectPicture(t, vm.Picture, screenshots(t, client))
			_, err = vm.QMP("cont", nil)
			lab.Check(t, err)
			for width := 0; width != first.Bounds().Dx(); {
				width = next[control.SurfaceChangedEvent](t, changes).Width
			}
			lab.ExpectPicture(t, vm.Picture, screenshots(t, client))
		})
	}
}

// expectCursorIgnored checks that a cursor which really blinks passes for a still screen.
func expectCursorIgnored(t *testing.T, client *control.Client) {
	t.Helper()
	_, err := client.WaitStill(t.Context(), control.WaitStillParams{QuietMs: new(1500), TimeoutMs: patienceMs})
	lab.Check(t, err)
	// A machine that stalls for over a second makes a cursor stop and start, which is a change.
	lab.Eventually(t, func() error {
		_, err := client.WaitChange(t.Context(), control.WaitChangeParams{TimeoutMs: new(1200)})
		if !errors.Is(err, control.ErrTimeout) {
			return fmt.Errorf("a blink counted as a change: %w", err)
		}
		lab.ExpectError(t, err, control.ErrTimeout, "a cursor is blinking")
		return nil
	})
}

func TestTheCursorOfVGATextIsStill(t *testing.T) {
	// With nothing to boot from, the firmware stops at a message.
	vm := lab.Keys(t, lab.Options{VGA: "std"})
	_, err := vm.QMP("human-monitor-command", map[string]any{"command-line": "drive_del ide0-hd0"})
	lab.Check(t, err)
	_, err = vm.QMP("system_reset", nil)
	lab.Check(t, err)
	client := drive(t, vm.URL())
	expectStatus(t, client, `"width":720`)
	expectCursorIgnored(t, client)
}

func TestWaitsAndProbesOnABlinkingConsole(t *testing.T) {
	const roundTrip = 100 * time.Millisecond
	for _, vga := range []string{"qxl", "std"} {
		t.Run(vga, func(t *testing.T) {
			vm := lab.Linux(t, lab.Options{VGA: vga, Blink: true})
			client := drive(t, "--lossy", lab.NewRelay(t, vm.Addr(), lab.Delay(roundTrip)).URL())
			expectCursorIgnored(t, client)

			var samples []float64
			for i := range 16 {
				probe, err := client.ProbeLatency(t.Context(), control.ProbeLatencyParams{Key: []string{"x", "backspace"}[i%2]})
				lab.Check(t, err)
				samples = append(samples, probe.LatencyMs)
			}
			if t.Logf("%.1f", samples); slices.Min(samples) < float64(roundTrip.Milliseconds()) {
				t.Error("a blink was taken for an echo")
			}
			_, err := client.ProbeLatency(t.Context(), control.ProbeLatencyParams{Key: "ctrl", TimeoutMs: new(700)})
			lab.ExpectError(t, err, control.ErrTimeout, "changed no pixel")

			// The echo is a round trip away, so the old screen would pass for a still one.
			pressKeys(t, client, "w")
			still, err := client.WaitStill(t.Context(), control.WaitStillParams{QuietMs: new(10), ReactMs: patienceMs, TimeoutMs: patienceMs})
			if err != nil || !still.Changed {
				t.Fatalf("got %+v, %v", still, err)
			}
		})
	}
}

func TestWaitsOnAnXDesktop(t *testing.T) {
	x := lab.Xspice(t, lab.XOptions{})
	lab.Check(t, x.ParkPointer())
	client := drive(t, x.URL())
	rose, err := x.Run("convert", "rose:", "png24:-")
	lab.Check(t, err)
	_, err = client.WaitImage(t.Context(), control.WaitImageParams{PNG: []byte(rose), TimeoutMs: new(300)})
	lab.ExpectError(t, err, control.ErrTimeout)

	_, err = x.Start("display", "-borderwidth", "0", "-geometry", "+301+203", "rose:")
	lab.Check(t, err)
	found, err := client.WaitImage(t.Context(), control.WaitImageParams{PNG: []byte(rose), TimeoutMs: patienceMs})
	if err != nil || found.X != 301 || found.Y != 203 {
		t.Fatalf("got %+v, %v", found, err)
	}
	settle(t, client)
	lab.ExpectPicture(t, func() (image.Image, error) { return png.Decode(bytes.NewReader([]byte(rose))) },
		captured(t, client, control.CaptureParams{Region: &control.Region{X: found.X, Y: found.Y, Width: found.Width, Height: found.Height}}))
}

func TestWaitsFailWhenTheVMDies(t *testing.T) {
	vm := lab.Keys(t, lab.Options{})
	client := drive(t, "--reconnect", vm.URL())
	settle(t, client)
	failed := make(chan error)
	go func() {
		_, err := client.WaitChange(t.Context(), control.WaitChangeParams{TimeoutMs: patienceMs})
		failed <- err
	}()
	_, err := client.Status(t.Context())
	lab.Check(t, err)
	vm.Kill()
	lab.ExpectError(t, <-failed, control.ErrNotConnected)
	_, err = client.Capture(t.Context(), control.CaptureParams{})
	lab.ExpectError(t, err, control.ErrNotConnected)
}
