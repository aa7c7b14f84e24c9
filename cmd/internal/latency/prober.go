package latency

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
)

// prober keeps one key outstanding on a target, since a draw does not say which key caused it.
type prober struct {
	*Run
	client *control.Client
	series *Series

	turn     int  // the next of Keys
	inStep   bool // the last key was answered, so the next draw can only be the next key's
	answered bool // some key was
}

func (p *prober) press(ctx context.Context) (control.ProbeLatencyResult, error) {
	return p.client.ProbeLatency(ctx, control.ProbeLatencyParams{
		Key: p.Keys[p.turn], Region: p.Region, TimeoutMs: new(int(p.Timeout.Milliseconds())),
	})
}

// probe times one key, and returns when the next is due.
func (p *prober) probe(ctx context.Context) (due time.Time, err error) {
	called := time.Now()
	result, err := p.press(ctx)
	ended := time.Now()
	probe := Probe{Took: fromMs(result.LatencyMs)}
	switch {
	case err == nil:
		p.turn = (p.turn + 1) % len(p.Keys)
	case ctx.Err() != nil && !p.answered:
		return due, nil
	case errors.Is(err, control.ErrTimeout), errors.Is(err, control.ErrNotConnected), ctx.Err() != nil:
		// The key may be lost. A Backspace would then draw nothing, or erase what is not ours.
		p.turn = 0
		probe = Probe{Took: min(p.Timeout, ended.Sub(called)), TimedOut: true}
	default:
		return due, err
	}
	pressed := ended.Add(-probe.Took)
	probe.At = pressed.Sub(p.Started)

	// The first answer may be a screen that wakes up, and one after a timeout may be the late
	// echo of the key before. Neither is a sample.
	if p.inStep || probe.TimedOut {
		p.series.Probes = append(p.series.Probes, probe)
		if p.OnProbe != nil {
			p.OnProbe(probe)
		}
	}
	due = pressed.Add(p.Interval*time.Duration(1+p.prevented(probe)) - refresh/2)
	if err == nil && !p.answered {
		due = ended.Add(waking + rand.N(p.Interval)) // spreads a fleet's keys over the interval
	}
	if rested := ended.Add(rest); due.Before(rested) {
		due = rested
	}
	p.inStep, p.answered = err == nil, p.answered || err == nil
	if n := len(p.series.Probes); !p.answered && (n == maxUnanswered || n == p.Samples) {
		return due, fmt.Errorf("no key was answered: %w", err)
	}
	return due.Add(rand.N(refresh)), nil
}
