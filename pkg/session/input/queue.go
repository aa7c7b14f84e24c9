// Package input is the one ordered, paced and bounded queue for a session's keys and
// pointer. It knows the inputs channel and keyboards, and nothing of the screen beyond
// its frame counter.
package input

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/notify"
)

// The most that may wait in a queue. A character, key event or pointer event is one item.
const (
	maxJobs  = 4096
	maxItems = 1 << 18
)

// closeGrace bounds the time that Close spends on delivering the last keys.
const closeGrace = time.Second

// Why a job was refused, or did not finish.
var (
	ErrFull = fmt.Errorf("the input queue is full: it holds %d requests, or %d characters and events", maxJobs, maxItems)
	// ErrStopped is for a job that was stopped, or was queued behind one of its owner's that was.
	ErrStopped = errors.New("the input was stopped before all of it was sent")
	// ErrRelativePointer is for a position, when the guest has only a mouse.
	ErrRelativePointer = errors.New("the guest has only a relative pointer, so it takes dx and dy but no position; " +
		"for an absolute one, give it a USB tablet (in QEMU, -device qemu-xhci -device usb-tablet) or run spice-vdagent in it")
	// ErrNoPosition is for a relative move of an absolute pointer that has not been placed yet.
	ErrNoPosition = errors.New("the guest's pointer is absolute, and dx and dy count from the last position given: move it to an x and y first")
)

// Sent says when a job went out.
type Sent struct {
	Serial uint64    // rises with each job, from 1
	Frame  uint64    // the screen's frame just before the first message
	At     time.Time // just before the first message; zero if nothing was sent
	End    time.Time // just after the last message
	Chars  int       // characters typed, for a Text
}

// Queue sends jobs one at a time, in the order of their submission. It has no goroutine:
// whoever makes a message due writes it, so a lone key goes out before Submit returns.
type Queue struct {
	frame func() uint64
	rtt   notify.Topic[RoundTrip]

	mu       sync.Mutex
	tickets  []*Ticket // only the first can have started
	items    int
	serial   uint64
	ended    []*Ticket // their callbacks have yet to run
	barriers []barrier
	last     Sent
	refusal  error // set while suspended or closed
	closed   bool
	absolute bool
	dev      *device // nil unless the channel is up
	stuck    []step  // releases of the buttons that a lost channel left down
	pumping  bool
	timer    *time.Timer
	body     []byte // the message being written; belongs to whoever is pumping
}

// barrier is passed once every job up to a serial number has ended.
type barrier struct {
	serial uint64
	passed chan struct{}
}

// New returns a queue that holds its jobs until Run is called. frame reads the screen's
// frame counter.
func New(frame func() uint64) *Queue {
	q := &Queue{frame: frame}
	q.timer = time.AfterFunc(time.Hour, func() {
		q.mu.Lock()
		q.probe()
		q.pumpAndUnlock()
	})
	q.timer.Stop()
	return q
}

// wake has another goroutine pump, for a caller that must not wait for a write.
func (q *Queue) wake() {
	if len(q.tickets)+len(q.ended) > 0 {
		q.timer.Reset(0)
	}
}

// drop ends the chosen jobs at once, sending no more of them.
func (q *Queue) drop(err error, chosen func(*Ticket) bool) {
	q.tickets = slices.DeleteFunc(q.tickets, func(t *Ticket) bool {
		if !chosen(t) {
			return false
		}
		t.err = err
		q.retire(t)
		return true
	})
}

func (q *Queue) retire(t *Ticket) {
	q.items -= t.items
	t.ended, t.steps, t.typist = true, nil, nil
	q.ended = append(q.ended, t)
}

func everyJob(*Ticket) bool { return true }

// Suspend fails every job with err, and refuses new ones with it until Resume.
func (q *Queue) Suspend(err error) {
	q.mu.Lock()
	if !q.closed {
		q.refusal = err
	}
	q.forgetDevice()
	q.drop(q.refusal, everyJob)
	q.pumpAndUnlock()
}

// Resume accepts jobs again. They wait for Run, behind the release of any button that the
// last connection left down.
func (q *Queue) Resume() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return
	}
	if q.refusal = nil; q.stuck != nil {
		q.enqueue(q.NewBackgroundOwner(), Job{steps: q.stuck}, nil)
	}
}

// Close fails every job with err and refuses new ones with it, for good. Call it before
// closing the channel: it first releases every key and button, and waits for the server to
// have read them, taking a second at most.
func (q *Queue) Close(err error) {
	q.mu.Lock()
	if q.closed {
		q.mu.Unlock()
		return
	}
	q.closed, q.refusal = true, err
	q.stop(err, everyJob)
	var released <-chan struct{}
	if q.dev != nil {
		released = q.enqueue(&Owner{q: q, background: true}, Job{sweep: sweepAll}, nil).done
		q.wake()
	}
	q.mu.Unlock()
	if released != nil {
		ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
		defer cancel()
		select {
		case <-released:
			q.awaitReceipt(ctx)
		case <-ctx.Done():
		}
	}
	q.Suspend(err)
}

var passed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// Barrier returns a channel that is closed once every job submitted so far has been sent
// or has failed.
func (q *Queue) Barrier() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.tickets) == 0 {
		return passed
	}
	serial := q.tickets[len(q.tickets)-1].serial
	// Callers share a barrier, also one whose last job has since been dropped.
	if n := len(q.barriers); n == 0 || q.barriers[n-1].serial < serial {
		q.barriers = append(q.barriers, barrier{serial, make(chan struct{})})
	}
	return q.barriers[len(q.barriers)-1].passed
}

// Last describes the latest job that sent anything. It leaves out background owners and
// the releases after an owner has left. At is zero before the first.
func (q *Queue) Last() Sent {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.last
}
