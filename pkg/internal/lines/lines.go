// Package lines reads lines of bounded length. It knows nothing of the project.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// ErrTooLong says that a line passed the limit. The rest of it is unread.
var ErrTooLong = errors.New("line too long")

// Reader reads lines. Unlike a bufio.Scanner it holds no memory for a long line once that
// line is done with.
type Reader struct {
	r     *bufio.Reader
	limit int
}

// NewReader reads lines of up to limit bytes, not counting the newline.
func NewReader(r io.Reader, limit int) *Reader {
	return &Reader{r: bufio.NewReaderSize(r, 32<<10), limit: limit}
}

// Next returns the next line that is not blank, valid until the next call.
// The last line needs no newline.
func (r *Reader) Next() ([]byte, error) {
	for {
		line, err := r.read()
		if len(bytes.TrimLeft(line, " \t\r\n")) > 0 && (err == nil || errors.Is(err, io.EOF)) {
			return line, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// More reports whether anything has been read beyond the last line.
func (r *Reader) More() bool { return r.r.Buffered() > 0 }

func (r *Reader) read() ([]byte, error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := r.r.ReadSlice('\n')
		part = bytes.TrimSuffix(part, []byte("\n"))
		size += len(part)
		switch {
		case size > r.limit:
			return nil, ErrTooLong
		case errors.Is(err, bufio.ErrBufferFull):
			parts = append(parts, bytes.Clone(part))
		case parts == nil:
			return part, err
		default:
			return bytes.Join(append(parts, part), nil), err
		}
	}
}
