// Package latency measures key-to-screen latency on any number of consoles at once, and
// reports it. It knows targets and the control client, but neither SPICE nor the command line.
package latency

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
)

const (
	// refresh is the period of QEMU's display timer. Jitter that is uniform over exactly
	// this long puts keys at every phase of the timer equally often.
	refresh = 30 * time.Millisecond
	// rest is how long probe_latency holds a key back after a draw. A key that is due sooner
	// would follow that draw by a fixed time, and so lock to the timer after all.
	rest = 100 * time.Millisecond
	// waking is the same after the first key, while it watches for a cursor that the key woke.
	waking = 1250 * time.Millisecond
	// MinInterval leaves room for a rest, the jitter and the answer.
	MinInterval = 200 * time.Millisecond

	maxConnecting = 32              // at once, so that a fleet's first frames do not all arrive together
	straggling    = 2 * time.Second // with no new connection, after which the others begin
	maxUnanswered = 3               // timeouts, with no answer ever, after which a target is given up
	grace         = 2 * time.Second // for the probe that is under way at an interrupt
)

// Target is a console to measure.
type Target struct {
	Name string // holds no secret
	Dial func(context.Context) (*control.Client, error)
}

// Config says how to measure.
type Config struct {
	Samples  int // probes for each target; 0 goes on until the context ends
	Interval time.Duration
	Timeout  time.Duration
	Keys     []string // pressed in turn
	Region   *control.Region
	// OnProbe, if set, is called for each probe that counts, from any goroutine.
	OnProbe func(Probe)
}

// Probe is one key.
type Probe struct {
	At       time.Duration // when it was pressed, from the start of the run
	Took     time.Duration // until it was answered or given up
	TimedOut bool
}

// Series is all that was measured on one target.
type Series struct {
	Name       string
	Probes     []Probe
	RoundTrips []Probe // of the network alone
	Err        error   // why it ended early
}

// Run is a finished measurement.
type Run struct {
	Config
	Started     time.Time
	Took        time.Duration
	Interrupted bool
	Series      []Series
}

// Measure probes every target at once. When ctx ends it returns what it has.
func Measure(ctx context.Context, targets []Target, c Config) *Run {
	r := &Run{Config: c, Started: time.Now(), Series: make([]Series, len(targets))}
	connecting := make(chan struct{}, maxConnecting)
	dialled, begin := make(chan struct{}, len(targets)), make(chan struct{})
	var running sync.WaitGroup
	for i, target := range targets {
		running.Go(func() {
			s := &r.Series[i]
			s.Name = target.Name
			connecting <- struct{}{}
			client, err := target.Dial(ctx)
			<-connecting
			dialled <- struct{}{}
			if err != nil && ctx.Err() != nil {
				err = errors.New("interrupted while connecting")
			}
			if s.Err = err; err == nil {
				defer client.Close()
				<-begin
				s.Err = r.measure(ctx, client, s)
			}
		})
	}
	awaitFleet(dialled, len(targets))
	close(begin)
	running.Wait()
	r.Took, r.Interrupted = time.Since(r.Started), ctx.Err() != nil
	return r
}

// awaitFleet waits until connecting is over, since that work would be measured as latency.
// Targets that hang cost nothing, and are not waited for.
func awaitFleet(dialled <-chan struct{}, targets int) {
	for range targets {
		select {
		case <-dialled:
		case <-time.After(straggling):
			return
		}
	}
}

func (r *Run) measure(ctx context.Context, client *control.Client, s *Series) error {
	// Calls outlast ctx a little. Otherwise we could not know whether the last key was typed.
	calls, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()

	trips, err := client.Subscribe(calls, control.EventLatency)
	if err != nil {
		return err
	}
	var listening sync.WaitGroup
	defer listening.Wait()
	defer trips.Close()
	listening.Go(func() {
		for event, err := trips.Next(calls); err == nil; event, err = trips.Next(calls) {
			if e, ok := event.(control.LatencyEvent); ok {
				took := fromMs(e.SampleMs)
				s.RoundTrips = append(s.RoundTrips, Probe{At: max(0, time.Since(r.Started)-took), Took: took})
			}
		}
	})

	p := prober{Run: r, client: client, series: s}
	for due := time.Now(); (r.Samples == 0 || len(s.Probes) < r.Samples) && sleep(ctx, due); {
		if due, err = p.probe(calls); err != nil {
			return err
		}
	}
	// Finishing the round takes the last character off the screen again.
	for ; p.turn != 0 && calls.Err() == nil; p.turn = (p.turn + 1) % len(r.Keys) {
		if _, err := p.press(calls); err != nil {
			break // the measurement is whole, whatever became of the console since
		}
	}
	return nil
}

// prevented returns how many more probes fell due while this one was outstanding.
func (c Config) prevented(p Probe) int { return int(max(0, p.Took-1) / c.Interval) }

// sleep reports whether the time came before ctx ended.
func sleep(ctx context.Context, until time.Time) bool {
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(until)):
	}
	return ctx.Err() == nil
}

func fromMs(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }
