package play

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/spicectl/spicectl/conformance/internal/client"
)

// The steps that deal with the server as a program.
var (
	_ = define("server launch", (*stage).launch)
	_ = define("server start", func(s *stage) { s.check(s.Host.Start()) })
	_ = define("server listens", func(s *stage) { s.check(s.Host.Listening()) })
	_ = define("server stop", func(s *stage) { s.Host.Signal() })
	_ = define("server exits", (*stage).exits)
	_ = define("server finds", (*stage).plant)
	_ = define("server leaves", (*stage).leaves)
	_ = define("server names-socket", func(s *stage) {
		if !strings.Contains(s.Host.Output(), s.Socket) {
			s.failf("the server's output does not name %s", s.Socket)
		}
	})
	_ = define("socket-mode", func(s *stage) {
		info, err := os.Stat(s.Socket)
		s.check(err)
		if got, want := fmt.Sprintf("%04o", info.Mode().Perm()), s.word(); got != want {
			s.failf("the socket's mode is %s; expected %s", got, want)
		}
	})
)

// launch starts the server, unless an earlier case has, and waits until it has the screen.
func (s *stage) launch() {
	if s.Host == nil || s.Host.Started() {
		return
	}
	s.check(s.Host.Start())
	s.check(s.Host.Listening())
	s.ready()
}

// ready waits on a connection of its own, which stays out of the transcript unless it fails.
func (s *stage) ready() {
	aside := newStage(s.Setting)
	aside.Log, aside.Timeout = &client.Transcript{}, s.Host.Startup
	defer aside.hangUp()
	err := aside.try(func(s *stage) {
		s.eventually(func() error {
			status := s.result("status", map[string]any{})
			if status["spice_connected"] != true || len(status["surfaces"].([]any)) == 0 {
				return errors.New("status shows no connection with a surface")
			}
			if s.Host.Options.Agent && status["agent_connected"] != true {
				return errors.New("status shows no agent")
			}
			return nil
		})
		s.finish()
		s.guestReady()
	})
	if err != nil {
		for _, line := range aside.Log.Lines() {
			label, text, _ := strings.Cut(line, " ")
			s.Log.Add(label, text)
		}
		s.failf("waiting for the server to connect to the guest: %w", err)
	}
}

// exits takes "cleanly", "failing", or nothing for either.
func (s *stage) exits() {
	cleanly, failing := s.flag("cleanly"), s.flag("failing")
	select {
	case <-s.Host.Exited():
	case <-time.After(s.Timeout):
		s.failf("waiting for the server to exit: %w", client.ErrTimeout)
	}
	switch err := s.Host.Err(); {
	case cleanly && err != nil:
		s.failf("the server ended with %w; expected status 0", err)
	case failing && err == nil:
		s.failf("the server exited with status 0; expected a failure")
	}
}

// plant puts a "file", a "stale-socket" or a "live-socket" where the server will bind.
func (s *stage) plant() {
	switch kind := s.word(); kind {
	case "file":
		s.check(os.WriteFile(s.Socket, []byte("someone's file\n"), 0o600))
	case "stale-socket":
		// It never listens, so no copy in a child that is just starting can keep it alive.
		fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
		s.check(err)
		s.check(errors.Join(syscall.Bind(fd, &syscall.SockaddrUnix{Name: s.Socket}), syscall.Close(fd)))
	case "live-socket":
		listener, err := net.Listen("unix", s.Socket)
		s.check(err)
		s.Host.OnClose(func() { listener.Close() })
	default:
		s.failf("a server cannot find a %q", kind)
	}
	info, err := os.Lstat(s.Socket)
	s.check(err)
	s.scratch["planted"] = info
}

// leaves checks that the socket's path holds "nothing", or the same thing that it "found".
func (s *stage) leaves() {
	if s.word() == "nothing" {
		s.eventually(func() error {
			if _, err := os.Lstat(s.Socket); !errors.Is(err, fs.ErrNotExist) {
				return errors.New("the socket is still there")
			}
			return nil
		})
		return
	}
	now, err := os.Lstat(s.Socket)
	before := s.scratch["planted"].(fs.FileInfo)
	if err != nil || !os.SameFile(before, now) || now.Mode() != before.Mode() || !now.ModTime().Equal(before.ModTime()) {
		s.failf("what was at the socket's path has been removed or replaced")
	}
}
