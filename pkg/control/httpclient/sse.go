package httpclient

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
)

// maxEvent bounds a line, and the data of one event.
const maxEvent = 4 << 20

var (
	errDropped      = errors.New("the event stream dropped")
	errEventTooLong = fmt.Errorf("an event is longer than %d bytes", maxEvent)
)

// eventStream reads server-sent events, as the HTML standard defines them, and keeps what
// a reconnection needs.
type eventStream struct {
	cursor string
	retry  time.Duration
}

// read calls deliver for each whole event. It returns errDropped when r ends or fails.
func (s *eventStream) read(r io.Reader, deliver func(name string, data []byte) error) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, maxEvent+len("\r\n"))
	scanner.Split(splitLines())
	var data []byte
	name, id := "", s.cursor
	for first := true; scanner.Scan(); first = false {
		line := scanner.Bytes()
		if first {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		if len(line) == 0 {
			s.cursor = id // only now, so that a half-received event is asked for again
			if len(data) > 0 {
				if err := deliver(cmp.Or(name, "message"), data[:len(data)-1]); err != nil {
					return err
				}
			}
			name, data = "", nil
			continue
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = string(value)
		case "data":
			if data = append(append(data, value...), '\n'); len(data) > maxEvent {
				return errEventTooLong
			}
		case "id":
			if bytes.IndexByte(value, 0) < 0 {
				id = string(value)
			}
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				s.retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return errEventTooLong
	}
	return errDropped
}

// splitLines ends a line at CR, LF or CRLF, without waiting to see what follows a CR.
func splitLines() bufio.SplitFunc {
	afterCR, searched := false, 0
	return func(data []byte, _ bool) (int, []byte, error) {
		start := 0
		if afterCR && len(data) > 0 && data[0] == '\n' {
			start = 1
		}
		from := max(start, searched)
		i := bytes.IndexAny(data[from:], "\r\n")
		if i < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end := from + i
		afterCR, searched = data[end] == '\r', 0
		return end + 1, data[start:end], nil
	}
}
