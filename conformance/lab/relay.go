package lab

import (
	"bytes"
	"context"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Shape is what a relay does to one direction of one connection. The zero value passes all.
type Shape struct {
	Delay time.Duration // added to every byte
	Rate  int           // bytes a second; 0 is unlimited
	Chunk int           // bytes in a write, at most; 1 trickles
	Fault Fault
	After int64 // bytes that pass before Fault strikes
}

// Fault is a way for a connection to fail.
type Fault int

// The faults.
const (
	NoFault Fault = iota
	Cut           // both sides are closed
	Stall         // nothing more passes in this direction, and nothing is closed
)

// Plan shapes the nth connection, counted from 0 in order of arrival. A SPICE client's first
// is its main channel. up is towards the server.
type Plan func(n int) (up, down Shape)

// Delay is a plan that adds roundTrip to every connection, half in each direction.
func Delay(roundTrip time.Duration) Plan {
	return func(int) (up, down Shape) { return Shape{Delay: roundTrip / 2}, Shape{Delay: roundTrip / 2} }
}

// Relay is a loopback port that stands for a bad network in front of a server.
type Relay struct {
	Endpoint
	listener net.Listener
	stop     context.CancelFunc
	running  sync.WaitGroup

	mu    sync.Mutex
	links []*relayed
	hold  chan struct{} // open while the relay is stalled
}

type relayed struct {
	ctx context.Context
	cut context.CancelFunc
}

// StartRelay relays to the TCP address addr. plan may be nil.
func StartRelay(addr string, plan Plan) (*Relay, error) {
	l, err := net.Listen("tcp", loopback(0))
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	r := &Relay{Endpoint: Endpoint{Port: l.Addr().(*net.TCPAddr).Port}, listener: l, stop: stop}
	if plan == nil {
		plan = Delay(0)
	}
	r.running.Go(func() {
		for n := 0; ; n++ {
			client, err := l.Accept()
			if err != nil {
				return
			}
			link := &relayed{}
			link.ctx, link.cut = context.WithCancel(ctx)
			r.mu.Lock()
			r.links = append(r.links, link)
			r.mu.Unlock()
			up, down := plan(n)
			r.running.Go(func() { r.serve(link, client, addr, up, down) })
		}
	})
	return r, nil
}

// Connections returns how many connections have arrived.
func (r *Relay) Connections() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.links)
}

// Cut closes every connection now. New ones are still accepted.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, link := range r.links {
		link.cut()
	}
}

// Stall holds all traffic until resume is called. Nothing is lost.
func (r *Relay) Stall() (resume func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	hold := make(chan struct{})
	r.hold = hold
	return sync.OnceFunc(func() { close(hold) })
}

// Stop closes the port and every connection.
func (r *Relay) Stop() {
	r.listener.Close()
	r.stop()
	r.running.Wait()
}

func (r *Relay) serve(link *relayed, client net.Conn, addr string, up, down Shape) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(link.ctx, "tcp", addr)
	if err != nil {
		return
	}
	defer server.Close()
	r.running.Go(func() { r.carry(link, server, client, up) })
	r.running.Go(func() { r.carry(link, client, server, down) })
	<-link.ctx.Done()
}

type packet struct {
	data []byte
	due  time.Time
}

// carry reads ahead of its writes, so that a delay does not also limit the rate.
func (r *Relay) carry(link *relayed, to, from net.Conn, s Shape) {
	defer link.cut()
	inFlight := make(chan packet, 256)
	r.running.Go(func() {
		defer close(inFlight)
		buf := make([]byte, 64<<10)
		for {
			n, err := from.Read(buf)
			if err != nil {
				return
			}
			select {
			case inFlight <- packet{bytes.Clone(buf[:n]), time.Now().Add(s.Delay)}:
			case <-link.ctx.Done():
				return
			}
		}
	})
	var (
		sent int64
		free time.Time // when the line has finished with the bytes before
	)
	for s.Fault == NoFault || sent < s.After {
		p, ok := <-inFlight
		if !ok {
			r.pass(link, time.Now().Add(s.Delay)) // a stall hides the close too
			return
		}
		if s.Fault != NoFault {
			p.data = p.data[:min(int64(len(p.data)), s.After-sent)]
		}
		for piece := range slices.Chunk(p.data, s.pieceSize()) {
			if free.Before(p.due) {
				free = p.due
			}
			if s.Rate > 0 {
				free = free.Add(time.Duration(len(piece)) * time.Second / time.Duration(s.Rate))
			}
			if !r.pass(link, free) {
				return
			}
			if _, err := to.Write(piece); err != nil {
				return
			}
			sent += int64(len(piece))
		}
	}
	if s.Fault == Stall {
		<-link.ctx.Done()
	}
}

func (s Shape) pieceSize() int {
	switch {
	case s.Chunk > 0:
		return s.Chunk
	case s.Rate > 0:
		return max(1, s.Rate/200) // 5 ms of the line
	}
	return 64 << 10
}

// pass waits until due and for any stall to end, and reports whether the link is still up.
func (r *Relay) pass(link *relayed, due time.Time) bool {
	// Go's timers fire up to a millisecond late, so the kernel times the last stretch.
	const stretch = 2 * time.Millisecond
	if wait := time.Until(due) - stretch; wait > 0 {
		select {
		case <-time.After(wait):
		case <-link.ctx.Done():
		}
	}
	for link.ctx.Err() == nil && time.Now().Before(due) {
		left := unix.NsecToTimeval(max(0, time.Until(due)).Nanoseconds())
		_, _ = unix.Select(0, nil, nil, nil, &left) // the loop resumes an interrupted one
	}
	r.mu.Lock()
	hold := r.hold
	r.mu.Unlock()
	if hold != nil {
		select {
		case <-hold:
		case <-link.ctx.Done():
		}
	}
	return link.ctx.Err() == nil
}
