// Package server is the control socket: framing, the handshake, one client at a time, and
// the event queue. It knows the protocol, but no SPICE.
package server

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"time"

	"golang.org/x/sys/unix"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
)

const (
	// helloGrace is how long a client that has not said hello keeps others out.
	helloGrace = 5 * time.Second
	// acceptRetry is the pause after a failed accept, as when descriptors have run out.
	acceptRetry = 100 * time.Millisecond
)

// Serve answers one client at a time until ctx ends. Then it closes the listener, answers
// waiting requests with ctx's cause, sends the client what is owed, and returns.
func Serve(ctx context.Context, l *Listener, backend dispatch.Backend, log *slog.Logger) {
	defer l.Close()
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()
	var current *conn
	for {
		socket, err := l.AcceptUnix()
		switch {
		case errors.Is(err, net.ErrClosed):
			if current != nil {
				current.evict(context.Cause(ctx))
			}
			return
		case err != nil:
			log.Warn("cannot accept a control client", "error", err)
			time.Sleep(acceptRetry)
		case current == nil || current.yield():
			current = serveConn(ctx, socket, backend.Open(), log)
		default:
			refuse(socket)
		}
	}
}

// yield reports whether the next client may have the socket, after waiting for the clean-up
// of one that has gone.
func (c *conn) yield() bool {
	switch {
	case c.alive.Err() != nil || hungUp(c.socket):
		c.out.hurry()
		<-c.done
	case !c.greeted.Load() && time.Since(c.since) > helloGrace:
		c.evict(control.Errorf(control.ErrNoHelloYet, "no hello came in %v, and another client wants the socket", helloGrace))
	default:
		return false
	}
	return true
}

// hungUp asks the kernel, since the reader may not have reached the end of the input yet.
func hungUp(socket *net.UnixConn) bool {
	gone := true // if the socket is already closed
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN | pollHangup}}
			for err = unix.EINTR; errors.Is(err, unix.EINTR); {
				_, err = unix.Poll(fds, 0)
			}
			gone = fds[0].Revents&pollHangup != 0
		})
	}
	return gone
}

func refuse(socket *net.UnixConn) {
	out := newOutput(socket)
	out.reply(&dispatch.Call{Err: control.Errorf(control.ErrBusy, "another client is connected")})
	out.flush()
	go hangUp(socket)
}

// hangUp ends a connection whose client may still be writing. Closing at once would fail
// that client's write, or reset its read, before it had seen our last line.
func hangUp(socket *net.UnixConn) {
	_ = socket.CloseWrite()
	_ = socket.SetReadDeadline(time.Now().Add(lastWords))
	_, _ = io.Copy(io.Discard, socket)
	_ = socket.Close()
}
