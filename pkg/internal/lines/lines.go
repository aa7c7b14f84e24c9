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
func (r *Reader) Next() (line []byte, err error) {
	var parts [][]byte
	err = r.read(func(part []byte, last bool) {
		if line = part; !last {
			parts = append(parts, bytes.Clone(part))
		}
	})
	switch {
	case err != nil:
		return nil, err
	case parts != nil:
		return bytes.Join(append(parts, line), nil), nil
	}
	return line, nil
}

// NextTo is Next for a caller that takes a line in parts, with writes that cannot fail.
func (r *Reader) NextTo(w io.Writer) error {
	return r.read(func(part []byte, _ bool) { _, _ = w.Write(part) })
}

// More reports whether anything has been read beyond the last line.
func (r *Reader) More() bool { return r.r.Buffered() > 0 }

// read lends each part of a line to take, leaving out those before the first that is not blank.
func (r *Reader) read(take func(part []byte, last bool)) error {
	for size, blank := 0, true; ; {
		part, err := r.r.ReadSlice('\n')
		part = bytes.TrimSuffix(part, []byte("\n"))
		if size += len(part); size > r.limit {
			return ErrTooLong
		}
		last := !errors.Is(err, bufio.ErrBufferFull)
		blank = blank && len(bytes.TrimLeft(part, " \t\r")) == 0
		if last && err != nil && (blank || !errors.Is(err, io.EOF)) {
			return err
		}
		switch {
		case !blank:
			if take(part, last); last {
				return nil
			}
		case last:
			size = 0
		}
	}
}
