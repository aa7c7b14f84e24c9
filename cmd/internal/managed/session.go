package managed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/spicectl/spicectl/cmd/internal/daemon"
)

// Session describes a daemon that is running and has connected.
type Session struct {
	ID      string    `json:"id"`
	Target  string    `json:"target"` // without secrets
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	Socket  string    `json:"socket"`
	Log     string    `json:"log"`

	Flags daemon.Behaviour `json:"flags"`
}

// claim takes a name's lock. It returns nil if a daemon, or a command that is starting
// one, holds it.
func (f Folder) claim(name string) (*os.File, error) {
	for {
		lock, err := os.OpenFile(f.path(name, ".run"), os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return nil, err
		}
		if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
			_ = lock.Close()
			if errors.Is(err, syscall.EWOULDBLOCK) {
				return nil, nil
			}
			return nil, err
		}
		// A daemon that was just exiting may have removed the file that we locked.
		if isCurrent(lock) {
			return lock, lock.Truncate(0)
		}
		_ = lock.Close()
	}
}

func isCurrent(lock *os.File) bool {
	held, _ := lock.Stat()
	named, err := os.Stat(lock.Name())
	return err == nil && os.SameFile(held, named)
}

// release gives up a name, and removes what its daemon left.
func (f Folder) release(name string, lock *os.File) {
	defer lock.Close()
	if !isCurrent(lock) { // the daemon has done so itself, and the files may be a successor's
		return
	}
	for _, extension := range []string{".sock", ".log", ".run"} {
		_ = os.Remove(f.path(name, extension))
	}
}

// lookup reports whether a name is in use, and describes its daemon if that has connected.
func (f Folder) lookup(name string) (s *Session, inUse bool, err error) {
	lock, err := f.claim(name)
	if lock != nil {
		f.release(name, lock)
	}
	if lock != nil || err != nil {
		return nil, false, err
	}
	return f.describe(name), true, nil
}

func (f Folder) describe(name string) *Session {
	var s Session
	if text, err := os.ReadFile(f.path(name, ".run")); err != nil || json.Unmarshal(text, &s) != nil {
		return nil
	}
	return &s
}

// Sessions lists the running daemons, and clears away what dead ones left.
func (f Folder) Sessions() ([]*Session, error) {
	files, err := fs.Glob(os.DirFS(string(f)), "*.run")
	var sessions []*Session
	for _, file := range files {
		s, _, fault := f.lookup(strings.TrimSuffix(file, ".run"))
		if err = errors.Join(err, fault); s != nil {
			sessions = append(sessions, s)
		}
	}
	return sessions, err
}

// Stop ends a daemon, and waits until it has released its keys and gone.
func (f Folder) Stop(ctx context.Context, s *Session) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	for signalled := false; ; signalled = true {
		// While the lock is held the process id is still the daemon's.
		if now, _, err := f.lookup(s.ID); now == nil || now.PID != s.PID {
			return err
		}
		if !signalled {
			_ = syscall.Kill(s.PID, syscall.SIGTERM)
		}
		if pause(ctx) != nil {
			return fmt.Errorf("the daemon for %s, process %d, has not stopped", s.Target, s.PID)
		}
	}
}

// pause waits a moment for another process's daemon to start or to end.
func pause(ctx context.Context) error {
	select {
	case <-time.After(5 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
