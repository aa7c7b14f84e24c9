// Command spicectl is a headless SPICE client, driven over a Unix socket.
package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/spicectl/spicectl/pkg/control"
)

// version is set by a release build.
var version = "0.1.0"

// cli is the whole command line. A command's Run may take a context.Context, which ends on
// SIGINT or SIGTERM, and a *slog.Logger.
type cli struct {
	Verbose bool             `short:"v" help:"Log in detail."`
	Version kong.VersionFlag `short:"V" help:"Print the version."`

	Serve   serveCmd   `cmd:"" default:"withargs" help:"Hold a console open behind a control socket (the default command)."`
	Latency latencyCmd `cmd:"" help:"Measure key-to-screen latency, on one console or a fleet."`
	Demo    demoCmd    `cmd:"" help:"Drive the built-in guest through a control socket, and save a screenshot."`
	Guest   guestCmd   `cmd:"" help:"Serve the built-in guest, a text screen that shows what is typed, on loopback."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	os.Exit(report(run(ctx, os.Args[1:])))
}

func run(ctx context.Context, args []string) error {
	var c cli
	parser := kong.Must(&c,
		kong.Name("spicectl"),
		kong.Description("A headless SPICE client, driven over a Unix socket."),
		kong.Vars{"version": "spicectl " + version + " (protocol " + control.Version + ")"},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		return usage(errors.New(withoutSecrets(err.Error())))
	}
	level := slog.LevelInfo
	if c.Verbose {
		level = slog.LevelDebug
	}
	return command.Run(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})))
}
