package e2e

import (
	"errors"
	"fmt"
	"image"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
)

func expectState(t *testing.T, states *control.Stream, connected, reconnecting bool, reason string) {
	t.Helper()
	if e := next[control.SessionStateEvent](t, states); e.Connected != connected || e.Reconnecting != reconnecting || !strings.Contains(e.Reason, reason) {
		t.Fatalf("session_state = %+v, want %v, %v and %q", e, connected, reconnecting, reason)
	}
}

// expectKeysGuest checks a key and the picture against the VM's own truth.
func expectKeysGuest(t *testing.T, client *control.Client, vm *lab.VM) {
	t.Helper()
	before := vm.Keys()
	lab.Check(t, client.SendKey(t.Context(), control.SendKeyParams{Scancode: 0x1E, State: "press"}))
	vm.ExpectKeys(t, append(before, 0x1E, 0x9E)...)
	lab.ExpectPicture(t, vm.Picture, screenshots(t, client))
}

// startWait begins a wait for a change that will not come, and gives its error.
func startWait(t *testing.T, client *control.Client) <-chan error {
	t.Helper()
	status, err := client.Status(t.Context())
	lab.Check(t, err)
	waited := make(chan error, 1)
	go func() {
		_, err := client.WaitChange(lab.Context(t), control.WaitChangeParams{Since: status.Frame})
		waited <- err
	}()
	// Nothing tells that a wait has begun. These round trips give it time to.
	for range 5 {
		_, err = client.Screenshot(t.Context(), control.ScreenshotParams{})
		lab.Check(t, err)
	}
	return waited
}

func TestTheVMDies(t *testing.T) {
	vm := lab.Keys(t, lab.Options{})
	d := serve(t, vm.URL())
	client := d.dial(t)
	expectKeysGuest(t, client, vm)
	expectStatus(t, client, `"mouse_mode":"relative"`, `"caps":false`, `"state":"connected","tls":false,"type":"cursor"`)
	events := subscribe(t, client, control.EventSessionState, control.EventLatency)
	if sample := next[control.LatencyEvent](t, events); sample.SampleMs <= 0 {
		t.Errorf("latency = %+v", sample)
	}
	waited := startWait(t, client)
	vm.Kill()
	if err := <-waited; !errors.Is(err, control.ErrCancelled) || !strings.Contains(err.Error(), "closed the connection") {
		t.Errorf("the wait ended with %v", err)
	}
	expectState(t, events, false, false, "the VM stopped")
	if status := exitStatus(t, d.Process); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestReconnectFetchesAFreshConsoleFile(t *testing.T) {
	var current atomic.Pointer[lab.VM]
	portal := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		vm := current.Load()
		if vm == nil {
			http.Error(w, "the VM is not running", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintf(w, "[virt-viewer]\ntype=spice\nhost=127.0.0.1\nport=%d\npassword=%s\n", vm.Port, vm.Password)
	}))
	defer portal.Close()
	current.Store(lab.Keys(t, lab.Options{Password: "first-ticket"}))
	d := serve(t, "--reconnect", "--url", portal.URL)
	client := d.dial(t)
	expectKeysGuest(t, client, current.Load())
	states := subscribe(t, client, control.EventSessionState)

	waited := startWait(t, client)
	current.Swap(nil).Kill()
	expectState(t, states, false, true, "closed the connection")
	expectStatus(t, client, `"spice_connected":false`, `"reason":"not connected`)
	_, stale := client.Screenshot(t.Context(), control.ScreenshotParams{})
	for _, err := range []error{<-waited, stale, client.SendKey(t.Context(), control.SendKeyParams{Scancode: 0x1C, State: "press"})} {
		if !errors.Is(err, control.ErrNotConnected) {
			t.Errorf("between connections: %v", err)
		}
	}

	vm := lab.Keys(t, lab.Options{Password: "second-ticket"})
	current.Store(vm)
	expectState(t, states, true, false, "")
	expectKeysGuest(t, client, vm)

	current.Store(nil)
	vm.Kill()
	expectState(t, states, false, true, "")
	vm = lab.Keys(t, lab.Options{Password: "third-ticket"})
	vm.Password = "expired-ticket"
	current.Store(vm)
	expectState(t, states, false, false, "may have expired")
	if status := exitStatus(t, d.Process); status != 1 || strings.Contains(d.Output(), "-ticket") {
		t.Errorf("exit status %d, or a ticket is in the log", status)
	}
}

func TestReconnectLeavesTheConsoleToAViewer(t *testing.T) {
	vm := lab.Keys(t, lab.Options{})
	d := serve(t, "--reconnect", vm.URL())
	client := d.dial(t)
	expectKeysGuest(t, client, vm)
	states := subscribe(t, client, control.EventSessionState)
	_, err := lab.SpicyScreenshot(vm.URL())
	lab.Check(t, err)
	expectState(t, states, false, true, "")
	expectState(t, states, false, false, "another viewer took the console")
	if status := exitStatus(t, d.Process); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestClipboardAndResizeWithTheRealAgent(t *testing.T) {
	x := lab.Xspice(t, lab.XOptions{Agent: true})
	client := drive(t, x.URL())
	copies := subscribe(t, client, control.EventClipboardChanged)
	expectStatus(t, client, `"agent_connected":true`, `"mouse_mode":"absolute"`)
	if got, err := client.ClipboardGet(t.Context()); err != nil || got.Text != nil {
		t.Fatalf("at first the clipboard is %v, %v", got.Text, err)
	}

	ours, theirs := strings.Repeat("ours: \"é\" 世\n\\", 1<<16), strings.Repeat("theirs: é 世\r\n", 1<<16)
	lab.Check(t, client.ClipboardSet(t.Context(), control.ClipboardSetParams{Text: ours}))
	lab.Eventually(t, func() error {
		if got, err := x.Clipboard(); got != ours {
			return fmt.Errorf("X has %d of %d bytes: %w", len(got), len(ours), err)
		}
		return nil
	})
	for range 2 {
		lab.Check(t, x.Copy(theirs))
		copied := next[control.ClipboardChangedEvent](t, copies)
		got, err := client.ClipboardGet(t.Context())
		if err != nil || *got.Text != theirs || copied.Bytes != 1<<20 {
			t.Fatalf("a copy of %d bytes was reported as %d: %v", len(theirs), copied.Bytes, err)
		}
	}
	err := client.ClipboardSet(t.Context(), control.ClipboardSetParams{Text: strings.Repeat("é", 8<<20+1)})
	if !errors.Is(err, control.ErrBadParams) || !strings.Contains(err.Error(), "text: 16777218 bytes") {
		t.Errorf("past the limit: %.200v", err)
	}

	size, err := client.Resize(t.Context(), control.ResizeParams{Width: 807, Height: 601})
	if err != nil || size.Width != 800 || size.Height != 600 {
		t.Fatalf("resize = %+v, %v", size, err)
	}
	expectStatus(t, client, `"height":600`, `"width":800`)
	lab.Check(t, x.ParkPointer())
	lab.ExpectPicture(t, x.Picture, screenshots(t, client), image.Rect(780, 580, 800, 600))
}

func TestMonitorsWithTheRealAgent(t *testing.T) {
	x := lab.Xspice(t, lab.XOptions{Agent: true, Env: []string{"QXL_NUM_HEADS=2"}})
	client := drive(t, "--monitors", "2", x.URL())
	expectMonitors := func(first, second string) {
		t.Helper()
		lab.Eventually(t, func() error {
			if layout, err := x.Run("xrandr", "--current"); !strings.Contains(layout, first) || !strings.Contains(layout, second) {
				return fmt.Errorf("X has %.600s: %w", layout, err)
			}
			return nil
		})
	}
	expectMonitors("1024x768+0+0", "1024x768+1024+0")
	_, err := client.Resize(t.Context(), control.ResizeParams{Width: 800, Height: 600})
	lab.Check(t, err)
	expectMonitors("800x600+0+0", "800x600+800+0")
	expectStatus(t, client, `"width":1600`)
}
