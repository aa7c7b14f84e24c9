package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/spicectl/spicectl/cmd/internal/daemon"
	"github.com/spicectl/spicectl/cmd/internal/managed"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/httpclient"
	"github.com/spicectl/spicectl/pkg/control/inproc"
)

// Reach is the flags that say which session a command acts on.
type Reach struct {
	Target     string `short:"t" placeholder:"T" help:"A console, as for serve, or a session's id; its daemon is started if need be. Default: $$SPICECTL_TARGET."`
	Socket     string `short:"s" placeholder:"PATH" help:"The control socket of any 1.x server."`
	HTTPSocket string `name:"http-socket" placeholder:"PATH" help:"The HTTP socket of a spicectl daemon."`

	StartTimeout time.Duration `default:"30s" help:"How long a new daemon may take to connect."`
	IdleTimeout  time.Duration `default:"10m" help:"A new daemon exits after this long unused, if its target can be opened again; 0 is never."`

	daemon.Connection `group:"Connection"`

	request *managed.Request // kept, since it holds what was read from pipes
	log     *slog.Logger
}

// check settles the target. The environment counts only where no flag names a session.
func (r *Reach) check(log *slog.Logger) error {
	r.log = log
	given := slices.DeleteFunc([]string{r.Target, r.Socket, r.HTTPSocket}, func(s string) bool { return s == "" })
	if len(given) == 0 {
		r.Target = os.Getenv("SPICECTL_TARGET")
	}
	if len(given) > 1 || len(given) == 0 && r.Target == "" {
		return usage(errors.New("name one session: --target, --socket or --http-socket"))
	}
	// Each command passes its own layout to the verb. A daemon that kept the first command's
	// would type other keys after idling out.
	connection := r.Connection
	connection.Layout = ""
	if r.Target == "" {
		if connection != (daemon.Connection{}) {
			return usage(errors.New("connection flags need --target; the server behind a socket is already connected"))
		}
		return nil
	}
	r.request = &managed.Request{
		Target: r.Target, Connection: connection, StartTimeout: r.StartTimeout, IdleTimeout: r.IdleTimeout,
		Verbose: log.Enabled(context.Background(), slog.LevelDebug),
	}
	_, err := r.request.Source()
	return usage(err)
}

func inProcess() bool { return os.Getenv("SPICECTL_NO_AUTOSPAWN") == "1" }

// hasDaemon reports whether the target's daemon is running. A connection in process would evict it.
func (r *Reach) hasDaemon() bool {
	folder, err := managed.OpenFolder()
	if err != nil {
		return false
	}
	running, _ := folder.Find(r.request)
	return running != nil
}

// fleeting reports whether what the command holds down is released when it exits.
func (r *Reach) fleeting() bool { return r.Socket != "" || r.Target != "" && inProcess() }

// dial connects, after a check.
func (r *Reach) dial(ctx context.Context) (*control.Client, error) {
	switch {
	case r.Socket != "":
		return control.Dial(ctx, r.Socket)
	case r.HTTPSocket != "":
		return httpclient.Dial(ctx, r.HTTPSocket)
	}
	if !inProcess() || r.hasDaemon() {
		folder, err := managed.OpenFolder()
		if err != nil {
			return nil, err
		}
		return folder.Connect(ctx, r.request, r.log, func(notice string) { fmt.Fprintln(os.Stderr, "spicectl:", printable(notice)) })
	}
	source, err := r.request.Source()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, r.StartTimeout)
	defer cancel()
	var log *slog.Logger // a session's news would bury a short command's output
	if r.request.Verbose {
		log = r.log
	}
	return inproc.Dial(ctx, source, r.Options(log))
}
