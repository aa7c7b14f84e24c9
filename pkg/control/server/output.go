package server

import (
	"bufio"
	"cmp"
	"errors"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/internal/backlog"
)

const (
	// maxEvents is the queue's length while the socket is full. At other times it is
	// unbounded: a burst that outruns our own writer is not the client's fault.
	maxEvents = 256
	// sendBuffer lets a prompt reader ride out a burst. macOS would give 8 KiB.
	sendBuffer = 512 << 10
	// lastWords is how long a departing client may go without reading what it is owed.
	lastWords = time.Second
)

// output writes whole lines to a client. A client that does not read holds up its own
// replies, and so its own requests, but never the producer of an event.
type output struct {
	socket  *net.UnixConn
	raw     syscall.RawConn
	events  *backlog.Queue[control.Event]
	hurried atomic.Bool
	broken  atomic.Bool

	mu sync.Mutex
	w  *bufio.Writer // keeps its first error, after which lines go nowhere
}

func newOutput(socket *net.UnixConn) *output {
	_ = socket.SetWriteBuffer(sendBuffer)
	o := &output{socket: socket, events: backlog.New[control.Event](math.MaxInt)}
	o.raw, _ = socket.SyscallConn() // fails only for a nil socket
	o.w = bufio.NewWriterSize(o, 64<<10)
	return o
}

func (o *output) emit(e control.Event) { o.events.Put(e, control.Reliable(e)) }

func (o *output) failed() bool { return o.broken.Load() }

// hurry makes a write fail if the client stops reading.
func (o *output) hurry() {
	o.hurried.Store(true)
	_ = o.socket.SetWriteDeadline(time.Now().Add(lastWords))
}

// pump writes events until done is closed.
func (o *output) pump(done <-chan struct{}) {
	for {
		select {
		case <-o.events.Ready():
			o.flush()
		case <-done:
			return
		}
	}
}

func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.writeEvents()
	_ = o.w.Flush()
}

// reply buffers a reply, after the events that came before it.
func (o *output) reply(call *dispatch.Call) {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer call.Replied()
	o.writeEvents()
	o.text("{")
	if id := call.ID.String(); id != "" {
		o.text(`"id":`, id, ",")
	}
	if call.Err != nil {
		o.text(`"ok":false,"error":`)
		o.check(dispatch.WriteJSON(o.w, call.Err))
	} else {
		o.text(`"ok":true,"result":`)
		o.check(call.WriteResult(o.w))
	}
	o.text("}\n")
}

func (o *output) writeEvents() {
	events, dropped := o.events.Take()
	if dropped > 0 {
		events = append(events, control.DroppedEvent{Count: uint32(min(dropped, math.MaxUint32))})
	}
	for _, e := range events {
		o.text(`{"event":"`, e.EventName(), `","data":`)
		_, _ = o.w.Write(dispatch.AppendEvent(o.w.AvailableBuffer(), e))
		o.text("}\n")
	}
}

func (o *output) text(parts ...string) {
	for _, part := range parts {
		_, _ = o.w.WriteString(part)
	}
}

// check ends the output after half a line, which no client could read past.
func (o *output) check(err error) {
	if err != nil && !o.broken.Swap(true) {
		_ = o.socket.CloseWrite()
	}
}

// Write is the socket's, but bounds the event queue for as long as it would block.
func (o *output) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		if o.hurried.Load() {
			o.hurry()
		}
		waitErr := o.raw.Write(func(fd uintptr) (done bool) {
			var wrote int
			wrote, err = syscall.Write(int(fd), p[n:])
			n += max(wrote, 0)
			if errors.Is(err, syscall.EAGAIN) {
				o.events.SetLimit(maxEvents)
				return false
			}
			o.events.SetLimit(math.MaxInt)
			return true
		})
		if errors.Is(err, syscall.EINTR) {
			err = nil
		}
		err = cmp.Or(waitErr, err)
	}
	o.check(err)
	return n, err
}
