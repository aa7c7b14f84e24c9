package latency

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/spicectl/spicectl/pkg/control"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	ms   = time.Millisecond
	lost = time.Hour
)

// console answers probe_latency on synctest's clock, after the time that answer gives for
// its nth key. A negative time is the end of the session.
type console struct {
	answer func(n int) time.Duration
	keys   []string
}

func always(d time.Duration) *console { return except(d, -1, 0) }

func except(usual time.Duration, nth int, d time.Duration) *console {
	return &console{answer: func(n int) time.Duration {
		if n == nth {
			return d
		}
		return usual
	}}
}

func (c *console) Call(ctx context.Context, _ string, params, result any) error {
	p := params.(control.ProbeLatencyParams)
	took, timeout := c.answer(len(c.keys)), time.Duration(*p.TimeoutMs)*ms
	c.keys = append(c.keys, p.Key)
	switch {
	case took < 0:
		return control.Errorf(control.ErrCancelled, "the VM stopped")
	case !sleep(ctx, time.Now().Add(min(took, timeout))):
		return ctx.Err()
	case took > timeout:
		return control.Errorf(control.ErrTimeout, "the key changed no pixel")
	}
	result.(*control.ProbeLatencyResult).LatencyMs = took.Seconds() * 1000
	return nil
}

func (c *console) Watch(_ context.Context, _ []string, emit func(control.Event), _ func(error)) (func(), error) {
	emit(control.LatencyEvent{SampleMs: 0.25})
	return func() {}, nil
}

func (c *console) Close() error { return nil }

func (c *console) target() Target {
	return Target{Name: "vm", Dial: func(context.Context) (*control.Client, error) {
		return control.NewClient(c, control.HelloResult{SupportedEvents: []string{control.EventLatency}}), nil
	}}
}

func config(samples int) Config {
	return Config{Samples: samples, Interval: time.Second, Timeout: 10 * time.Second, Keys: []string{"x", "<"}}
}

// measure runs in no time. The run is interrupted at the limit.
func measure(t *testing.T, c Config, limit time.Duration, targets ...Target) (run *Run) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		run = Measure(ctx, targets, c)
	})
	return run
}

func TestTheFirstKeyIsNoSampleAndTheLastIsErased(t *testing.T) {
	vm := except(7*ms, 0, 900*ms)
	s := measure(t, config(4), lost, vm.target()).Summary()
	if got := strings.Join(vm.keys, ""); got != "x<x<x<" {
		t.Errorf("pressed %s", got)
	}
	if o := s.Overall; o.Samples != 4 || o.Latency != (Percentiles{7, 7, 7, 7, 7}) || o.RoundTrip.P50 != 0.25 || s.Verdict(7*ms) != nil {
		t.Errorf("got %+v", s)
	}
	if s.Verdict(6*ms) == nil {
		t.Error("a p99 of 7 ms passed a limit of 6")
	}
}

// A guest that draws only on a timer is the worst case: each answer pulls the next key towards
// one phase, and then every sample is the same.
func TestKeysFallAtEveryPhaseOfTheDisplayTimer(t *testing.T) {
	for _, interval := range []time.Duration{MinInterval, 7 * refresh, time.Second} {
		vm := &console{answer: func(int) time.Duration { return refresh - time.Duration(time.Now().UnixNano())%refresh }}
		c := config(6000)
		c.Interval = interval
		run := measure(t, c, 10*time.Hour, vm.target())
		var thirds [3]int
		for _, p := range run.Series[0].Probes {
			thirds[(p.Took-1)*3/refresh]++
		}
		// The bounds are eight standard deviations out.
		if slices.Min(thirds[:]) < 1700 || slices.Max(thirds[:]) > 2300 {
			t.Errorf("every %v: %v keys in the timer's thirds", interval, thirds)
		}
		if mean := run.Took / 6000; (mean - interval).Abs() > 2*ms {
			t.Errorf("every %v: the mean interval is %v", interval, mean)
		}
	}
}

func TestAStallCountsForTheProbesItPrevented(t *testing.T) {
	o := measure(t, config(40), lost, except(2*ms, 5, 9500*ms).target()).Summary().Overall
	// Nine keys would have waited from 8.5 s down to 0.5 s, so the 45th of 49 waited 5.5 s.
	if o.Prevented != 9 || o.Latency != (Percentiles{2, 2, 5500, 9500, 9500}) || o.Measured.P90 != 2 {
		t.Errorf("got %+v", o)
	}
}

func TestASteadilySlowLinkLooksNoFasterForWhatItPrevented(t *testing.T) {
	o := measure(t, config(10), lost, always(1100*ms).target()).Summary().Overall
	if o.Prevented != 10 || o.Latency != o.Measured || o.Latency.Min != 1100 {
		t.Errorf("got %+v", o)
	}
}

func TestALostKeyIsATimeoutAndSpoilsNothingAfterIt(t *testing.T) {
	vm := except(3*ms, 2, lost)
	s := measure(t, config(20), lost, vm.target()).Summary()
	if got := strings.Join(vm.keys[:6], ""); got != "x<xx<x" {
		t.Errorf("pressed %s", got)
	}
	o := s.Overall
	if o.Samples != 19 || o.Timeouts != 1 || o.Measured.Max != 3 || o.Latency.P50 != 3 || o.Latency.P99 != never {
		t.Errorf("got %+v", o)
	}
	if s.Verdict(0) != nil || s.Verdict(time.Hour) == nil {
		t.Errorf("without a limit: %v; with one: %v", s.Verdict(0), s.Verdict(time.Hour))
	}
}

func TestALateEchoIsNotTakenForTheNextKey(t *testing.T) {
	vm := &console{answer: func(n int) time.Duration { return map[int]time.Duration{2: lost, 3: -49 * ms}[n] + 50*ms }}
	if o := measure(t, config(8), lost, vm.target()).Summary().Overall; o.Latency.Min != 50 {
		t.Errorf("got %+v", o)
	}
}

func TestDeadTargetsDoNotStopTheRest(t *testing.T) {
	refused := Target{Name: "off", Dial: func(context.Context) (*control.Client, error) { return nil, errors.New("refused") }}
	targets := slices.Repeat([]Target{refused}, 2*maxConnecting)
	targets = append(targets, except(ms, 4, -1).target(), always(lost).target(), always(ms).target())
	s := measure(t, config(10), lost, targets...).Summary()
	dies, deaf, sound := s.Targets[64], s.Targets[65], s.Targets[66]
	if dies.Samples != 3 || !strings.Contains(dies.Error, "the VM stopped") {
		t.Errorf("one that dies: %+v", dies)
	}
	if deaf.Timeouts != 3 || deaf.Latency.Min != never || !strings.Contains(deaf.Error, "changed no pixel") {
		t.Errorf("one that draws nothing: %+v", deaf)
	}
	if err := s.Verdict(0); sound.Samples != 10 || err == nil || err.Error() != "66 of 67 targets failed" {
		t.Errorf("a sound one: %+v, and the verdict %v", sound, err)
	}
}

func TestAnInterruptKeepsWhatWasMeasured(t *testing.T) {
	sound, stalled := always(ms), except(ms, 5, lost)
	run := measure(t, config(0), 10*time.Second, sound.target(), stalled.target())
	s := run.Summary()
	if !s.Interrupted || s.Verdict(0) != nil || run.Took != 10*time.Second+grace {
		t.Errorf("after %v: %+v", run.Took, s)
	}
	if s.Targets[0].Samples < 7 || len(sound.keys)%2 != 0 {
		t.Errorf("%d samples, with the keys %v", s.Targets[0].Samples, sound.keys)
	}
	if s.Targets[1].Samples != 4 || s.Targets[1].Timeouts != 1 {
		t.Errorf("the stall at the end is hidden: %+v", s.Targets[1])
	}
}

func TestProbesWaitForTheFleetButNotForATargetThatHangs(t *testing.T) {
	after := func(d time.Duration) Target {
		return Target{Dial: func(ctx context.Context) (*control.Client, error) {
			time.Sleep(d)
			return always(ms).target().Dial(ctx)
		}}
	}
	run := measure(t, config(1), lost, after(0), after(1500*ms), after(3*time.Second), after(time.Minute))
	if first := run.Series[0].Probes[0].At; first < 3*time.Second || first > 8*time.Second {
		t.Errorf("the first sample was at %v", first)
	}
}
