package conformance

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"sync"
)

// tap stands between a mutant's daemon and the guest, for faults on the SPICE side.
type tap struct {
	mu      sync.Mutex
	toGuest map[byte]net.Conn // by channel type
	stalled sync.RWMutex      // while it is locked, nothing comes from the guest
}

func tapSpice(m *mutant) *tap {
	t := &tap{toGuest: map[byte]net.Conn{}}
	m.before = append(m.before, func() {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			panic(err)
		}
		context.AfterFunc(m.ctx, func() { listener.Close() })
		m.inner.Port = listener.Addr().(*net.TCPAddr).Port
		m.tasks.Go(func() {
			for daemon, err := listener.Accept(); err == nil; daemon, err = listener.Accept() {
				m.tasks.Go(func() { t.serve(m, daemon) })
			}
		})
	})
	return t
}

func (t *tap) serve(m *mutant, daemon net.Conn) {
	defer daemon.Close()
	guest, err := net.Dial("tcp", net.JoinHostPort(m.Host, fmt.Sprint(m.Port)))
	if err != nil {
		return
	}
	defer guest.Close()
	link := make([]byte, 21) // up to the channel's type
	if _, err := io.ReadFull(daemon, link); err != nil {
		return
	}
	t.mu.Lock()
	t.toGuest[link[20]] = guest
	t.mu.Unlock()
	_, _ = guest.Write(link)
	m.tasks.Go(func() {
		_, _ = io.Copy(gated{daemon, &t.stalled}, guest)
		daemon.Close()
	})
	_, _ = io.Copy(guest, daemon)
}

// send writes a message, with a mini header, as if the daemon had.
func (t *tap) send(channel byte, kind uint16, body []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if guest := t.toGuest[channel]; guest != nil {
		header := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint16(nil, kind), uint32(len(body)))
		_, _ = guest.Write(append(header, body...))
	}
}

type gated struct {
	to   io.Writer
	gate *sync.RWMutex
}

func (g gated) Write(p []byte) (int, error) {
	g.gate.RLock()
	defer g.gate.RUnlock()
	return g.to.Write(p)
}
