//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/spicectl/spicectl/conformance/lab"
)

// cpuTime reads a process's own clock, which is finer than the ticks in /proc.
func cpuTime(pid int) time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|2), &t) // what clock_getcpuclockid gives
	return time.Duration(t.Nano())
}

// settle waits until a process has been all but idle for a tenth of a second.
func settle(pid int) error {
	for start := time.Now(); time.Since(start) < lab.Patience; {
		before := cpuTime(pid)
		time.Sleep(100 * time.Millisecond)
		if cpuTime(pid)-before < 2*time.Millisecond {
			return nil
		}
	}
	return errors.New("it never went idle")
}

// memory returns a process's resident and private memory, in MiB. Private pages are those
// that no file backs.
func memory(pid int) (resident, private float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range strings.Lines(string(status)) {
		_, _ = fmt.Sscanf(line, "VmRSS: %f", &resident)
		_, _ = fmt.Sscanf(line, "RssAnon: %f", &private)
	}
	return resident / 1024, private / 1024
}

// peakMemory samples a process until the returned function is called.
func peakMemory(pid int) func() (resident, private float64) {
	stop, done := make(chan struct{}), make(chan struct{})
	var mostResident, mostPrivate float64
	go func() {
		defer close(done)
		for tick := time.Tick(5 * time.Millisecond); ; {
			resident, private := memory(pid)
			mostResident, mostPrivate = max(mostResident, resident), max(mostPrivate, private)
			select {
			case <-tick:
			case <-stop:
				return
			}
		}
	}()
	return func() (float64, float64) {
		close(stop)
		<-done
		return mostResident, mostPrivate
	}
}
