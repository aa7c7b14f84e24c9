// Command spicectl is a headless SPICE client, driven over a Unix socket. It knows flags, output
// and exit statuses; the packages under cmd/internal and pkg do the work.
package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/spicectl/spicectl/cmd/internal/verbcli"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
)

// version is set by a release build.
var version = "0.1.0"

// Globals is the flags of every command.
type Globals struct {
	Verbose bool             `short:"v" help:"Log in detail."`
	Version kong.VersionFlag `short:"V" help:"Print the version."`
}

// cli is every command that is not a verb. A command's Run may take a context.Context, which
// ends on SIGINT or SIGTERM, and a *slog.Logger.
type cli struct {
	Globals

	Serve   serveCmd   `cmd:"" default:"withargs" help:"Hold a console open behind a control socket (the default command)."`
	Latency latencyCmd `cmd:"" help:"Measure key-to-screen latency, on one console or a fleet."`
	Demo    demoCmd    `cmd:"" help:"Drive the built-in guest through a control socket, and save a screenshot."`
	Guest   guestCmd   `cmd:"" help:"Serve the built-in guest, a text screen that shows what is typed, on loopback."`

	Events     eventsCmd     `cmd:"" help:"Print events as they come."`
	MCP        mcpCmd        `cmd:"" name:"mcp" help:"Offer a session to an AI agent, as an MCP server on standard input and output."`
	Sessions   sessionsCmd   `cmd:"" help:"List the daemons that --target has started."`
	Stop       stopCmd       `cmd:"" help:"End a daemon that --target has started."`
	Schema     schemaCmd     `cmd:"" help:"Print the schemas of the verbs and events, with no references."`
	Completion completionCmd `cmd:"" help:"Print a shell's completion script."`
	Managed    managedCmd    `cmd:"" name:"managed-daemon" hidden:""`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	os.Exit(report(run(ctx, os.Args[1:])))
}

func run(ctx context.Context, args []string) error {
	args = commandFirst(args)
	var c cli
	var root any = &c
	// Laying out every command would take longer than most of them take to run.
	var verbs []kong.Option
	switch name := args[0]; name {
	case "--help", "-h", "completion":
		verbs = verbCommands(dispatch.Hello().SupportedMethods...)
	default:
		if verbs = verbCommands(strings.ReplaceAll(name, "-", "_")); verbs != nil {
			root, args = &c.Globals, verbcli.GuardNumbers(args)
		}
	}
	parser := kong.Must(root, append(verbs,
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
	if c.Verbose {
		level = slog.LevelDebug
	}
	return command.Run(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})))
}
