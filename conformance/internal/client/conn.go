// Package client is the suite's own end of a control socket. It judges every line that the
// server writes. It knows the schemas, and nothing of spicectl's client or server.
package client

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The lines that no step has claimed yet are bounded in number and in bytes.
const (
	maxUnclaimed   = 10000
	maxUnclaimedIn = 64 << 20
)

// The ends of a wait.
var (
	ErrTimeout = errors.New("timed out")
	ErrClosed  = errors.New("the server closed the connection")
)

// Conn is one connection. It reads only when asked to, so a scenario that does something
// else is a client that does not read.
type Conn struct {
	Name    string // marks its lines in the transcript
	Timeout time.Duration
	MaxLine int // in bytes
	Log     *Transcript
	// Patient makes it dial again while the first line is `busy`: a server may take a
	// moment to notice that the previous case has left.
	Patient bool
	Moved   int // bytes sent and read so far

	judge
	socket    string
	conn      *net.UnixConn
	reader    *bufio.Reader
	partial   []byte
	unclaimed []*Line
	held      int      // bytes in unclaimed
	replay    []string // what was written before the first line came
	shut      bool
	judging   time.Duration // spent on the last line
}

// Dial connects to a socket.
func (c *Conn) Dial(socket string, contract *Contract) error {
	c.socket, c.judge = socket, newJudge(contract)
	return c.dial()
}

func (c *Conn) dial() error {
	conn, err := net.DialTimeout("unix", c.socket, c.Timeout)
	if err == nil {
		c.conn, c.reader = conn.(*net.UnixConn), bufio.NewReader(conn)
	}
	return err
}

// Send writes text, which need not be whole lines. A server that has closed is no error
// here, since what it said first matters more, and the next read finds both.
func (c *Conn) Send(text string) error {
	c.Log.Add(c.Name+"->", strings.TrimSuffix(text, "\n"))
	c.sent(text)
	c.Moved += len(text)
	if c.Patient {
		c.replay = append(c.replay, text)
	}
	if err := c.Write(text); !errors.Is(err, ErrClosed) {
		return err
	}
	return nil
}

// Write writes bytes that are no request, and keeps no record of them.
func (c *Conn) Write(text string) error {
	_ = c.conn.SetWriteDeadline(time.Now().Add(c.Timeout))
	_, err := io.WriteString(c.conn, text)
	if err = plain(err); errors.Is(err, ErrTimeout) {
		return fmt.Errorf("%w: the server is not reading", err)
	}
	return err
}

// Unread returns how many bytes wait to be read, counting no further than limit.
func (c *Conn) Unread(limit int) (n int) {
	if raw, err := c.conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _, _ = syscall.Recvfrom(int(fd), make([]byte, limit), syscall.MSG_PEEK) })
	}
	return c.reader.Buffered() + max(n, 0)
}

// CloseWrite half-closes the connection.
func (c *Conn) CloseWrite() {
	c.shut = true
	_ = c.conn.CloseWrite()
}

// Close closes the connection. It shuts it down first: while another worker is starting a
// server, that child holds a copy of the descriptor, and a bare close would not reach the peer.
func (c *Conn) Close() {
	_, _ = c.conn.CloseRead(), c.conn.CloseWrite()
	_ = c.conn.Close()
}

// Take returns the first line that is wanted, and keeps the others for later calls.
func (c *Conn) Take(deadline time.Time, wanted func(*Line) bool) (*Line, error) {
	if i := slices.IndexFunc(c.unclaimed, wanted); i >= 0 {
		line := c.unclaimed[i]
		c.unclaimed, c.held = slices.Delete(c.unclaimed, i, i+1), c.held-line.size
		return line, nil
	}
	for {
		line, err := c.next(deadline)
		if err != nil || wanted(line) {
			return line, err
		}
		deadline = deadline.Add(c.judging) // the suite's own time is not the server's
		c.unclaimed, c.held = append(c.unclaimed, line), c.held+line.size
		if len(c.unclaimed) > maxUnclaimed || c.held > maxUnclaimedIn {
			return nil, fmt.Errorf("the server floods: %d lines and %d bytes came instead", len(c.unclaimed), c.held)
		}
	}
}

func (c *Conn) next(deadline time.Time) (*Line, error) {
	for {
		text, err := c.readLine(deadline)
		if err != nil {
			return nil, err
		}
		started := time.Now()
		line, err := c.received(text)
		c.judging = time.Since(started)
		if err != nil || !c.Patient || line.Code != "busy" || time.Until(deadline) < 100*time.Millisecond {
			c.Log.Add(c.Name+"<-", string(text))
			c.Patient, c.replay = false, nil
			return line, err
		}
		c.Close()
		time.Sleep(5 * time.Millisecond)
		if err := c.dial(); err != nil {
			return nil, err
		}
		_ = c.Write(strings.Join(c.replay, "")) // the next read finds any failure
		if c.shut {
			c.CloseWrite()
		}
	}
}

func (c *Conn) readLine(deadline time.Time) ([]byte, error) {
	_ = c.conn.SetReadDeadline(deadline)
	for {
		chunk, err := c.reader.ReadSlice('\n')
		c.partial, c.Moved = append(c.partial, chunk...), c.Moved+len(chunk)
		switch err = plain(err); {
		case err == nil:
			text := c.partial[:len(c.partial)-1]
			c.partial = nil
			return text, nil
		case len(c.partial) > c.MaxLine:
			c.partial = nil
			return nil, fmt.Errorf("the server floods: a line is longer than %d MiB", c.MaxLine>>20)
		case errors.Is(err, ErrClosed) && len(c.partial) > 0:
			c.Log.Add(c.Name+"<-", string(c.partial))
			return nil, &Violation{RuleLines, "the connection ended in the middle of a line"}
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		}
	}
}

func plain(err error) error {
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return ErrTimeout
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE), errors.Is(err, syscall.ENOTCONN):
		return ErrClosed
	}
	return err
}
