package latency

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// Live follows a run as it goes. Its Add method is a [Config.OnProbe].
type Live struct {
	// CSV, if set, gets each sample at once, so that even a killed run leaves them: one
	// latency a line, in seconds.
	CSV io.Writer

	mu               sync.Mutex
	probes, timeouts int
	last, worst      time.Duration
	err              error
}

// Add takes a probe.
func (l *Live) Add(p Probe) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.probes++; p.TimedOut {
		l.timeouts++
		return
	}
	l.last, l.worst = p.Took, max(l.worst, p.Took)
	if l.CSV != nil && l.err == nil {
		_, l.err = fmt.Fprintf(l.CSV, "%.6f\n", p.Took.Seconds())
	}
}

// Err returns the first failure to write the CSV.
func (l *Live) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// Show writes progress to w until stop is called: in place on a terminal, and otherwise a
// line every ten seconds. total is 0 for a run without end.
func (l *Live) Show(w io.Writer, terminal bool, total int) (stop func()) {
	const clearLine = "\r\x1b[K"
	period, format, last := 10*time.Second, "%s\n", ""
	if terminal {
		period, format, last = 250*time.Millisecond, clearLine+"%s", clearLine
	}
	done := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		for tick := time.Tick(period); ; {
			fmt.Fprintf(w, format, l.progress(total))
			select {
			case <-tick:
			case <-done:
				fmt.Fprint(w, last)
				return
			}
		}
	})
	return func() {
		close(done)
		showing.Wait()
	}
}

func (l *Live) progress(total int) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.probes == 0 {
		return "connecting, and waiting for a calm screen"
	}
	line := fmt.Sprint("probes: ", l.probes)
	if total > 0 {
		line += fmt.Sprint(" of ", total)
	}
	if line += fmt.Sprint(", timeouts: ", l.timeouts); l.probes > l.timeouts {
		line += fmt.Sprintf(", last: %v ms, worst: %v ms", toMs(l.last), toMs(l.worst))
	}
	return line
}
