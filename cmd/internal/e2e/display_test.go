package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
)

// statsWhen waits until the display's counters are as wanted.
func statsWhen(t *testing.T, client *control.Client, wanted func(control.DisplayStats) bool) (d control.DisplayStats) {
	t.Helper()
	lab.Eventually(t, func() error {
		stats, err := client.Stats(t.Context())
		if d = stats.Display; err == nil && !wanted(d) {
			err = fmt.Errorf("stats are %+v", d)
		}
		return err
	})
	return d
}

func TestPreferredCompressionReachesTheServer(t *testing.T) {
	vm := lab.Keys(t, lab.Options{})
	for want, flags := range map[string][]string{"lz4": nil, "quic": {"--preferred-compression", "quic"}} {
		d := serve(t, append(flags, vm.URL())...)
		client := d.dial(t)
		lab.ExpectPicture(t, vm.Picture, screenshots(t, client))
		statsWhen(t, client, func(d control.DisplayStats) bool {
			return d.Images[want] > 0 && d.BytesIn > 0 && d.MarksReceived > 0 && d.MessagesReceived > d.MarksReceived
		})
		d.Stop()
	}
}

func TestStatsFollowALossyVideo(t *testing.T) {
	x := lab.Xspice(t, lab.XOptions{NoSurfaces: true, Env: []string{"XSPICE_STREAMING_VIDEO=all"}})
	client := drive(t, "--lossy", x.URL())
	player, err := x.Start("animate", "-delay", "4", "-size", "160x120", "gradient:red-blue", "gradient:green-white")
	lab.Check(t, err)
	defer player.Kill()
	d := statsWhen(t, client, func(d control.DisplayStats) bool { return d.StreamsActive == 1 && d.Streams[0].FramesDecodedOk > 2 })
	if s := d.Streams[0]; s.Codec != "mjpeg" || s.Width != 160 || s.CreatedAtSecs <= 0 || s.DestroyedAtSecs != nil ||
		d.Decodes["mjpeg"].DecodesTotal < s.FramesReceived {
		t.Errorf("while it plays, stats are %+v", d)
	}
	lab.Check(t, player.Signal(syscall.SIGSTOP))
	d = statsWhen(t, client, func(d control.DisplayStats) bool { return d.StreamsActive == 0 })
	if s := d.StreamsRecentlyDestroyed[0]; *s.DestroyedAtSecs <= s.CreatedAtSecs || d.StreamsDestroyedTotal != d.StreamsCreatedTotal {
		t.Errorf("after it has stopped, stats are %+v", d)
	}
}
