package e2e

import (
	"errors"
	"fmt"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/spicectl/spicectl/cmd/internal/latency"
	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

// These measure `spicectl latency` itself. Run them with -benchtime 1x.
//
// The Linux guest echoes in its kernel. Its shell takes 2 ms for a letter and 15 ms for
// Backspace, and a median between two such peaks wanders.

// through measures a real guest behind a relay that adds a round trip.
func through(b *testing.B, vm *lab.VM, roundTrip time.Duration) latency.Percentiles {
	relay := lab.NewRelay(b, vm.Addr(), lab.Delay(roundTrip))
	defer relay.Stop()
	o := startLatency(b, relay.URL(), "--samples=199", "--interval=270ms").summary(b, 0).Overall
	if o.Timeouts > 0 {
		b.Fatalf("%d keys timed out", o.Timeouts)
	}
	return o.Latency
}

// BenchmarkLatencyAddedRoundTrip shows whether 40 ms of network moves the median by 40 ms.
func BenchmarkLatencyAddedRoundTrip(b *testing.B) {
	vm := lab.Linux(b, lab.Options{Echo: true})
	for b.Loop() {
		near, far := through(b, vm, 0), through(b, vm, 40*time.Millisecond)
		b.ReportMetric(float64(near.P50), "ms-p50-near")
		b.ReportMetric(float64(far.P50), "ms-p50-far")
		b.ReportMetric(float64(far.P50-near.P50), "ms-moved")
	}
}

// BenchmarkLatencyBlinkingCursor shows whether a cursor's draws pass for answers, which behind
// 100 ms of network would give samples of less.
func BenchmarkLatencyBlinkingCursor(b *testing.B) {
	for _, blink := range []bool{false, true} {
		b.Run(fmt.Sprint("blink=", blink), func(b *testing.B) {
			vm := lab.Linux(b, lab.Options{Echo: true, Blink: blink})
			if blink {
				still, err := vm.Picture()
				lab.Check(b, err)
				lab.Eventually(b, func() error {
					if now, err := vm.Picture(); err != nil || lab.Diff(now, still) == nil {
						return errors.Join(err, errors.New("the cursor does not blink"))
					}
					return nil
				})
			}
			for b.Loop() {
				l := through(b, vm, 100*time.Millisecond)
				for unit, ms := range map[string]latency.Ms{"ms-min": l.Min, "ms-p50": l.P50, "ms-p90": l.P90, "ms-p99": l.P99} {
					b.ReportMetric(float64(ms), unit)
				}
			}
		})
	}
}

// BenchmarkLatencyFleet has one process probe 200 built-in guests once a second each. They
// answer at once, so the whole latency is what the tool and the machine add.
func BenchmarkLatencyFleet(b *testing.B) {
	const sessions = 200
	args := []string{"--samples=30", "--interval=1s"}
	for range sessions {
		args = append(args, guest.New(b, guest.Options{Unrecorded: true}).URL())
	}
	for b.Loop() {
		run := startLatency(b, args...)
		s := run.summary(b, 0)
		if s.Overall.Samples != 30*sessions {
			b.Fatalf("%d keys timed out", s.Overall.Timeouts)
		}
		state := run.cmd.ProcessState
		peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
		if runtime.GOOS == "darwin" { // bytes there, and KiB on Linux
			peak /= 1024
		}
		b.ReportMetric(peak/sessions, "peak-MiB/session")
		b.ReportMetric(float64(s.Overall.Latency.P50), "ms-p50")
		b.ReportMetric(float64(s.Overall.Latency.P99), "ms-p99")
		b.ReportMetric(100*(state.UserTime()+state.SystemTime()).Seconds()/s.Seconds, "%-of-a-core")
	}
}
