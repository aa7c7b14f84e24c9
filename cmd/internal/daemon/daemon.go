// Package daemon runs one session behind its sockets, with the chores of Ryll's flags.
package daemon

import (
	"cmp"
	"context"
	"log/slog"
	"sync"

	"github.com/spicectl/spicectl/pkg/control/driver"
	"github.com/spicectl/spicectl/pkg/control/server"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/input"
	"github.com/spicectl/spicectl/pkg/session/target"
)

// Config describes a daemon. Only Source and Log are required.
type Config struct {
	Source     target.Source
	Connection Connection
	Log        *slog.Logger

	ControlSocket string

	Cadence     bool
	LatencyFile string
	Paste       *input.Job // typed once, shortly after connecting
}

// Run serves until the session or ctx ends. It returns nil if that was orderly.
func Run(ctx context.Context, c Config) error {
	// Whatever can fail here does so before SPICE is dialled, which would evict a viewer
	// and spend a ticket.
	var control *server.Listener
	if c.ControlSocket != "" {
		var err error
		if control, err = server.Listen(c.ControlSocket); err != nil {
			return err
		}
		defer control.Close()
	}
	latencies, err := createLatencyFile(c.LatencyFile)
	if err != nil {
		return err
	}
	defer latencies.Close()

	options := c.Connection.Options(c.Log)
	s := session.Start(c.Source, options.Session)
	backend := driver.New(s, options.Driver)
	defer context.AfterFunc(ctx, s.Close)()

	// The sockets outlast the session by a moment, so that its last events are written.
	alive, end := context.WithCancelCause(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	if control != nil {
		running.Go(func() { server.Serve(alive, control, backend, c.Log) })
	}
	if c.Cadence {
		running.Go(func() { cadence(alive, s, latencies, c.Log) })
	}
	if c.Paste != nil {
		running.Go(func() { pasteOnce(alive, s, *c.Paste, c.Log) })
	}
	<-s.Done()
	end(cmp.Or(s.Status().Reason, session.ErrEnded))
	running.Wait()
	return s.Err()
}
