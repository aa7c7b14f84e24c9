package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/go-json-experiment/json"

	"github.com/spicectl/spicectl/cmd/internal/verbcli"
	"github.com/spicectl/spicectl/pkg/control"
)

type eventsCmd struct {
	Names []string `arg:"" optional:"" help:"The events to print; all by default."`
	Count int      `short:"n" placeholder:"N" help:"Exit after this many."`
	JSON  bool     `help:"Print each as the control socket would."`
	Reach `group:"Session"`
}

func (c *eventsCmd) Run(ctx context.Context, log *slog.Logger) error {
	if err := c.check(log); err != nil {
		return err
	}
	client, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	if len(c.Names) == 0 {
		c.Names = client.Server.SupportedEvents
	}
	stream, err := client.Subscribe(ctx, c.Names...)
	if err != nil {
		return err
	}
	defer stream.Close()
	for n := 0; n != c.Count || c.Count == 0; n++ {
		event, err := stream.Next(ctx)
		if err != nil {
			if c.Count == 0 && (ctx.Err() != nil || errors.Is(err, control.ErrClosed)) {
				return nil // the only ways in which an open-ended stream can finish
			}
			return err
		}
		data, err := json.Marshal(event)
		if err != nil {
			return err
		}
		line := event.EventName() + " " + verbcli.Line(data)
		if c.JSON {
			name, _ := json.Marshal(event.EventName())
			line = `{"event":` + string(name) + `,"data":` + string(data) + "}"
		}
		if err := show(line + "\n"); err != nil {
			return err
		}
	}
	return nil
}
