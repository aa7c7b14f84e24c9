package control

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/spicectl/spicectl/pkg/internal/lines"
)

// MaxReply is the most bytes that a client reads as one reply: the base64 of the largest
// legal screenshot, which has 64 Mi pixels, and some room around it.
const MaxReply = (64<<20)*4/3*4 + 1<<20

// socket is the [Transport] of the control socket.
type socket struct {
	conn   net.Conn
	lastID atomic.Int64
	// One goroutine writes whole lines, so that a cancelled call cannot leave half of one.
	outgoing chan []byte
	alive    context.Context // its cause is why the connection ended
	end      context.CancelCauseFunc
	running  sync.WaitGroup

	subscribing chan struct{} // a lock that can be waited for under a context

	mu       sync.Mutex
	pending  map[RequestID]chan<- serverLine
	watchers map[*watcher]struct{}
}

// serverLine is a reply or an event.
type serverLine struct {
	ID     *RequestID     `json:"id"`
	Result jsontext.Value `json:"result"`
	Error  *Error         `json:"error"`
	Event  string         `json:"event"`
	Data   jsontext.Value `json:"data"`

	payload []byte // lifted from Result
}

func newSocket(conn net.Conn) *socket {
	s := &socket{
		conn: conn, outgoing: make(chan []byte), subscribing: make(chan struct{}, 1),
		pending: map[RequestID]chan<- serverLine{}, watchers: map[*watcher]struct{}{},
	}
	s.alive, s.end = context.WithCancelCause(context.Background())
	s.running.Go(s.write)
	s.running.Go(func() {
		s.end(s.read())
		_ = conn.Close()
	})
	return s
}

func (s *socket) Close() error {
	s.end(ErrClosed)
	_ = s.conn.Close()
	s.running.Wait()
	return nil
}

func (s *socket) Call(ctx context.Context, method string, params, result any) error {
	id := IntID(s.lastID.Add(1))
	send := func() error { return s.roundTrip(ctx, id, method, params, result) }
	if outcome, ok := OutcomeOf(method); ok {
		return outcome.Await(ctx, s, id, send)
	}
	return send()
}

func (s *socket) roundTrip(ctx context.Context, id RequestID, method string, params, result any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	line, err := json.Marshal(struct {
		ID     RequestID `json:"id"`
		Method string    `json:"method"`
		Params any       `json:"params"`
	}{id, method, params})
	if err != nil {
		return Errorf(ErrBadParams, "%v", err)
	}
	line = append(line, '\n')
	replies := make(chan serverLine, 1)
	s.mu.Lock()
	s.pending[id] = replies
	s.mu.Unlock()
	defer s.claim(id)

	for outgoing := s.outgoing; ; {
		select {
		case outgoing <- line:
			outgoing = nil
		case reply := <-replies:
			return reply.into(result)
		case <-ctx.Done():
			return ctx.Err()
		case <-s.alive.Done():
			if len(replies) == 0 { // a reply that came just before the end still counts
				return context.Cause(s.alive)
			}
		}
	}
}

// claim removes a pending call, and returns where its reply goes.
func (s *socket) claim(id RequestID) chan<- serverLine {
	s.mu.Lock()
	defer s.mu.Unlock()
	replies := s.pending[id]
	delete(s.pending, id)
	return replies
}

func (l serverLine) into(result any) error {
	switch {
	case l.Error != nil:
		return l.Error
	case result == nil:
		return nil
	}
	return decodeResult(l.Result, l.payload, result)
}

func (s *socket) write() {
	for {
		select {
		case line := <-s.outgoing:
			// After a failed write the reader ends too, and it may have the server's reason.
			_, _ = s.conn.Write(line)
		case <-s.alive.Done():
			return
		}
	}
}

func (s *socket) read() error {
	r := lines.NewReader(s.conn, MaxReply)
	for {
		var l lifter
		err := r.NextTo(&l)
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("%w by the server", ErrClosed)
		} else if err != nil {
			return fmt.Errorf("%w: %w", ErrClosed, err)
		}
		text, line := l.text.Bytes(), serverLine{payload: l.payload()}
		if err := json.Unmarshal(text, &line); err != nil {
			if bytes.HasPrefix(text, []byte("HTTP/")) {
				return fmt.Errorf("%w: this is an HTTP socket, not a control socket", ErrClosed)
			}
			return fmt.Errorf("%w: the server sent a bad line: %w", ErrClosed, err)
		}
		switch {
		case line.Event != "":
			event, err := DecodeEvent(line.Event, line.Data)
			if err != nil {
				return fmt.Errorf("%w: the server sent a bad %s event: %w", ErrClosed, line.Event, err)
			}
			s.deliver(event)
		case line.ID != nil:
			if replies := s.claim(*line.ID); replies != nil {
				replies <- line
			}
		case line.Error != nil: // busy, or a line too long: the server closes next
			return line.Error
		}
	}
}
