package wire

import "image"

// Messages from the server on a cursor channel.
const (
	CursorInit = 101 + iota
	CursorReset
	CursorSet
	CursorMove
	CursorHide
	CursorTrail
	CursorInvalOne
	CursorInvalAll
)

var cursorNames = map[uint16]string{
	CursorInit: "CURSOR_INIT", CursorReset: "CURSOR_RESET", CursorSet: "CURSOR_SET", CursorMove: "CURSOR_MOVE",
	CursorHide: "CURSOR_HIDE", CursorTrail: "CURSOR_TRAIL", CursorInvalOne: "CURSOR_INVAL_ONE",
	CursorInvalAll: "CURSOR_INVAL_ALL",
}

// CursorName names a server's cursor message as spice.proto does.
func CursorName(kind uint16) string { return nameIn(cursorNames, kind) }

// The kinds of pointer shape.
const (
	CursorAlpha = iota
	CursorMono
	CursorColor4
	CursorColor8
	CursorColor16
	CursorColor24
	CursorColor32
)

// The flags of a pointer shape.
const (
	CursorNone = 1 << iota
	CursorCacheMe
	CursorFromCache
)

// Cursor is a pointer shape, which ends CURSOR_INIT and CURSOR_SET.
type Cursor struct {
	Flags         uint16
	ID            uint64
	Kind          uint8
	Width, Height int
	Hot           image.Point
	Data          []byte
}

// Cursor reads a pointer shape from the rest of the body.
func (r *Reader) Cursor() (c Cursor) {
	if c.Flags = r.U16(); c.Flags&CursorNone == 0 {
		c.ID, c.Kind, c.Width, c.Height = r.U64(), r.U8(), int(r.U16()), int(r.U16())
		c.Hot = image.Pt(int(r.U16()), int(r.U16()))
		c.Data = r.Bytes(r.Len())
	}
	return c
}

// Point16 reads two signed 16-bit coordinates.
func (r *Reader) Point16() image.Point { return image.Pt(int(int16(r.U16())), int(int16(r.U16()))) }
