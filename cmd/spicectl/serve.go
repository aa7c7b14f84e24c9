package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"

	"github.com/spicectl/spicectl/cmd/internal/daemon"
	"github.com/spicectl/spicectl/pkg/control/driver"
	"github.com/spicectl/spicectl/pkg/session/target"
)

type serveCmd struct {
	Target string `arg:"" optional:"" help:"A spice:// URI, or a console file's path or URL; - is standard input."`
	URL    string `placeholder:"URL" help:"The target, as a spice:// URI or the http(s) URL of a console file."`
	File   string `placeholder:"PATH" help:"The target, as a console file."`
	Direct string `placeholder:"HOST:PORT[:TLS_PORT]" help:"The target, as an address."`

	ControlSocket string `placeholder:"PATH" help:"Serve the control protocol on this Unix socket."`
	HTTPSocket    string `name:"http-socket" placeholder:"PATH" help:"Serve HTTP on this Unix socket, for any number of readers."`
	ExitWithFD    int    `name:"exit-with-fd" placeholder:"N" help:"Exit when this inherited pipe is closed, as when its parent dies."`

	Cadence          bool    `help:"Press Space every 2 s."`
	LatencyFile      string  `placeholder:"PATH" help:"Write the time from each cadence key to the first draw, as CSV."`
	PasteText        string  `placeholder:"TEXT" help:"Type this once, 1 s after connecting."`
	PasteCharDelayMs *uint32 `placeholder:"N" help:"Milliseconds between the characters of --paste-text."`

	daemon.Connection `group:"Connection"`

	// Ryll's users pass these. We always behave as they ask.
	Headless                bool `hidden:""`
	EnablePasteAsKeystrokes bool `hidden:""`
	NoH264                  bool `hidden:"" name:"no-h264"`
}

func (c *serveCmd) source() (target.Source, error) {
	given := slices.DeleteFunc([]string{c.Target, c.URL, c.File, c.Direct}, func(s string) bool { return s == "" })
	switch {
	case len(given) != 1:
		return nil, errors.New("name one target: --url, --file, --direct or a plain argument")
	case c.Direct != "":
		return target.Direct(c.Direct, c.Overrides())
	}
	return target.Parse(given[0], c.Overrides())
}

func (c *serveCmd) Run(ctx context.Context, log *slog.Logger) error {
	source, err := c.source()
	if err != nil {
		return usage(err)
	}
	config := daemon.Config{
		Source: source, Connection: c.Connection, Log: log,
		ControlSocket: c.ControlSocket, HTTPSocket: c.HTTPSocket, Cadence: c.Cadence, LatencyFile: c.LatencyFile,
	}
	if c.PasteText != "" {
		job, err := driver.PasteJob(c.PasteText, c.PasteCharDelayMs)
		if err != nil { // it quotes the character, and this goes to a log
			return usage(errors.New("--paste-text: a US keyboard types only printable ASCII, tabs and line ends"))
		}
		config.Paste = &job
	}
	switch {
	case c.ControlSocket != "" && c.ControlSocket == c.HTTPSocket:
		return usage(errors.New("--control-socket and --http-socket need a path each"))
	case c.ControlSocket+c.HTTPSocket+c.PasteText == "" && !c.Cadence:
		log.Warn("nothing can drive this session: pass --control-socket or --http-socket")
	}
	if c.LatencyFile != "" && !c.Cadence {
		log.Warn("--latency-file gets no samples without --cadence")
	}
	if c.ExitWithFD > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		go func() {
			defer cancel()
			if _, err := io.Copy(io.Discard, os.NewFile(uintptr(c.ExitWithFD), "--exit-with-fd")); err != nil {
				log.Error("exiting", "error", err)
			}
		}()
	}
	return daemon.Run(ctx, config)
}
