package main

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Run prints a script that lists each command's flags, so completing starts no process.
func (c *completionCmd) Run(parsed *kong.Context) error {
	var names, cases, fish []string
	for _, command := range parsed.Model.Children {
		if command.Hidden {
			continue
		}
		var flags []string
		for _, group := range command.AllFlags(true) {
			for _, flag := range group {
				flags = append(flags, flag.Name)
			}
		}
		names = append(names, command.Name)
		cases = append(cases, fmt.Sprintf("  %s) offers='--%s' ;;", command.Name, strings.Join(flags, " --")))
		fish = append(fish, fmt.Sprintf("complete -c spicectl -n '__fish_seen_subcommand_from %s' -l %s",
			command.Name, strings.Join(flags, " -l ")))
	}
	if c.Shell == "fish" {
		return show(fmt.Sprintf("complete -c spicectl -n __fish_use_subcommand -a '%s'\n%s\n",
			strings.Join(names, " "), strings.Join(fish, "\n")))
	}
	script := fmt.Sprintf(bashCompletion, strings.Join(cases, "\n"), strings.Join(names, " "))
	if c.Shell == "zsh" {
		script = "autoload -Uz bashcompinit && bashcompinit\n" + script
	}
	return show(script)
}

const bashCompletion = `_spicectl() {
  local word=${COMP_WORDS[COMP_CWORD]} offers=
  case ${COMP_WORDS[1]} in
%s
  esac
  [[ $word == -* ]] || offers=
  ((COMP_CWORD > 1)) || offers='%s'
  COMPREPLY=($(compgen -W "$offers" -- "$word"))
}
complete -o default -F _spicectl spicectl
`
