package managed

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/spicectl/spicectl/cmd/internal/daemon"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/httpclient"
	"github.com/spicectl/spicectl/pkg/session/target"
)

// hiddenCommand is the command that calls [Run].
const hiddenCommand = "managed-daemon"

// Request is a target and how to open it. A new daemon gets it on standard input, which
// keeps its secrets out of the process list.
type Request struct {
	Target       string // or a session's id
	Connection   daemon.Connection
	Piped        map[string]string // see [target.Overrides]
	StartTimeout time.Duration
	IdleTimeout  time.Duration
	Verbose      bool
	Name         string
}

var requestJSON = jsonv1.FormatDurationAsNano(true)

// Source reads the target.
func (r *Request) Source() (target.Source, error) {
	if r.Piped == nil {
		r.Piped = map[string]string{}
	}
	o := r.Connection.Overrides()
	o.Piped = r.Piped
	return target.Parse(r.Target, o)
}

const sessionID = `^[0-9a-f]{16}(-[0-9a-f]{16})?$`

func nameOf(id target.Identity) string {
	if id.Content == "" {
		return id.Place
	}
	return id.Place + "-" + id.Content
}

// resolve names the request's daemon. If closed is not nil, that daemon cannot be started,
// and closed says why.
func (f Folder) resolve(r *Request) (name string, closed, err error) {
	source, err := r.Source()
	if err != nil {
		return "", nil, err
	}
	key, err := f.key()
	if err != nil {
		return "", nil, err
	}
	id, err := source.Identity(key)
	missing := errors.Is(err, fs.ErrNotExist) && id.Place != ""
	switch {
	case missing && regexp.MustCompile(sessionID).MatchString(r.Target):
		return r.Target, fmt.Errorf("there is no session %s", r.Target), nil
	case missing && f.last(id.Place) != "":
		return f.last(id.Place), err, nil
	case err == nil && id.Content != "":
		err = f.setLast(id.Place, nameOf(id))
	}
	return nameOf(id), nil, err
}

// Find returns the request's daemon, or nil if none is running.
func (f Folder) Find(r *Request) (*Session, error) {
	name, _, err := f.resolve(r)
	if err != nil {
		return nil, err
	}
	s, _, err := f.lookup(name)
	return s, err
}

// Connect returns a client of the request's daemon. If there is none it starts one, and
// says so to notice.
func (f Folder) Connect(ctx context.Context, r *Request, log *slog.Logger, notice func(string)) (*control.Client, error) {
	name, closed, err := f.resolve(r)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, r.StartTimeout)
	defer cancel()
	for started := false; ; {
		lock, err := f.claim(name)
		switch {
		case err != nil:
			return nil, err
		case lock != nil && (closed != nil || started):
			f.release(name, lock)
			return nil, cmp.Or(closed, errors.New("the session ended as soon as it had begun"))
		case lock != nil:
			r.Name, started = name, true
			if err := f.start(ctx, r, lock, notice); err != nil {
				return nil, err
			}
		}
		// Without a description the daemon is still connecting; without a socket, exiting.
		if s := f.describe(name); s != nil {
			if flag := r.Connection.Conflict(s.Flags); flag != "" {
				return nil, fmt.Errorf("the daemon for %s runs with another %s; end it with `spicectl stop %s`", s.Target, flag, s.ID)
			}
			log.Debug("found the daemon", "id", s.ID, "target", s.Target, "pid", s.PID, "log", s.Log)
			client, err := httpclient.Dial(ctx, s.Socket)
			if !errors.Is(err, control.ErrSocketAbsent) && !errors.Is(err, control.ErrClosed) {
				return client, err
			}
		}
		if err := pause(ctx); err != nil {
			return nil, control.ConnectError(f.path(name, ".sock"), err)
		}
	}
}

// start runs a daemon, hands it the lock, and waits until it has connected or failed.
func (f Folder) start(ctx context.Context, r *Request, lock *os.File, notice func(string)) (err error) {
	defer func() {
		if err != nil {
			f.release(r.Name, lock)
		}
		_ = lock.Close()
	}()
	self, selfErr := os.Executable()
	request, jsonErr := json.Marshal(r, requestJSON)
	source, sourceErr := r.Source()
	if err := cmp.Or(selfErr, jsonErr, sourceErr); err != nil {
		return err
	}
	log, err := f.openLog(r.Name)
	if err != nil {
		return err
	}
	defer log.Close()
	verdict, report, err := os.Pipe()
	if err != nil {
		return err
	}
	defer verdict.Close()
	defer report.Close()

	notice(fmt.Sprintf("starting a daemon for %v; `spicectl stop %s` ends it", source, r.Name))
	cmd := exec.Command(self, hiddenCommand)
	cmd.Stdin, cmd.Stderr, cmd.ExtraFiles = bytes.NewReader(request), log, []*os.File{lock, report}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	keepInherited()
	if err := cmd.Start(); err != nil {
		return err
	}
	_ = report.Close()
	spare := context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })
	said, _ := io.ReadAll(verdict)
	if spare() && string(said) == ready {
		go cmd.Wait() //nolint:errcheck // only so that a long-lived parent leaves no zombie
		return nil
	}
	exit := cmd.Wait()
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("%w: %v was not connected after %v; see --start-timeout", control.ErrConnectTimeout, source, r.StartTimeout)
	case ctx.Err() != nil:
		return ctx.Err()
	case len(said) == 0:
		return fmt.Errorf("the daemon died: %w", exit)
	}
	return errors.New(string(said))
}

// keepInherited withholds from a daemon the descriptors that a script left open, since it would
// hold the script's locks and pipes long after the command had ended.
func keepInherited() {
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}
