//go:build linux

// Command bench times control-socket servers side by side, as black boxes, on the same real
// guests. It knows the protocol's lines and nothing of our server.
package main

import (
	"errors"
	"fmt"
	"image"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/spicectl/spicectl/conformance/lab"
)

type bench struct {
	Server []string `required:"" sep:"none" placeholder:"NAME=COMMAND" help:"A server, with {host}, {port} and {socket} in its command. The first is judged, against each whose name does not start with its own."`
	Floor  string   `required:"" type:"existingfile" help:"The program in ./floor, built."`
	Work   []string `default:"screenshots,qemu,requests,events,load,start" enum:"screenshots,qemu,requests,events,load,start" help:"What to measure."`
	Sizes  []string `default:"1024x768,1920x1080,3840x2160" help:"Screen sizes for the screenshots."`
	Scenes []string `default:"text,desktop,photo" enum:"text,desktop,photo" help:"Screen contents for the screenshots."`
	Rounds int      `default:"3" help:"How often each contestant takes its turn."`
	Photo  string   `default:"/usr/share/backgrounds/mate/nature/LadyBird.jpg" type:"existingfile" help:"A photograph; Debian's mate-backgrounds has this one."`

	servers []contestant
	table   table
}

// contestant is a control-socket server.
type contestant struct {
	name    string
	command []string
}

func main() {
	var b bench
	parsed := kong.Parse(&b, kong.Name("bench"))
	err := b.run()
	fmt.Print(b.table.markdown())
	parsed.FatalIfErrorf(err)
}

func (b *bench) run() error {
	for i, text := range b.Server {
		name, command, _ := strings.Cut(text, "=")
		c := contestant{name, strings.Fields(command)}
		if err := c.try(); err == nil {
			b.servers = append(b.servers, c)
			b.table.column(name)
		} else if i == 0 {
			return err
		} else {
			fmt.Printf("%s cannot be run, and is left out: %v\n\n", name, err)
		}
	}
	var failures error
	for _, work := range []struct {
		name string
		run  func() error
	}{
		{"screenshots", b.screenshots},
		{"qemu", b.qemu},
		{"requests", b.requests},
		{"events", b.events},
		{"load", b.load},
		{"start", b.start},
	} {
		if slices.Contains(b.Work, work.name) {
			fmt.Fprintln(os.Stderr, "measuring", work.name)
			if err := work.run(); err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s: %w", work.name, err))
			}
		}
	}
	return errors.Join(failures, b.table.wrongPictures())
}

func (c contestant) try() error {
	if len(c.command) == 0 {
		return errors.New("a server is NAME=COMMAND")
	}
	vm, err := lab.StartKeys(lab.Options{})
	if err != nil {
		return err
	}
	defer vm.Stop()
	return c.with(vm.Port, func(*server) error { return nil })
}

// floor is a server that does next to nothing. Its arguments say how much that is.
func (b *bench) floor(args ...string) contestant {
	return contestant{floor, append([]string{b.Floor, "{socket}"}, args...)}
}

// briefTurns is how many turns make a round where the times are microseconds. Those depend on
// which core a process lands on, so many short lives say more than one long one.
const briefTurns = 8

// inTurns gives each server its turn, round after round, since a guest takes one client at a
// time and the machine's speed drifts.
func (b *bench) inTurns(port int, measure func(*server) error) error {
	for range b.Rounds {
		for _, c := range b.servers {
			if err := c.with(port, measure); err != nil {
				return err
			}
		}
	}
	return nil
}

func parseSize(text string) (size image.Point, err error) {
	if _, err := fmt.Sscanf(text, "%dx%d", &size.X, &size.Y); err != nil {
		return size, fmt.Errorf("the size %q is not WIDTHxHEIGHT", text)
	}
	return size, nil
}
