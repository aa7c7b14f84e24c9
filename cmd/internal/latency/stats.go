package latency

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

// Ms is a latency in milliseconds. It is +Inf for a key that was never answered, and NaN
// where there is nothing to go by.
type Ms float64

var never = Ms(math.Inf(1))

func toMs(d time.Duration) Ms { return Ms(d.Microseconds()) / 1000 }

func (m Ms) known() bool { return m < never }

func (m Ms) String() string {
	switch {
	case m == never:
		return "timeout"
	case !m.known():
		return "-"
	}
	return strconv.FormatFloat(float64(m), 'f', 2, 64)
}

// MarshalJSON gives null for what is no number.
func (m Ms) MarshalJSON() ([]byte, error) {
	if !m.known() {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(m), 'f', -1, 64), nil
}

// Percentiles are exact, by nearest rank: each is one of the values.
type Percentiles struct {
	Min Ms `json:"min"`
	P50 Ms `json:"p50"`
	P90 Ms `json:"p90"`
	P99 Ms `json:"p99"`
	Max Ms `json:"max"`
}

func percentiles(values []Ms) Percentiles {
	sorted := slices.Sorted(slices.Values(values))
	at := func(percent int) Ms {
		if len(sorted) == 0 {
			return Ms(math.NaN())
		}
		return sorted[max(1, (percent*len(sorted)+99)/100)-1]
	}
	return Percentiles{at(0), at(50), at(90), at(99), at(100)}
}

// Stats describes one target, or all of them.
type Stats struct {
	Name      string `json:"name,omitzero"`
	Samples   int    `json:"samples"`
	Timeouts  int    `json:"timeouts"`
	Prevented int    `json:"prevented"`
	// Latency ranks timeouts and prevented probes too. Measured has the samples alone.
	Latency   Percentiles `json:"latency_ms"`
	Measured  Percentiles `json:"measured_ms"`
	RoundTrip Percentiles `json:"round_trip_ms"`
	Error     string      `json:"error,omitzero"`
}

// Summary is a run in figures.
type Summary struct {
	Started     time.Time `json:"started"`
	Seconds     float64   `json:"seconds"`
	IntervalMs  Ms        `json:"interval_ms"`
	TimeoutMs   Ms        `json:"timeout_ms"`
	Keys        []string  `json:"keys"`
	Interrupted bool      `json:"interrupted"`
	Overall     Stats     `json:"overall"`
	Targets     []Stats   `json:"targets"`
}

// point is a latency at a time.
type point struct {
	at time.Duration
	ms Ms
}

// points sorts what is known of one target or more by kind.
type points struct{ samples, timeouts, prevented, trips []point }

// add takes in a series, and stands in for the probes that a slow one prevented. Each would
// have waited until the stall ended, and no less than a key usually does.
func (p *points) add(c Config, s Series) {
	first := len(p.samples)
	for _, probe := range s.Probes {
		if probe.TimedOut {
			p.timeouts = append(p.timeouts, point{probe.At, never})
		} else {
			p.samples = append(p.samples, point{probe.At, toMs(probe.Took)})
		}
	}
	usual := percentiles(values(p.samples[first:])).P50
	for _, probe := range s.Probes {
		for i := range c.prevented(probe) {
			later, ms := c.Interval*time.Duration(i+1), never
			if !probe.TimedOut {
				ms = max(usual, toMs(probe.Took-later))
			}
			p.prevented = append(p.prevented, point{probe.At + later, ms})
		}
	}
	for _, trip := range s.RoundTrips {
		p.trips = append(p.trips, point{trip.At, toMs(trip.Took)})
	}
}

func (p *points) stats() Stats {
	return Stats{
		Samples: len(p.samples), Timeouts: len(p.timeouts), Prevented: len(p.prevented),
		Latency:   percentiles(values(p.samples, p.prevented, p.timeouts)),
		Measured:  percentiles(values(p.samples)),
		RoundTrip: percentiles(values(p.trips)),
	}
}

func values(lists ...[]point) (all []Ms) {
	for _, list := range lists {
		for _, p := range list {
			all = append(all, p.ms)
		}
	}
	return all
}

func (r *Run) points() *points {
	var all points
	for _, s := range r.Series {
		all.add(r.Config, s)
	}
	return &all
}

// Summary works out the figures.
func (r *Run) Summary() Summary {
	summary := Summary{
		Started: r.Started.Truncate(time.Second), Seconds: r.Took.Round(time.Millisecond).Seconds(),
		IntervalMs: toMs(r.Interval), TimeoutMs: toMs(r.Timeout), Keys: r.Keys,
		Interrupted: r.Interrupted, Overall: r.points().stats(),
	}
	for _, s := range r.Series {
		var p points
		p.add(r.Config, s)
		stats := p.stats()
		if stats.Name = s.Name; s.Err != nil {
			stats.Error = s.Err.Error()
		}
		summary.Targets = append(summary.Targets, stats)
	}
	return summary
}

// Verdict says why a CI job should fail, if it should. A limit of zero is none.
func (s Summary) Verdict(maxP99 time.Duration) error {
	var faults []error
	failed := 0
	for _, t := range s.Targets {
		if t.Error != "" {
			failed++
		}
	}
	if failed > 0 {
		faults = append(faults, fmt.Errorf("%d of %d targets failed", failed, len(s.Targets)))
	} else if s.Overall.Samples == 0 {
		faults = append(faults, errors.New("nothing was measured"))
	}
	switch p99 := s.Overall.Latency.P99; {
	case maxP99 == 0:
	case p99 == never:
		faults = append(faults, fmt.Errorf("p99 is a timeout, which is over the limit of %v", maxP99))
	case p99 > toMs(maxP99):
		faults = append(faults, fmt.Errorf("p99 is %v ms, which is over the limit of %v", p99, maxP99))
	}
	return errors.Join(faults...)
}
