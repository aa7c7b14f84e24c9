// Package brisk reads and writes a socket without waking the runtime's monitor thread. It knows
// nothing of the project.
//
// An ordinary system call wakes that thread in an idle process, and it then polls every 20 µs. That
// costs a small message more than all our own work on it. A call on a non-blocking socket returns
// at once, so the runtime need not hear of it. The monitor is still what preempts long work and
// polls the network meanwhile, so much input or output wakes it as usual, and so does [Rouse].
package brisk

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

const (
	// maxCall is the most bytes for a call of which the runtime does not hear.
	maxCall = 64 << 10
	// The monitor is woken once this many bytes have been read with no pause.
	maxRun = 1 << 10
	// Other sockets are polled each time that this many bytes have been written.
	longWrite = 1 << 20
)

// Conn is a socket, with its deadlines and errors. It takes one reader and one writer at a time.
type Conn struct {
	net.Conn
	raw         syscall.RawConn
	read, write transfer
	run         int       // bytes read since the socket was last waited for
	written     int       // since the last Rouse
	awakeUntil  time.Time // a read does not sleep before this
}

// transfer is a call in progress. It is kept, since a closure for each call would allocate.
type transfer struct {
	attempt func(fd uintptr) (done bool)
	p       []byte
	n       int
	err     error
}

// Socket is a TCP or Unix connection.
type Socket interface {
	net.Conn
	syscall.Conn
}

// New wraps a socket.
func New(s Socket) *Conn {
	c := &Conn{Conn: s}
	c.raw, _ = s.SyscallConn() // fails only for a nil socket
	c.read.attempt = func(fd uintptr) bool {
		for ; ; yield() {
			if c.read.n, c.read.err = read(fd, c.read.p); !wouldBlock(c.read.err) {
				return true
			}
			if c.awakeUntil.IsZero() || time.Until(c.awakeUntil) < 0 {
				c.run = 0
				return false
			}
		}
	}
	c.write.attempt = func(fd uintptr) bool {
		c.write.n, c.write.err = write(fd, c.write.p)
		return true
	}
	return c
}

func wouldBlock(err error) bool { return errors.Is(err, syscall.EAGAIN) }

func (t *transfer) do(op string, with func(func(uintptr) bool) error, p []byte) (int, error) {
	t.p = p
	err := with(t.attempt)
	switch t.p = nil; {
	case err != nil:
		return 0, err
	case t.err != nil:
		return 0, os.NewSyscallError(op, t.err)
	}
	return t.n, nil
}

func (c *Conn) Read(p []byte) (int, error) {
	if len(p) == 0 || len(p) > maxCall {
		return c.Conn.Read(p)
	}
	n, err := c.read.do("read", c.raw.Read, p)
	if c.run += n; c.run > maxRun {
		c.run = 0
		wakeMonitor()
	}
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

// Offer writes as much of the first 64 KiB of p as the socket takes without waiting.
func (c *Conn) Offer(p []byte) (int, error) {
	n, err := c.write.do("write", c.raw.Write, p[:min(len(p), maxCall)])
	if c.written += n; c.written >= longWrite {
		c.written = 0
		Rouse()
	}
	if wouldBlock(err) {
		err = nil
	}
	return n, err
}

func (c *Conn) Write(p []byte) (int, error) {
	n, err := c.Offer(p)
	if n == len(p) || err != nil {
		return n, err
	}
	more, err := c.Conn.Write(p[n:])
	return n + more, err
}

// Rouse keeps other sockets served while the caller does long work. The thread that found the
// caller's input was the one that polls, and nothing would take its place for 10 ms at least.
func Rouse() {
	wakeMonitor()
	go func() {}() // the thread that is woken for this stays to poll
}

func wakeMonitor() { _, _ = syscall.Read(-1, nil) }
