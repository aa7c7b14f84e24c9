package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/spicectl/spicectl/cmd/internal/verbcli"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/schema"
)

// commandFirst moves a command ahead of the session's flags, as in "spicectl -t vm.vv status",
// and reads "help" as --help. It returns at least one argument.
func commandFirst(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return commandFirst(append(slices.Clone(args[1:]), "--help"))
	case !strings.HasPrefix(args[0], "-") || !slices.ContainsFunc(args, couldBeCommand):
		return args
	}
	flags := kong.Must(&struct {
		Globals
		Reach
		JSON bool
	}{}, kong.NoDefaultHelp()).Model.Flags
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			return slices.Concat(args[i:i+1], args[:i], args[i+1:])
		}
		name, _, hasValue := strings.Cut(args[i], "=")
		known := slices.IndexFunc(flags, func(f *kong.Flag) bool { return name == "--"+f.Name || name == "-"+string(f.Short) })
		if known < 0 {
			break
		}
		if !hasValue && !flags[known].IsBool() {
			i++
		}
	}
	return args
}

// couldBeCommand is false for a flag, a path and an address.
func couldBeCommand(word string) bool {
	return word != "" && word[0] != '-' && !strings.ContainsAny(word, "./:=")
}

// mistyped refuses a first word that serve, as the default command, would take for a console file.
func mistyped(word string, commands []*kong.Node) error {
	if !couldBeCommand(word) ||
		slices.ContainsFunc(commands, func(c *kong.Node) bool { return c.Name == word || slices.Contains(c.Aliases, word) }) {
		return nil
	}
	if _, err := os.Stat(word); err == nil {
		return nil
	}
	// Without a default command, kong suggests the nearest names.
	var names []kong.Option
	offer := func(name string) { names = append(names, kong.DynamicCommand(name, "", "", &struct{}{})) }
	for _, c := range commands {
		if !c.Hidden {
			offer(c.Name)
		}
	}
	for _, name := range dispatch.Hello().SupportedMethods {
		if v, _ := dispatch.Lookup(name); v.Effect != schema.Connection {
			offer(verbcli.Name(name))
		}
	}
	advice := "`spicectl --help` lists the commands"
	_, err := kong.Must(&struct{}{}, names...).Parse([]string{word})
	if _, near, found := strings.Cut(fmt.Sprint(err), "did you mean"); found {
		advice = "did you mean" + near
	}
	return usage(fmt.Errorf("there is no command or console file %q; %s", word, advice))
}
