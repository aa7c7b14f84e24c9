package server

import (
	"bufio"
	"math"
	"net"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/internal/backlog"
)

const (
	// maxEvents is the queue's length while the socket is full. At other times it is
	// unbounded: a burst that outruns our own writer is not the client's fault.
	maxEvents = 256
	// burstGap is the least time between events that their producers write. Those that come
	// faster are left to the pump, and share its writes.
	burstGap = 250 * time.Microsecond
)

// output writes whole lines to a client. A client that does not read holds up its own
// replies, and so its own requests, but never the producer of an event.
type output struct {
	*sink
	events *backlog.Queue[control.Event]

	mu        sync.Mutex
	w         *bufio.Writer // keeps its first error, after which lines go nowhere
	lastEvent time.Time     // that its producer wrote
}

func newOutput(socket *net.UnixConn) *output {
	o := &output{events: backlog.New[control.Event](math.MaxInt)}
	o.sink = newSink(socket, func(full bool) {
		if full {
			o.events.SetLimit(maxEvents)
		} else {
			o.events.SetLimit(math.MaxInt)
		}
	})
	o.w = bufio.NewWriterSize(o.sink, 64<<10)
	return o
}

// emit writes a lone event on the spot, since waking the pump would take longer than that.
func (o *output) emit(e control.Event) {
	written := o.atOnce(func() bool {
		now := time.Now()
		if now.Sub(o.lastEvent) < burstGap || !o.events.Empty() {
			return false
		}
		o.lastEvent = now
		o.writeEvent(e)
		return true
	})
	if !written {
		o.events.Put(e, control.Reliable(e))
	}
}

// replyAtOnce sends a small reply unless that could mean waiting.
func (o *output) replyAtOnce(call *dispatch.Call) (sent bool) {
	return o.atOnce(func() bool {
		o.writeReply(call)
		return true
	})
}

// atOnce sends what write buffers, if the output is free. It never waits: what the socket does
// not take is left to the pump.
func (o *output) atOnce(write func() (wrote bool)) bool {
	if !o.mu.TryLock() {
		return false
	}
	defer o.mu.Unlock()
	if o.owes() {
		return false
	}
	o.hasty = true
	wrote := write()
	if wrote {
		_ = o.w.Flush()
	}
	if o.hasty = false; o.owes() {
		o.events.Wake()
	}
	return wrote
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
	o.settle()
	o.writeEvents()
	_ = o.w.Flush()
}

// reply buffers a reply, after the events that came before it.
func (o *output) reply(call *dispatch.Call) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.writeReply(call)
}

func (o *output) writeReply(call *dispatch.Call) {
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
	if o.events.Empty() {
		return
	}
	events, dropped := o.events.Take()
	for _, e := range events {
		o.writeEvent(e)
	}
	if dropped > 0 {
		o.writeEvent(control.DroppedEvent{Count: uint32(min(dropped, math.MaxUint32))})
	}
}

func (o *output) writeEvent(e control.Event) {
	o.text(`{"event":"`, e.EventName(), `","data":`)
	_, _ = o.w.Write(dispatch.AppendEvent(o.w.AvailableBuffer(), e))
	o.text("}\n")
}

func (o *output) text(parts ...string) {
	for _, part := range parts {
		_, _ = o.w.WriteString(part)
	}
}
