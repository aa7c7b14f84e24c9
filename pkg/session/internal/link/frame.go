// Package link turns a socket into a SPICE channel: the handshake, the ticket, framing, and
// the messages that all channels share. It knows nothing of what a channel carries.
package link

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// maxPacket bounds a link request or reply. Real ones have under 200 bytes.
const maxPacket = 4096

// ReadPacket reads a link request or reply, and returns what follows its header.
func ReadPacket(r io.Reader) ([]byte, error) {
	var header [wire.LinkHeaderSize]byte
	// The magic is checked alone: another protocol's greeting may be shorter than a header.
	n, err := io.ReadAtLeast(r, header[:], len(wire.LinkMagic))
	if err != nil {
		return nil, err
	}
	if string(header[:len(wire.LinkMagic)]) != wire.LinkMagic {
		return nil, notSPICE(header[:n])
	}
	if _, err := io.ReadFull(r, header[n:]); err != nil {
		return nil, err
	}
	fields := wire.NewReader(header[len(wire.LinkMagic):])
	major, minor, size := fields.U32(), fields.U32(), fields.U32()
	if major != wire.LinkMajor {
		return nil, wire.Unsupported("SPICE version %d.%d; we speak %d.%d", major, minor, wire.LinkMajor, wire.LinkMinor)
	}
	if size > maxPacket {
		return nil, wire.Malformed("a link message of %d bytes", size)
	}
	body := make([]byte, size)
	_, err = io.ReadFull(r, body)
	return body, err
}

// Framer reads and writes the messages of a linked channel, at either end. One goroutine
// may read while any number send.
type Framer struct {
	conn  net.Conn
	mini  bool
	limit int

	in       buffer
	received uint64
	busy     atomic.Bool // from a message's header until the next Read
	list     uint32      // where the last message's list of packed messages starts, or 0

	sending sync.Mutex
	sent    uint64
	out     wire.Body
	due     time.Time // the write deadline
}

// NewFramer frames conn, with mini headers if both sides announced them. It refuses a
// message of more than limit bytes.
func NewFramer(conn net.Conn, mini bool, limit int) *Framer {
	return &Framer{conn: conn, mini: mini, limit: limit, in: buffer{conn: conn}}
}

// Read returns the next message, whatever its type. It gives io.EOF only between messages.
func (f *Framer) Read() (wire.Message, error) {
	headerSize := wire.FullHeaderSize
	if f.mini {
		headerSize = wire.MiniHeaderSize
	}
	f.busy.Store(false)
	header, err := f.in.peek(headerSize)
	if err != nil {
		return wire.Message{}, err
	}
	f.busy.Store(true)
	r := wire.NewReader(header)
	f.received++
	if !f.mini {
		f.received = r.U64()
	}
	kind, size := r.U16(), int(r.U32())
	if !f.mini {
		f.list = r.U32()
	}
	if size > f.limit {
		return wire.Message{}, wire.Unsupported("message %d has %d bytes; the limit is %d", kind, size, f.limit)
	}
	whole, err := f.in.peek(headerSize + size)
	if err != nil {
		return wire.Message{}, err
	}
	f.in.skip(len(whole))
	return wire.Message{Type: kind, Body: whole[headerSize:], At: f.in.at, Serial: f.received}, nil
}

// Send writes one message.
func (f *Framer) Send(kind uint16, body []byte) error {
	f.sending.Lock()
	defer f.sending.Unlock()
	// Moving a deadline can wake the poller, which a key should not wait for. So it is set
	// twice as far ahead as needed, and moved only when half of that has gone.
	if stall := f.in.stall; stall > 0 && time.Until(f.due) < stall {
		f.due = time.Now().Add(2 * stall)
		_ = f.conn.SetWriteDeadline(f.due) // fails only on a closed socket, which Write reports
	}
	f.out = f.header(f.out[:0], kind, len(body))
	if len(body) > idleSize {
		_, err := (&net.Buffers{f.out, body}).WriteTo(f.conn)
		return err
	}
	f.out = f.out.Bytes(body)
	_, err := f.conn.Write(f.out)
	return err
}

// header appends the header of the next message.
func (f *Framer) header(to wire.Body, kind uint16, size int) wire.Body {
	if f.sent++; f.mini {
		return to.U16(kind).U32(uint32(size))
	}
	return to.U64(f.sent).U16(kind).U32(uint32(size)).U32(0)
}

// Close closes the socket, which ends any Read or Send.
func (f *Framer) Close() error { return f.conn.Close() }
