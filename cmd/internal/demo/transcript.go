package demo

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"sync"
)

// shown is how much of a line is printed. The rest is a list of verbs, or a picture.
const shown = 116

// transcript prints the lines that cross a connection.
type transcript struct {
	net.Conn
	out io.Writer

	mu             sync.Mutex
	sent, received []byte // lines that have not ended yet
}

func (t *transcript) Write(p []byte) (int, error) {
	t.print("→", &t.sent, p)
	return t.Conn.Write(p)
}

func (t *transcript) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	t.print("←", &t.received, p[:n])
	return n, err
}

func (t *transcript) print(arrow string, pending *[]byte, p []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	*pending = append(*pending, p...)
	for {
		line, rest, whole := bytes.Cut(*pending, []byte("\n"))
		if !whole {
			return
		}
		if *pending = rest; len(line) > shown {
			fmt.Fprintf(t.out, "%s %s…\n", arrow, line[:shown])
		} else {
			fmt.Fprintln(t.out, arrow, string(line))
		}
	}
}
