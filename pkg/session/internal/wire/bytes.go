package wire

import "encoding/binary"

// Reader takes little-endian fields from a message body. After the first fault every
// field reads as zero, so a parser checks Err once, before it acts.
type Reader struct {
	body []byte
	pos  int
	err  error
}

// NewReader reads body from its start.
func NewReader(body []byte) *Reader { return &Reader{body: body} }

// Err returns the first fault.
func (r *Reader) Err() error { return r.err }

// Fail records a fault, unless there is one already.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.pos = len(r.body)
}

// Len returns the number of unread bytes.
func (r *Reader) Len() int { return len(r.body) - r.pos }

// Follow moves to an offset from the start of the body, which is what SPICE's pointers are.
func (r *Reader) Follow(offset uint32) {
	if r.err != nil || int(offset) > len(r.body) {
		r.Fail(Malformed("offset %d in a message of %d bytes", offset, len(r.body)))
		return
	}
	r.pos = int(offset)
}

// Bytes returns the next n bytes without copying them, or nil after a fault.
func (r *Reader) Bytes(n int) []byte {
	if n < 0 || n > r.Len() {
		r.Fail(Malformed("truncated: %d bytes needed at offset %d of %d", n, r.pos, len(r.body)))
		return nil
	}
	r.pos += n
	return r.body[r.pos-n : r.pos : r.pos]
}

var zeros [8]byte

func (r *Reader) field(n int) []byte {
	if b := r.Bytes(n); b != nil {
		return b
	}
	return zeros[:n]
}

// U8 reads a byte.
func (r *Reader) U8() uint8 { return r.field(1)[0] }

// U16 reads a 16-bit field.
func (r *Reader) U16() uint16 { return binary.LittleEndian.Uint16(r.field(2)) }

// U32 reads a 32-bit field.
func (r *Reader) U32() uint32 { return binary.LittleEndian.Uint32(r.field(4)) }

// I32 reads a signed 32-bit field.
func (r *Reader) I32() int32 { return int32(r.U32()) }

// U64 reads a 64-bit field.
func (r *Reader) U64() uint64 { return binary.LittleEndian.Uint64(r.field(8)) }

// Body builds a message body from little-endian fields: Body{}.U32(id).U8(flags).
type Body []byte

// U8 appends a byte.
func (b Body) U8(v uint8) Body { return append(b, v) }

// U16 appends a 16-bit field.
func (b Body) U16(v uint16) Body { return binary.LittleEndian.AppendUint16(b, v) }

// U32 appends a 32-bit field.
func (b Body) U32(v uint32) Body { return binary.LittleEndian.AppendUint32(b, v) }

// I32 appends a signed 32-bit field.
func (b Body) I32(v int32) Body { return b.U32(uint32(v)) }

// U64 appends a 64-bit field.
func (b Body) U64(v uint64) Body { return binary.LittleEndian.AppendUint64(b, v) }

// Bytes appends p as it is.
func (b Body) Bytes(p []byte) Body { return append(b, p...) }
