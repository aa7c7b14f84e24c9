package server

import (
	"net"
	"sync/atomic"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/brisk"
)

const (
	// sendBuffer lets a prompt reader ride out a burst. macOS would give 8 KiB.
	sendBuffer = 512 << 10
	// lastWords is how long a departing client may go without reading what it is owed.
	lastWords = time.Second
	// trickle is how much is written to a full socket before it counts as full no more.
	trickle = 1 << 10
)

// sink is the writing half of a client's socket. It takes one writer at a time.
type sink struct {
	socket  *net.UnixConn
	conn    *brisk.Conn
	onFull  func(full bool) // called before and after each wait for the client
	hurried atomic.Bool
	broken  atomic.Bool

	hasty bool   // while set, Write keeps what the socket does not take at once
	owed  []byte // what it kept, which goes before anything else
}

func newSink(socket *net.UnixConn, onFull func(bool)) *sink {
	_ = socket.SetWriteBuffer(sendBuffer)
	return &sink{socket: socket, conn: brisk.New(socket), onFull: onFull}
}

func (s *sink) failed() bool { return s.broken.Load() }

func (s *sink) owes() bool { return len(s.owed) > 0 }

// hurry makes a write fail if the client stops reading.
func (s *sink) hurry() {
	s.hurried.Store(true)
	_ = s.socket.SetWriteDeadline(time.Now().Add(lastWords))
}

// check ends the output after half a line, which no client could read past.
func (s *sink) check(err error) {
	if err != nil && !s.broken.Swap(true) {
		_ = s.socket.CloseWrite()
	}
}

// settle writes what is owed. If that fails, so does every later write.
func (s *sink) settle() {
	if owed := s.owed; len(owed) > 0 && !s.hasty {
		s.owed = nil
		_, _ = s.Write(owed)
	}
}

func (s *sink) Write(p []byte) (n int, err error) {
	s.settle()
	for n < len(p) && err == nil && !s.owes() {
		if s.hurried.Load() {
			s.hurry()
		}
		var wrote int
		if wrote, err = s.conn.Offer(p[n:]); wrote == 0 && err == nil {
			if s.hasty {
				break
			}
			s.onFull(true)
			wrote, err = s.socket.Write(p[n:min(n+trickle, len(p))])
			s.onFull(false)
		}
		n += wrote
	}
	if s.check(err); err != nil {
		return n, err
	}
	s.owed = append(s.owed, p[n:]...)
	return len(p), nil
}
