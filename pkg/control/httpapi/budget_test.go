package httpapi_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
)

func (h *handler) Screenshot(ctx context.Context, _ control.ScreenshotParams) (control.ScreenshotResult, error) {
	h.rig.pictures.Add(1)
	dispatch.CallOf(ctx).AfterReply(func() { h.rig.pictures.Add(-1) })
	return control.ScreenshotResult{Data: make([]byte, 1<<16)}, nil
}

// stalled starts a request, and then neither writes nor reads.
func (r *rig) stalled(verb string, length int, sent string) net.Conn {
	ours, theirs := net.Pipe()
	r.conns <- theirs
	fmt.Fprintf(ours, "POST /v1/%s HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n", verb, length)
	if sent != "" {
		_, _ = io.WriteString(ours, sent)
	}
	return ours
}

func TestUnreadPicturesAreBounded(t *testing.T) {
	withRig(t, func(r *rig) {
		for range 20 {
			defer r.stalled("screenshot", 0, "").Close()
		}
		if synctest.Wait(); r.pictures.Load() != 8 {
			t.Errorf("%d pictures are held", r.pictures.Load())
		}
		r.expect("POST", "screenshot", "", "200")
	})
}

func TestBodiesShareABudget(t *testing.T) {
	withRig(t, func(r *rig) {
		most := strings.Repeat(" ", 1<<20)
		r.face.LeaveRoom(2 << 20)
		for range 2 {
			defer r.stalled("status", len(most)+1, most).Close()
		}
		synctest.Wait()
		r.expect("POST", "status", most[:300<<10], `429 {"status":429,"code":"queue_full"`)
		r.expect("POST", "send_key", "\ufeff"+key, "200")
		time.Sleep(31 * time.Second)
		r.expect("POST", "status", most[:300<<10], "200")
	})
}
