package dispatch

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/segmentio/asm/base64"
)

// lenient replaces bad UTF-8, which text from a guest or a server may hold.
var lenient = jsontext.AllowInvalidUTF8(true)

// WriteJSON writes what has no schema of its own, such as an error, with no newline.
func WriteJSON(w io.Writer, v any) error { return json.MarshalWrite(w, v, lenient) }

// WriteResult writes a successful call's result as JSON. Streamed bytes go straight to w.
func (c *Call) WriteResult(w *bufio.Writer) error {
	text := appendValue(w.AvailableBuffer(), c.result)
	if c.payload == nil {
		_, err := w.Write(text)
		return err
	}
	text = bytes.Clone(text) // the payload is about to use the buffer
	opening := `"` + c.verb.payloadField + `":"`
	cut := bytes.Index(text, []byte(opening)) + len(opening)
	_, _ = w.Write(text[:cut]) // a bufio.Writer keeps its first error
	enc := base64Writer{w: w}
	if _, err := c.payload.WriteTo(&enc); err != nil {
		return err
	}
	enc.encode(enc.held)
	_, err := w.Write(text[cut:])
	return err
}

// Result returns a pointer to a successful call's result, with any streamed bytes gathered
// into it. Call it before [Call.Replied].
func (c *Call) Result() (any, error) {
	if c.result == nil {
		return &struct{}{}, nil
	}
	if c.payload == nil {
		return c.result, nil
	}
	whole := bytes.NewBuffer(make([]byte, 0, c.payloadSize))
	_, err := c.payload.WriteTo(whole)
	*c.verb.payload(c.result), c.payload = whole.Bytes(), nil
	return c.result, err
}

// base64Writer encodes straight into w's buffer.
type base64Writer struct {
	w    *bufio.Writer
	held []byte // short of a group of three
	err  error
}

func (e *base64Writer) Write(p []byte) (int, error) {
	size := len(p)
	if len(e.held) > 0 {
		n := min(3-len(e.held), len(p))
		if e.held, p = append(e.held, p[:n]...), p[n:]; len(e.held) < 3 {
			return size, e.err
		}
		e.encode(e.held)
	}
	whole := len(p) / 3 * 3
	e.encode(p[:whole])
	e.held = append(e.held[:0], p[whole:]...)
	return size, e.err
}

func (e *base64Writer) encode(p []byte) {
	for len(p) > 0 && e.err == nil {
		if e.w.Available() < 4 {
			e.err = e.w.Flush()
		}
		n := min(len(p), e.w.Available()/4*3)
		out := e.w.AvailableBuffer()[:base64.StdEncoding.EncodedLen(n)]
		base64.StdEncoding.Encode(out, p[:n])
		_, err := e.w.Write(out)
		e.err, p = errors.Join(e.err, err), p[n:]
	}
}
