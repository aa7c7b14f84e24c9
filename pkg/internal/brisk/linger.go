package brisk

import "time"

const (
	// patience is about the CPU time that it takes to fall asleep and be woken twice.
	patience = 40 * time.Microsecond
	// maxLingers in a row bounds how long other sockets go unserved, since they are polled in a sleep.
	maxLingers = 8
)

// Lingering is a reader for requests. While each comes straight after the last reply it stays
// awake for the next, since waking takes longer than most requests do. One slow request ends that.
type Lingering struct {
	*Conn
	prompt int // reads in a row that took less than patience
}

func (l *Lingering) Read(p []byte) (int, error) {
	start := time.Now()
	if l.prompt%maxLingers != 0 {
		l.awakeUntil = start.Add(patience)
	}
	n, err := l.Conn.Read(p)
	l.awakeUntil = time.Time{}
	if l.prompt++; time.Since(start) > patience {
		l.prompt = 0
	}
	return n, err
}
