// Command spicectl is a headless SPICE client, driven over a Unix socket. It knows flags, output
// and exit statuses; the packages under cmd/internal and pkg do the work.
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

// Globals is the flags of every command.
type Globals struct {
	Verbose bool             `short:"v" help:"Log in detail."`
	Version kong.VersionFlag `short:"V" help:"Print the version."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	os.Exit(report(run(ctx, os.Args[1:])))
}

func run(ctx context.Context, args []string) error {
	var globals Globals
	commands, args := layOut(commandFirst(args))
	parser := kong.Must(&globals, append(commands,
		kong.Name("spicectl"),
		kong.Description("A headless SPICE client, driven over a Unix socket."),
		kong.Vars{"version": "spicectl " + version + " (protocol " + control.Version + ")"},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)...)
	if err := mistyped(args[0], parser.Model.Children); err != nil {
		return err
	}
	command, err := parser.Parse(args)
	if err != nil {
		return usage(errors.New(withoutSecrets(err.Error())))
	}
	level := slog.LevelInfo
	if globals.Verbose {
		level = slog.LevelDebug
	}
	return command.Run(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})))
}
