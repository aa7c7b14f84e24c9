package managed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/spicectl/spicectl/cmd/internal/daemon"
	"github.com/spicectl/spicectl/pkg/session/target"
)

// ready is what a daemon reports once it is connected. Anything else is its error.
const ready = "ready"

// Run is a managed daemon. It inherits its lock as descriptor 3, and reports on 4.
func Run(ctx context.Context) (err error) {
	lock, report := os.NewFile(3, "lock"), os.NewFile(4, "report")
	defer func() {
		if err != nil {
			_, _ = io.WriteString(report, err.Error())
		}
	}()
	var r Request
	if err := json.UnmarshalRead(os.Stdin, &r, requestJSON); err != nil {
		return errors.New("this command is for spicectl's own use")
	}
	f, err := OpenFolder()
	if err != nil {
		return err
	}
	defer f.release(r.Name, lock)
	key, keyErr := f.key()
	source, sourceErr := r.Source()
	if err := errors.Join(keyErr, sourceErr); err != nil {
		return err
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	idle := &idleTimer{limit: r.IdleTimeout, expire: func() {
		// Otherwise this connection may be the only way to the console that is left.
		if source.Reopenable() {
			stop(nil)
		}
	}}
	s := Session{
		ID: r.Name, Target: source.String(), PID: os.Getpid(), Started: time.Now().Truncate(time.Second),
		Socket: f.path(r.Name, ".sock"), Log: f.path(r.Name, ".log"), Flags: r.Connection.Behaviour,
	}
	err = daemon.Run(ctx, daemon.Config{
		Source: pinned{source, key, r.Name, stop}, Connection: r.Connection, Log: newLog(os.Stderr, r.Verbose), HTTPSocket: s.Socket,
		OnRequest: idle.busy,
		OnReady: func() {
			defer idle.busy()()
			if err := json.MarshalWrite(lock, s); err != nil {
				stop(err)
				return
			}
			_, _ = io.WriteString(report, ready)
			_ = report.Close()
		},
	})
	if place, _, _ := strings.Cut(r.Name, "-"); f.last(place) == r.Name {
		_ = os.Remove(f.path(place, ".last"))
	}
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, context.Canceled) {
		return cause
	}
	return err
}

// pinned ends the daemon rather than let it follow a file that now names another console.
type pinned struct {
	target.Source
	key  []byte
	name string
	stop context.CancelCauseFunc
}

func (p pinned) Resolve(ctx context.Context) (*target.Target, error) {
	t, err := p.Source.Resolve(ctx)
	if err != nil {
		return nil, err
	}
	if id, err := p.Identity(p.key); err != nil || nameOf(id) != p.name {
		err = fmt.Errorf("%v has changed since this daemon was asked for", p.Source)
		p.stop(err)
		return nil, err
	}
	return t, nil
}

// idleTimer calls expire when no request has been in flight for limit. 0 is never.
type idleTimer struct {
	limit  time.Duration
	expire func()

	mu       sync.Mutex
	requests int
	timer    *time.Timer
}

func (t *idleTimer) busy() (done func()) {
	t.count(1)
	return func() { t.count(-1) }
}

func (t *idleTimer) count(change int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer != nil {
		t.timer.Stop()
	}
	if t.requests += change; t.requests == 0 && t.limit > 0 {
		t.timer = time.AfterFunc(t.limit, t.expire)
	}
}
