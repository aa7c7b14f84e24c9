package link

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

const (
	idleSize  = 4 << 10
	burstSize = 256 << 10
)

// spare holds the large buffers. A channel borrows one for a burst and returns it when the
// socket runs dry, so that many idle sessions hold none.
var spare sync.Pool

// buffer reads ahead on a socket and hands out runs of bytes in place.
type buffer struct {
	conn  net.Conn
	stall time.Duration // how long a message may pause once it has begun; 0 is for ever
	quiet time.Duration // the same, between messages

	data       []byte // idle[:] or *borrowed
	start, end int    // the unread part of data
	borrowed   *[]byte
	filled     bool      // the last read filled data, so more is probably waiting
	timed      bool      // a read deadline is set
	at         time.Time // when the last read returned
	idle       [idleSize]byte
}

// peek returns the next n bytes. They stay valid until the next call.
func (b *buffer) peek(n int) ([]byte, error) {
	for b.end-b.start < n {
		if err := b.fill(n); err != nil {
			return nil, err
		}
	}
	return b.data[b.start : b.start+n : b.start+n], nil
}

func (b *buffer) skip(n int) { b.start += n }

// fill reads once, on the way to holding n bytes.
func (b *buffer) fill(n int) error {
	held := b.end - b.start
	switch {
	case held == 0 && !b.filled:
		b.moveTo(nil)
	case b.filled && b.borrowed == nil:
		b.moveTo(borrow(burstSize))
	case held == len(b.data):
		// Growth follows the bytes that have come, not the size that the peer claims.
		// The slack lets one read take the message's end and show that nothing follows.
		b.moveTo(borrow(min(n+idleSize, 4*held)))
	case held == 0 || b.start+n > len(b.data):
		b.moveTo(b.borrowed)
	}
	limit, where := b.quiet, "although it used to ping"
	if held > 0 {
		limit, where = b.stall, "in the middle of a message"
	}
	b.allow(limit)
	// What is read of the next message may have to be moved, so a large one is barely overshot.
	room := b.data[b.end:min(len(b.data), b.start+max(n+idleSize, burstSize))]
	got, err := b.conn.Read(room)
	b.end += got
	b.filled, b.at = got == len(room), time.Now()
	switch {
	case got > 0 || err == nil:
		return nil
	case held > 0 && errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	case limit > 0 && errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("%w for %v %s", ErrSilent, limit.Round(time.Millisecond), where)
	}
	return err
}

// allow gives the next read so long, or for ever for 0.
func (b *buffer) allow(limit time.Duration) {
	var deadline time.Time
	if limit > 0 {
		deadline = time.Now().Add(limit)
	} else if !b.timed {
		return
	}
	b.timed = limit > 0
	_ = b.conn.SetReadDeadline(deadline) // fails only on a closed socket, which Read reports
}

// moveTo puts the unread bytes at the front of next, or of the idle buffer for nil.
func (b *buffer) moveTo(next *[]byte) {
	data := b.idle[:]
	if next != nil {
		data = *next
	}
	if next != b.borrowed || b.start > 0 {
		b.start, b.end = 0, copy(data, b.data[b.start:b.end])
	}
	// An outgrown buffer is dropped, or the next burst would begin in it and be moved again.
	if b.borrowed != nil && next == nil {
		spare.Put(b.borrowed)
	}
	b.data, b.borrowed = data, next
}

func borrow(size int) *[]byte {
	if p, ok := spare.Get().(*[]byte); ok && len(*p) >= size {
		return p
	}
	data := make([]byte, size)
	return &data
}
