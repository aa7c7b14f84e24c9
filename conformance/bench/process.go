//go:build linux

package main

import (
	"errors"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
)

// settle waits until a process has been all but idle for a tenth of a second.
func settle(p *lab.Process) error {
	for start := time.Now(); time.Since(start) < lab.Patience; {
		used, err := cpuDuring(p, func() error { time.Sleep(100 * time.Millisecond); return nil })
		if err != nil || used < 2*time.Millisecond {
			return err
		}
	}
	return errors.New("it never went idle")
}

// cpuDuring returns the CPU time that a process uses while f runs.
func cpuDuring(p *lab.Process, f func() error) (time.Duration, error) {
	before, beforeErr := p.CPUTime()
	err := f()
	after, afterErr := p.CPUTime()
	return after - before, errors.Join(beforeErr, err, afterErr)
}

// peakMemory samples a process until the returned function is called.
func peakMemory(p *lab.Process) func() lab.Memory {
	stop, done := make(chan struct{}), make(chan struct{})
	var most lab.Memory
	go func() {
		defer close(done)
		for tick := time.Tick(5 * time.Millisecond); ; {
			now, _ := p.Memory() // the work itself reports a process that has died
			most.Resident, most.Private = max(most.Resident, now.Resident), max(most.Private, now.Private)
			select {
			case <-tick:
			case <-stop:
				return
			}
		}
	}()
	return func() lab.Memory {
		close(stop)
		<-done
		return most
	}
}
