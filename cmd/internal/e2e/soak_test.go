package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/httpclient"
)

// visit is one client's stay: some of everything, and often an abrupt end.
func visit(ctx context.Context, rng *rand.Rand, client *control.Client) error {
	defer client.Close()
	ctx, leave := context.WithTimeout(ctx, time.Duration(rng.IntN(600))*time.Millisecond)
	defer leave()
	stream, err := client.Subscribe(ctx, client.Server.SupportedEvents[:1+rng.IntN(len(client.Server.SupportedEvents))]...)
	if err == nil {
		defer stream.Close()
	}
	calls := []struct {
		verb   string
		params map[string]any
	}{
		{"status", nil},
		{"stats", nil},
		{"screenshot", nil},
		{"screenshot", map[string]any{"format": "rgba"}},
		{"capture", map[string]any{"format": "jpeg", "max_width": 500}},
		{"wait_change", nil},
		{"wait_still", nil},
		{"type_text", map[string]any{"text": "Some Text\n"}},
		{"send_key", map[string]any{"scancode": 42, "state": "down"}},
		{"clipboard_set", map[string]any{"text": strings.Repeat("x", rng.IntN(100_000))}},
	}
	for err == nil {
		call := calls[rng.IntN(len(calls))]
		err = client.Call(ctx, call.verb, call.params, nil)
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, control.ErrBusy) {
		return nil // the socket's last client may still be leaving
	}
	return err
}

// TestSoak runs for SPICECTL_SOAK, which `make soak` sets to twenty minutes. Memory is judged
// only in a run of five minutes or more, since it takes one or two to level off.
func TestSoak(t *testing.T) {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("SPICECTL_SOAK"), "3s"))
	lab.Check(t, err)
	x := lab.Xspice(t, lab.XOptions{Agent: true})
	lab.Check(t, x.ParkPointer())
	busy, err := x.Start("xterm", "-geometry", "160x50+0+0", "-e", "while sleep 0.02; do head -c 90 /dev/urandom | base64 -w0; echo; done")
	lab.Check(t, err)
	httpSocket := lab.SocketPath(t)
	d := serve(t, x.URL(), "--http-socket", httpSocket)
	d.dial(t).Close()
	descriptors := func() int { return len(lab.Must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", d.Pid())))(t)) }

	var resident []float64
	rng := rand.New(rand.NewPCG(1, 1))
	for start := time.Now(); time.Since(start) < length || len(resident) < 4; {
		dial, path := control.Dial, d.Socket
		if rng.IntN(2) == 0 {
			dial, path = httpclient.Dial, httpSocket
		}
		client, err := dial(t.Context(), path)
		lab.Check(t, err)
		lab.Check(t, visit(t.Context(), rng, client))
		resident = append(resident, lab.Must(d.Memory())(t).Resident)
	}

	var quarters []float64
	for part := range slices.Chunk(resident[len(resident)%4:], len(resident)/4) {
		quarters = append(quarters, slices.Sorted(slices.Values(part))[len(part)/2])
	}
	t.Logf("%d clients; median resident MiB in each quarter: %.1f; %d descriptors", len(resident), quarters, descriptors())
	if length >= 5*time.Minute && quarters[3] > quarters[1]*1.1 {
		t.Error("memory grew")
	}
	lab.Eventually(t, func() error {
		if n := descriptors(); n > 20 {
			return fmt.Errorf("%d descriptors are open", n)
		}
		return nil
	})
	lab.Check(t, busy.Signal(syscall.SIGSTOP))
	lab.ExpectPicture(t, x.Picture, screenshots(t, d.dial(t)), image.Rect(992, 736, 1024, 768)) // less the pointer
	busy.Kill()
}
