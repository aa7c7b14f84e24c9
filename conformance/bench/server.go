//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
)

// server is a running contestant and its one client. The client parses as little as it can,
// so that the time is the server's.
type server struct {
	*lab.Process
	name string
	conn net.Conn
	in   *bufio.Reader
}

// input is shared by all clients, one at a time, and holds a whole 4K reply.
var input = bufio.NewReaderSize(nil, 64<<20)

// with runs the contestant against a SPICE port for as long as use takes.
func (c contestant) with(port int, use func(*server) error) error {
	dir, err := lab.MakeShortDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	socket := filepath.Join(dir, "socket")
	fill := strings.NewReplacer("{host}", "127.0.0.1", "{port}", strconv.Itoa(port), "{socket}", socket)
	cmd := exec.Command(c.command[0])
	for _, arg := range c.command[1:] {
		cmd.Args = append(cmd.Args, fill.Replace(arg))
	}
	s := &server{name: c.name, in: input}
	if s.Process, err = lab.StartProcess(cmd); err != nil {
		return err
	}
	defer s.Stop()
	if err = s.dial(socket); err == nil {
		defer s.conn.Close()
		if _, _, err = s.call("hello", `{"client_name":"bench","protocol_version":"1.1"}`); err == nil {
			err = use(s)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w\n%.2000s", c.name, err, s.Output())
	}
	return nil
}

func (s *server) dial(socket string) (err error) {
	for time.Since(s.Started) < 10*time.Second {
		if s.conn, err = net.Dial("unix", socket); err == nil {
			s.in.Reset(s.conn)
			return s.conn.SetDeadline(time.Now().Add(10 * time.Minute))
		}
		time.Sleep(200 * time.Microsecond)
	}
	return err
}

func request(method, params string) string {
	return `{"id":1,"method":"` + method + `","params":` + params + "}\n"
}

func isEvent(line []byte) bool { return len(line) < 1024 && bytes.Contains(line, []byte(`"event"`)) }

// refused looks only at short lines, as no error is long.
func refused(line []byte) bool { return len(line) < 1024 && bytes.Contains(line, []byte(`"error"`)) }

var errRefused = errors.New("refused")

// call returns the reply, which is valid until the next read, and the time to its last byte.
func (s *server) call(method, params string) (reply []byte, took time.Duration, err error) {
	line := request(method, params)
	start := time.Now()
	if _, err := io.WriteString(s.conn, line); err != nil {
		return nil, 0, err
	}
	for reply == nil || isEvent(reply) {
		if reply, err = s.in.ReadSlice('\n'); err != nil {
			return nil, 0, err
		}
	}
	if took = time.Since(start); refused(reply) {
		err = fmt.Errorf("%s was %w: %s", method, errRefused, reply)
	}
	return reply, took, err
}

// painted waits until the server has a screen and has finished taking it in.
func (s *server) painted() error {
	return errors.Join(lab.Poll(func() error {
		reply, _, err := s.call("status", "{}")
		if err == nil && !bytes.Contains(reply, []byte(`"width"`)) {
			err = errors.New("there is no surface")
		}
		return err
	}), settle(s.Process))
}
