package input

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/spicectl/spicectl/pkg/internal/keymap"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	keyA    keymap.Code = 0x1E
	keyB    keymap.Code = 0x30
	keyLeft keymap.Code = 0xE04B
)

var errGone = errors.New("the session ended")

// server is the far end of an inputs channel. It logs each keyboard byte and pointer message.
type server struct {
	batches bool
	in      chan wire.Message

	mu       sync.Mutex
	log      []string
	times    []time.Time
	messages int
	stall    chan struct{} // while open, Send blocks
	fault    error

	absolute bool
	dropped  int  // moves for the other mouse mode
	mute     bool // it does not acknowledge those
	closed   bool
}

func (s *server) PeerHas(uint) bool { return s.batches }

func (s *server) Read() (wire.Message, error) {
	m, ok := <-s.in
	if !ok {
		return m, io.EOF
	}
	return m, nil
}

func (s *server) Send(kind uint16, body []byte) error {
	s.mu.Lock()
	stall := s.stall
	s.mu.Unlock()
	if stall != nil {
		<-stall
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fault != nil {
		return s.fault
	}
	if kind == wire.InputsMouseMotion && s.absolute || kind == wire.InputsMousePosition && !s.absolute {
		if s.dropped++; s.dropped%wire.MotionAckBunch == 0 && !s.mute && !s.closed {
			s.in <- wire.Message{Type: wire.InputsMotionAck, At: time.Now()}
		}
		return nil
	}
	s.messages++
	add := func(format string, args ...any) {
		s.log, s.times = append(s.log, fmt.Sprintf(format, args...)), append(s.times, time.Now())
	}
	switch r := wire.NewReader(body); kind {
	case wire.InputsKeyDown, wire.InputsKeyUp:
		for code := binary.LittleEndian.Uint32(body); code != 0; code >>= 8 {
			add("%02X", code&0xFF)
		}
	case wire.InputsKeyScancode:
		for _, b := range body {
			add("%02X", b)
		}
	case wire.InputsMouseMotion:
		add("by(%d,%d)/%d", r.I32(), r.I32(), r.U16())
	case wire.InputsMousePosition:
		add("to(%d,%d)/%d@%d", r.U32(), r.U32(), r.U16(), r.U8())
	case wire.InputsMousePress:
		add("+%d/%d", r.U8(), r.U16())
	case wire.InputsMouseRelease:
		add("-%d/%d", r.U8(), r.U16())
	}
	return nil
}

func (s *server) set(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// rig is a queue, an owner and a server, on a fake clock.
type rig struct {
	*testing.T
	*server
	q     *Queue
	o     *Owner
	frame atomic.Uint64
}

// offline runs f with a queue whose channel is not up yet.
func offline(t *testing.T, f func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t}
		r.q = New(r.frame.Load)
		r.o = r.q.NewOwner()
		f(r)
		r.q.Close(errGone)
	})
}

// online runs f against a server that takes batches of keys, and against one that does not.
func online(t *testing.T, f func(*rig)) {
	for _, batches := range []bool{true, false} {
		offline(t, func(r *rig) {
			r.connect(batches, 0)
			f(r)
		})
	}
}

func (r *rig) connect(batches bool, lights uint16) {
	s := &server{batches: batches, in: make(chan wire.Message, 64)}
	r.server = s
	go func() { _ = r.q.Run(s) }()
	r.Cleanup(func() { s.set(func() { s.closed = true; close(s.in) }) })
	r.tell(wire.InputsInit, wire.Body{}.U16(lights))
}

func (r *rig) setMode(absolute bool) {
	r.set(func() { r.absolute = absolute })
	r.q.SetMouseMode(absolute)
}

func (r *rig) tell(kind uint16, body []byte) {
	r.in <- wire.Message{Type: kind, Body: body, At: time.Now()}
	r.pass(time.Nanosecond)
}

func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) submit(jobs ...Job) (last *Ticket) {
	r.Helper()
	for _, job := range jobs {
		var err error
		if last, err = r.o.Submit(job, nil); err != nil {
			r.Fatal(err)
		}
	}
	return last
}

func (r *rig) text(s string, delay time.Duration) Job {
	r.Helper()
	job, err := Text(keymap.US(), s, delay)
	if err != nil {
		r.Fatal(err)
	}
	return job
}

// take returns what the server has received since the last call, and when.
func (r *rig) take() (log string, times []time.Time) {
	r.set(func() {
		log, times = strings.Join(r.log, " "), r.times
		r.log, r.times = nil, nil
	})
	return log, times
}

// expectNow checks what has arrived with no time passing.
func (r *rig) expectNow(want string) []time.Time {
	r.Helper()
	got, times := r.take()
	if got != want {
		r.Fatalf("the server got\n%s\nwant\n%s", got, want)
	}
	return times
}

// expect checks all that arrives in the end.
func (r *rig) expect(want string) []time.Time {
	r.Helper()
	r.pass(time.Hour)
	return r.expectNow(want)
}

func (r *rig) expectEnd(t *Ticket, want error) Sent {
	r.Helper()
	sent, err := t.Wait(r.Context())
	if !errors.Is(err, want) {
		r.Fatalf("the job ended with %v, want %v", err, want)
	}
	return sent
}

func (r *rig) leave() {
	r.Helper()
	if err := r.o.Leave(r.Context()); err != nil {
		r.Fatal(err)
	}
}
