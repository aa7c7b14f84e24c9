package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/spicectl/spicectl/cmd/internal/daemon"
	"github.com/spicectl/spicectl/cmd/internal/managed"
)

type sessionsCmd struct {
	JSON bool `help:"Print them as JSON, with their sockets and logs."`
}

func (c *sessionsCmd) Run() error {
	folder, err := managed.OpenFolder()
	if err != nil {
		return err
	}
	sessions, err := folder.Sessions()
	if err != nil {
		return err
	}
	if c.JSON {
		text, err := json.Marshal(sessions)
		return errors.Join(err, show(string(text)+"\n"))
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tPID\tUP\tTARGET")
	for _, s := range sessions {
		fmt.Fprintf(table, "%s\t%d\t%v\t%s\n", s.ID, s.PID, time.Since(s.Started).Truncate(time.Second), printable(s.Target))
	}
	return table.Flush()
}

type stopCmd struct {
	Session string `arg:"" optional:"" help:"A session's id, or its target."`
	Target  string `short:"t" placeholder:"T" help:"The same, as other commands take it. Default: $$SPICECTL_TARGET."`
	All     bool   `help:"Stop every daemon that --target started."`

	daemon.Connection `group:"Connection"`
}

func (c *stopCmd) Run(ctx context.Context) error {
	folder, err := managed.OpenFolder()
	if err != nil {
		return err
	}
	sessions, err := c.chosen(folder)
	for _, s := range sessions {
		err = errors.Join(err, folder.Stop(ctx, s))
	}
	return err
}

func (c *stopCmd) chosen(folder managed.Folder) ([]*managed.Session, error) {
	if c.All {
		return folder.Sessions()
	}
	name := cmp.Or(c.Session, c.Target, os.Getenv("SPICECTL_TARGET"))
	if name == "" {
		return nil, usage(errors.New("name a session or its target, or pass --all"))
	}
	s, err := folder.Find(&managed.Request{Target: name, Connection: c.Connection})
	if s == nil {
		return nil, cmp.Or(err, errors.New("that target has no daemon; `spicectl sessions` lists them"))
	}
	return []*managed.Session{s}, nil
}

type managedCmd struct{}

func (managedCmd) Run(ctx context.Context) error { return managed.Run(ctx) }
