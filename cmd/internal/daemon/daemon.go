// Package daemon runs one session behind its sockets, with the chores of Ryll's flags.
// It knows the session and every face, and of the command line only the flags that open a console.
package daemon

import (
	"cmp"
	"context"
	"log/slog"
	"sync"

	"github.com/spicectl/spicectl/pkg/control/driver"
	"github.com/spicectl/spicectl/pkg/control/httpapi"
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

	ControlSocket, HTTPSocket string

	OnReady   func()               // called once the session has settled
	OnRequest func() (done func()) // see [httpapi.Face]

	Cadence     bool
	LatencyFile string
	Paste       *input.Job // typed once, shortly after connecting
}

// Run serves until the session or ctx ends. It returns nil if that was orderly.
func Run(ctx context.Context, c Config) error {
	// Whatever can fail here does so before SPICE is dialled, which would evict a viewer
	// and spend a ticket.
	listeners := map[string]*server.Listener{}
	for _, path := range []string{c.ControlSocket, c.HTTPSocket} {
		if path == "" {
			continue
		}
		l, err := server.Listen(path)
		if err != nil {
			return err
		}
		defer l.Close()
		listeners[path] = l
	}
	latencies, err := createLatencyFile(c.LatencyFile)
	if err != nil {
		return err
	}
	defer latencies.Close()

	keepSmall()
	options := c.Connection.Options(c.Log)
	s := session.Start(c.Source, options.Session)
	face := httpapi.New(driver.New(s, options.Driver))
	face.OnRequest = c.OnRequest
	defer context.AfterFunc(ctx, s.Close)()

	// The sockets outlast the session by a moment, so that its last events are written.
	alive, end := context.WithCancelCause(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	if l := listeners[c.ControlSocket]; l != nil {
		running.Go(func() { server.Serve(alive, l, face.SocketBackend(), c.Log) })
	}
	if l := listeners[c.HTTPSocket]; l != nil {
		running.Go(func() { face.Serve(alive, l) })
	}
	if c.Cadence {
		running.Go(func() { cadence(alive, s, latencies, c.Log) })
	}
	if c.Paste != nil {
		running.Go(func() { pasteOnce(alive, s, *c.Paste, c.Log) })
	}
	if c.OnReady != nil && s.Settled(ctx) == nil {
		c.OnReady()
	}
	<-s.Done()
	end(cmp.Or(s.Status().Reason, session.ErrEnded))
	running.Wait()
	return s.Err()
}
