package main

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/spicectl/spicectl/cmd/internal/verbcli"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
)

// command is a command that is not a verb. Its grammar's Run may take a context.Context, which
// ends on SIGINT or SIGTERM, and a *slog.Logger.
type command struct {
	name    string
	grammar any
	help    string
	tag     string
}

func (c command) option() kong.Option {
	return kong.DynamicCommand(c.name, c.help, "", c.grammar, c.tag)
}

func commands() []command {
	return []command{
		{"serve", new(serveCmd), "Hold a console open behind a control socket (the default command).", `default:"withargs"`},
		{"latency", new(latencyCmd), "Measure key-to-screen latency, on one console or a fleet.", ""},
		{"demo", new(demoCmd), "Drive the built-in guest through a control socket, and save a screenshot.", ""},
		{"guest", new(guestCmd), "Serve the built-in guest, a text screen that shows what is typed, on loopback.", ""},
		{"events", new(eventsCmd), "Print events as they come.", ""},
		{"mcp", new(mcpCmd), "Offer a session to an AI agent, as an MCP server on standard input and output.", ""},
		{"sessions", new(sessionsCmd), "List the daemons that --target has started.", ""},
		{"stop", new(stopCmd), "End a daemon that --target has started.", ""},
		{"schema", new(schemaCmd), "Print the schemas of the verbs and events, with no references.", ""},
		{"completion", new(completionCmd), "Print a shell's completion script.", ""},
		{"managed-daemon", new(managedCmd), "", `hidden:""`},
	}
}

// layOut returns the commands that args could need, and the args for kong to parse. Laying out
// every command would take longer than most of them take to run.
func layOut(args []string) (options []kong.Option, parse []string) {
	all, name := commands(), args[0]
	find := func(name string) int { return slices.IndexFunc(all, func(c command) bool { return c.name == name }) }
	if !couldBeCommand(name) && !slices.ContainsFunc(args, func(arg string) bool { return find(arg) >= 0 || asksForHelp(arg) }) {
		name = "serve"
	}
	if i := find(name); i >= 0 && name != "completion" {
		return []kong.Option{all[i].option()}, args
	}
	if verb := verbCommands(strings.ReplaceAll(name, "-", "_")); verb != nil {
		return verb, verbcli.GuardNumbers(args)
	}
	for _, c := range all {
		options = append(options, c.option())
	}
	if asksForHelp(name) || name == "completion" {
		options = append(options, verbCommands(dispatch.Hello().SupportedMethods...)...)
	}
	return options, args
}

func asksForHelp(arg string) bool {
	flags, short := strings.CutPrefix(arg, "-")
	return strings.HasPrefix(arg, "--help") || short && !strings.HasPrefix(flags, "-") && strings.Contains(flags, "h")
}
