package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spicectl/spicectl/cmd/internal/daemon"
	"github.com/spicectl/spicectl/cmd/internal/latency"
	"github.com/spicectl/spicectl/pkg/control"
)

type latencyCmd struct {
	Target  []string `arg:"" optional:"" sep:"none" help:"A spice:// URI, or a console file's path or URL."`
	Targets string   `placeholder:"FILE" help:"More targets, one a line; - is standard input."`

	Samples  uint32        `default:"60" help:"Probes for each target; 0 goes on until Ctrl-C."`
	Interval time.Duration `default:"1s" help:"Mean time between a target's probes; at least 200ms."`
	Timeout  time.Duration `default:"5s" help:"How long a key may take before it is a timeout."`
	Key      []string      `default:"x backspace" sep:"none" help:"Keys to press in turn, separated by spaces (${default})."`
	Region   string        `placeholder:"X,Y,WIDTH,HEIGHT" help:"Watch only this part of the screen."`
	Exact    bool          `help:"Ask for exact pixels. The default is --lossy, as an ordinary viewer."`

	CSV    string        `placeholder:"FILE" help:"Write one latency a line, in seconds."`
	JSON   bool          `help:"Print the summary as JSON."`
	Report string        `placeholder:"FILE.html" help:"Write a page with the distribution and latency over time."`
	MaxP99 time.Duration `name:"max-p99" placeholder:"DURATION" help:"Exit 1 if the overall p99 is above this, such as 50ms."`

	daemon.Connection `group:"Connection"`
}

func (c *latencyCmd) Run(ctx context.Context, log *slog.Logger) error {
	// Whatever can fail does so before a console is dialled, which evicts its viewer and
	// spends its ticket.
	config, err := c.config()
	if err != nil {
		return usage(err)
	}
	targets, err := c.targets(ctx, log)
	if err != nil {
		return usage(err)
	}
	var live latency.Live
	var report *os.File
	if c.Report != "" {
		if report, err = os.Create(c.Report); err != nil {
			return fmt.Errorf("--report: %w", err)
		}
		defer report.Close()
	}
	if c.CSV != "" {
		csv, err := os.Create(c.CSV)
		if err != nil {
			return fmt.Errorf("--csv: %w", err)
		}
		defer csv.Close()
		live.CSV = csv
	}

	config.OnProbe = live.Add
	stderr, err := os.Stderr.Stat()
	stop := live.Show(os.Stderr, err == nil && stderr.Mode()&os.ModeCharDevice != 0, config.Samples*len(targets))
	run := latency.Measure(ctx, targets, config)
	stop()

	// The report comes first: Ctrl-C also ends a program that our output is piped to.
	var reportErr error
	if report != nil {
		reportErr = errors.Join(run.WriteHTML(report), report.Close())
	}
	summary := run.Summary()
	return errors.Join(reportErr, live.Err(), c.print(summary), summary.Verdict(c.MaxP99))
}

func (c *latencyCmd) print(summary latency.Summary) error {
	if !c.JSON {
		_, err := fmt.Print(printable(summary.Text()))
		return err
	}
	text, err := summary.JSON()
	if err == nil {
		_, err = fmt.Println(printable(string(text)))
	}
	return err
}

func (c *latencyCmd) config() (latency.Config, error) {
	config := latency.Config{
		Samples: int(c.Samples), Interval: c.Interval, Timeout: c.Timeout,
		Keys: strings.Fields(strings.Join(c.Key, " ")),
	}
	switch {
	case c.Interval < latency.MinInterval:
		return config, fmt.Errorf("--interval must be at least %v, so that one key's drawing is over before the next", latency.MinInterval)
	case c.Timeout < time.Millisecond || c.Timeout > time.Hour:
		return config, errors.New("--timeout must be from 1ms to 1h")
	case c.MaxP99 < 0:
		return config, errors.New("--max-p99 must not be negative")
	case c.Exact && c.Lossy:
		return config, errors.New("give --exact or --lossy, not both")
	case len(config.Keys) == 0:
		return config, errors.New("--key names no key")
	case c.CSV != "" && (c.CSV == c.Report || c.CSV == c.Targets), c.Report != "" && c.Report == c.Targets:
		return config, errors.New("--targets, --csv and --report must name different files")
	}
	if err := c.Options(nil).Driver.CheckKeys(strings.Join(config.Keys, " ")); err != nil {
		return config, fmt.Errorf("--key: %w", err)
	}
	if c.Region != "" {
		var r control.Region
		_, err := fmt.Sscanf(c.Region+"\n", "%d,%d,%d,%d\n", &r.X, &r.Y, &r.Width, &r.Height)
		if err != nil || min(r.X, r.Y) < 0 || min(r.Width, r.Height) < 1 {
			return config, fmt.Errorf("--region %q: give X,Y,WIDTH,HEIGHT in pixels, such as 0,0,640,32", c.Region)
		}
		config.Region = &r
	}
	return config, nil
}

func (c *latencyCmd) targets(ctx context.Context, log *slog.Logger) ([]latency.Target, error) {
	list, err := c.readTargets()
	if err != nil {
		return nil, fmt.Errorf("--targets: %w", err)
	}
	for i, text := range c.Target {
		list = append(list, latency.Listed{Text: text, Where: fmt.Sprint("target ", i+1)})
	}
	if len(list) == 0 {
		return nil, errors.New("name a target, as an argument or in the file of --targets")
	}
	for flag, path := range map[string]string{"--password-file": c.PasswordFile, "--ca-file": c.CAFile} {
		if info, err := os.Stat(path); len(list) > 1 && (path == "-" || err == nil && !info.Mode().IsRegular()) {
			return nil, fmt.Errorf("with several targets %s must be a regular file, since each reads it", flag)
		}
	}
	if !log.Enabled(ctx, slog.LevelDebug) {
		log = nil // the summary says what went wrong
	}
	options := c.Options(log)
	options.Session.Lossy = !c.Exact
	return latency.InProcess(list, c.Overrides(), options)
}

func (c *latencyCmd) readTargets() ([]latency.Listed, error) {
	switch c.Targets {
	case "":
		return nil, nil
	case "-":
		return latency.ReadList(os.Stdin)
	}
	f, err := os.Open(c.Targets)
	if err != nil {
		return nil, errors.New(withoutSecrets(err.Error())) // it is one letter from a target's own flag
	}
	defer f.Close()
	return latency.ReadList(f)
}
