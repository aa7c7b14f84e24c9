package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

func TestDigestEvents(t *testing.T) {
	g := guest.New(t, guest.Options{})
	lab.Check(t, g.Display(0).PaintDigest(guest.Digest{Frame: 100, Hash: 0xfedcba98}))
	stream := subscribe(t, drive(t, g.URL()), "digest_updated")
	if e := next[control.DigestUpdatedEvent](t, stream); e.FrameCounter != 100 || e.FramebufferHash != 0xfedcba98 || len(e.Events) != 0 {
		t.Errorf("the digest that was already there came as %+v", e)
	}

	for i, c := range []struct {
		event guest.DigestEvent
		want  string
	}{
		{guest.DigestEvent{Kind: guest.DigestKeypress, Fields: [4]uint32{'é', 2}}, `"keypress":{"scancode":2,"timestamp_ms":9,"unicode":"é"}`},
		{guest.DigestEvent{Kind: guest.DigestKeypress, Fields: [4]uint32{0xd800}}, `"keypress":{"scancode":0,"timestamp_ms":9,"unicode":"�"}`},
		{guest.DigestEvent{Kind: guest.DigestLineRendered, Fields: [4]uint32{3}}, `"line_rendered":{"row":3,"timestamp_ms":9}`},
		{
			guest.DigestEvent{Kind: guest.DigestSceneTransition, Fields: [4]uint32{3, 1}},
			`"scene_transition":{"from":"stream_exercise","timestamp_ms":9,"to":"booting"}`,
		},
		{
			guest.DigestEvent{Kind: guest.DigestBootloaderDecision, Fields: [4]uint32{1, 4}},
			`"bootloader_decision":{"attempt":4,"choice":"ignore","timestamp_ms":9}`,
		},
		{guest.DigestEvent{Kind: guest.DigestPasteReceived, Fields: [4]uint32{23, 1}}, `"paste_received":{"correct":true,"len":23,"timestamp_ms":9}`},
		{guest.DigestEvent{Kind: guest.DigestBootloaderTimeout}, `"bootloader_timeout":{"timestamp_ms":9}`},
		{
			guest.DigestEvent{Kind: guest.DigestModeSwitch, Fields: [4]uint32{1, 2, 3, 4}},
			`"mode_switch":{"applied_h":4,"applied_w":3,"requested_h":2,"requested_w":1,"timestamp_ms":9}`,
		},
		{guest.DigestEvent{Kind: guest.DigestModeCycle, Fields: [4]uint32{5, 0}}, `"mode_cycle":{"count":5,"interrupted":false,"timestamp_ms":9}`},
	} {
		c.event.TimestampMs = 9
		lab.Check(t, g.Display(0).PaintDigest(guest.Digest{Frame: uint32(i), Events: []guest.DigestEvent{c.event}}))
		e := next[control.DigestUpdatedEvent](t, stream)
		got, err := json.Marshal(e.Events)
		if want := "[{" + c.want + "}]"; err != nil || string(got) != want || e.FrameCounter != uint32(i) {
			t.Errorf("frame %d came as frame %d with %s, %v; want %s", i, e.FrameCounter, got, err, want)
		}
	}
}

// A real server shows a digest in a window, away from the usual corner, and then one in the corner.
func TestDigestOnXspice(t *testing.T) {
	x := lab.Xspice(t, lab.XOptions{})
	stream := subscribe(t, drive(t, x.URL()), "digest_updated")
	for frame, geometry := range []string{"+101+57", "+828+556"} {
		code, err := guest.Digest{Frame: uint32(frame)}.Image()
		lab.Check(t, err)
		path := filepath.Join(x.Dir, fmt.Sprint(frame, ".png"))
		lab.Check(t, os.WriteFile(path, lab.PNG(t, code), 0o600))
		_, err = x.Start("display", "-borderwidth", "0", "-geometry", geometry, path)
		lab.Check(t, err)
		if e := next[control.DigestUpdatedEvent](t, stream); e.FrameCounter != uint32(frame) {
			t.Errorf("got frame %d, want %d", e.FrameCounter, frame)
		}
	}
}
