// Package conformance holds any control-socket server to the protocol: [Run] gives a [Report].
// docs/conformance.md is its manual. It knows the schemas and the built-in guest, and nothing
// of pkg/control, whose misreadings it must not share.
package conformance

//go:generate sh -c "go run ../cmd/spicectl-conformance --rules > ../docs/rules.md"

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/spicectl/spicectl/conformance/internal/host"
)

// Env tells a server where to listen, where its guest is, and where to log.
type Env = host.Env

// Server runs a server until it ends by itself or ctx does, which stands for SIGTERM. A nil
// error is exit status 0. It is called many times, and concurrently.
type Server = host.Server

// Options says what to test and how. It needs exactly one of Command, Server and Socket.
type Options struct {
	Command []string // launches the server; {socket}, {host}, {port} and {vv} are replaced
	Server  Server   // runs it in this process instead
	Socket  string   // attaches to a running one instead

	AllowInput bool           // lets cases change the guest behind Socket
	Strict     bool           // makes a SHOULD count
	Run        *regexp.Regexp // selects cases by name
	Known      *Known         // the cases that are expected to fail
	Seed       int64          // of the fuzzed requests
	Timeout    time.Duration  // of each wait; DefaultTimeout if zero
	Jobs       int            // servers launched at once; DefaultJobs if zero
	Progress   func(Result)   // called as each case ends, one call at a time
}

// The defaults of Options.
const (
	DefaultTimeout = 5 * time.Second
	DefaultJobs    = 8
)

// Run runs the selected cases. An error means that the options are wrong, or that ctx ended,
// in which case the report has the cases that had finished. The server's faults are in the report.
func Run(ctx context.Context, o Options) (*Report, error) {
	all, err := loadSuite(o.Seed)
	if err != nil {
		return nil, err
	}
	return all.run(ctx, o)
}

func (o *Options) complete() error {
	if len(o.Command) > 0 && o.Server == nil {
		server, err := host.Command(o.Command)
		if err != nil {
			return err
		}
		o.Server = server
	} else if len(o.Command) > 0 {
		return errors.New("give a Command or a Server, not both")
	}
	switch {
	case (o.Server == nil) == (o.Socket == ""):
		return errors.New("give either a command that launches the server, or the socket of a running one")
	case o.Timeout < 0 || o.Jobs < 0:
		return errors.New("the timeout and the number of jobs cannot be negative")
	case o.Socket != "":
		o.Jobs = 1
	}
	o.Timeout, o.Jobs = cmp.Or(o.Timeout, DefaultTimeout), cmp.Or(o.Jobs, DefaultJobs)
	return nil
}
