package main

import (
	"context"
	"os"

	"github.com/spicectl/spicectl/cmd/internal/demo"
)

type demoCmd struct {
	Output string `short:"o" default:"demo.png" placeholder:"FILE.png" help:"Where to save the screenshot (${default})."`
}

func (c *demoCmd) Run(ctx context.Context) error { return demo.Run(ctx, os.Stdout, c.Output) }
