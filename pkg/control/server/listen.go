package server

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Listener is a Unix socket that only its owner can reach.
type Listener struct {
	*net.UnixListener
	remove func()
}

// Listen binds a Unix socket of mode 0600. It replaces a stale socket, and refuses a live
// one or any other file.
func Listen(path string) (*Listener, error) {
	l, err := listen(path)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", path, err)
	}
	return l, nil
}

func listen(path string) (*Listener, error) {
	if limit := len(unix.RawSockaddrUnix{}.Path) - 1; len(path) > limit {
		return nil, fmt.Errorf("the path has %d bytes, and a socket's may have %d", len(path), limit)
	}
	if path == "" || path[0] == '@' { // Linux would make an abstract socket, which has no mode
		return nil, errors.New("the path is empty or starts with @")
	}
	if err := removeStale(path); err != nil {
		return nil, err
	}
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	unix.CloseOnExec(fd)
	file := os.NewFile(uintptr(fd), path)
	defer file.Close()
	if err := unix.Bind(fd, &unix.SockaddrUnix{Name: path}); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("its folder, %s, does not exist", filepath.Dir(path))
	} else if err != nil {
		return nil, err
	}
	// A socket refuses everyone until it listens, so the umask never matters.
	bound, err := os.Lstat(path)
	remove := sync.OnceFunc(func() {
		if now, err := os.Lstat(path); err == nil && os.SameFile(bound, now) { // not a successor's
			_ = os.Remove(path)
		}
	})
	if err == nil {
		err = os.Chmod(path, 0o600)
	}
	if err == nil {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	var l net.Listener
	if err == nil {
		l, err = net.FileListener(file)
	}
	if err != nil {
		remove()
		return nil, err
	}
	return &Listener{l.(*net.UnixListener), remove}, nil
}

func removeStale(path string) error {
	switch info, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return errors.Unwrap(err)
	case info.Mode().Type() != fs.ModeSocket:
		return errors.New("a file that is not a socket is in the way")
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		_ = conn.Close()
		return errors.New("another server is listening there")
	}
	if !errors.Is(err, syscall.ECONNREFUSED) {
		return err
	}
	return os.Remove(path)
}

// Close removes the socket and stops listening.
func (l *Listener) Close() error {
	l.remove()
	return l.UnixListener.Close()
}
