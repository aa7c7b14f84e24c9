// Command spicectl-conformance holds a control-socket server to the protocol.
// It knows flags and exit codes; package conformance does the work.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/spicectl/spicectl/conformance"
)

const description = `Checks a control-socket server against the protocol.

  spicectl-conformance -- my-server --direct {host}:{port} --control-socket {socket}
  spicectl-conformance --socket PATH

It exits 0 if the server passes, 1 if it fails, and 2 on a usage error.`

type cli struct {
	Socket        string         `placeholder:"PATH" help:"Attach to a running server instead of launching one."`
	AllowInput    bool           `help:"With --socket, also run the cases that send keys, pointer, clipboard or size to the guest."`
	Strict        bool           `help:"Fail on a SHOULD too."`
	Run           *regexp.Regexp `placeholder:"REGEXP" help:"Run only the cases whose names match."`
	List          bool           `help:"List the cases with their levels and rules, and run nothing."`
	Rules         bool           `help:"Print the rules as Markdown, and run nothing."`
	KnownFailures string         `placeholder:"FILE" help:"Cases that are expected to fail, one a line, as NAME: REASON."`
	JSON          string         `placeholder:"FILE" help:"Also write the report as JSON; - puts it on standard output, in place of the text."`
	JUnit         string         `name:"junit" placeholder:"FILE" help:"Also write the report as JUnit XML; - as for --json."`
	Seed          *int64         `placeholder:"N" help:"The seed of the fuzzed requests (default: random)."`
	Timeout       time.Duration  `default:"${timeout}" help:"How long to wait for any one thing."`
	Jobs          int            `default:"${jobs}" help:"How many servers to launch at once."`
	Verbose       bool           `short:"v" help:"Name every case, and explain known failures."`
	Command       []string       `arg:"" optional:"" help:"After --, the command that launches the server. {socket}, {host}, {port} and {vv} are replaced."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var c cli
	parser := kong.Must(&c, kong.Name("spicectl-conformance"), kong.Description(description), kong.Writers(stdout, stderr),
		kong.Vars{"timeout": conformance.DefaultTimeout.String(), "jobs": strconv.Itoa(conformance.DefaultJobs)})
	passed := true
	_, err := parser.Parse(args)
	switch {
	case err != nil:
	case c.Rules:
		err = conformance.WriteRules(stdout)
	case c.List:
		err = c.list(stdout)
	default:
		passed, err = c.check(ctx, stdout, stderr)
	}
	switch {
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "spicectl-conformance: interrupted; the report has only the cases that had finished")
		return 1
	case err != nil:
		fmt.Fprintln(stderr, "spicectl-conformance:", err)
		return 2
	case !passed:
		return 1
	}
	return 0
}

func (c *cli) list(stdout io.Writer) error {
	cases, err := conformance.List(c.Run)
	for _, one := range cases {
		fmt.Fprintf(stdout, "%-60s %-6s %s\n", one.Name, one.Level, one.Rule)
	}
	return err
}

func (c *cli) check(ctx context.Context, stdout, stderr io.Writer) (passed bool, err error) {
	o := conformance.Options{
		Command: c.Command, Socket: c.Socket, AllowInput: c.AllowInput, Strict: c.Strict,
		Run: c.Run, Seed: rand.Int64N(1e6), Timeout: c.Timeout, Jobs: c.Jobs,
	}
	if c.Seed != nil {
		o.Seed = *c.Seed
	}
	if c.KnownFailures != "" {
		if o.Known, err = conformance.ReadKnown(c.KnownFailures); err != nil {
			return false, err
		}
	}
	if c.JSON != "" && c.JSON == c.JUnit {
		return false, errors.New("--json and --junit name the same file")
	}
	// Report files are opened first, so that a bad path does not cost a run.
	var writers []func(*conformance.Report) error
	text := stdout
	for path, write := range map[string]func(*conformance.Report, io.Writer) error{
		c.JSON: (*conformance.Report).WriteJSON, c.JUnit: (*conformance.Report).WriteJUnit,
	} {
		out := stdout
		switch path {
		case "":
			continue
		case "-":
			text = io.Discard
		default:
			file, err := os.Create(path)
			if err != nil {
				return false, err
			}
			defer file.Close()
			out = file
		}
		writers = append(writers, func(r *conformance.Report) error { return write(r, out) })
	}
	erase := showProgress(&o, stderr)
	report, err := conformance.Run(ctx, o)
	erase()
	if report == nil {
		return false, err
	}
	for _, write := range writers {
		err = errors.Join(err, write(report))
	}
	return report.OK(), errors.Join(err, report.WriteText(text, c.Verbose))
}

// showProgress keeps a count on a terminal, since a server that hangs makes a run long.
func showProgress(o *conformance.Options, stderr io.Writer) (erase func()) {
	if file, ok := stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return func() {}
	}
	done, failed := 0, 0
	o.Progress = func(r conformance.Result) {
		if done++; r.Status == conformance.Failed {
			failed++
		}
		fmt.Fprintf(stderr, "\r%d cases, %d failed", done, failed)
	}
	return func() { fmt.Fprint(stderr, "\r\x1b[K") }
}
