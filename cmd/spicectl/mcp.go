package main

import (
	"context"
	"errors"
	"image"
	"log/slog"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/control/mcpserver"
)

type mcpCmd struct {
	MaxWidth  int `default:"1280" help:"Scale screenshots down to at most this width, in pixels."`
	MaxHeight int `default:"800" help:"Scale screenshots down to at most this height, in pixels."`
	Reach     `group:"Session"`
}

func (c *mcpCmd) Run(ctx context.Context, log *slog.Logger) error {
	if c.Target == "-" || c.PasswordFile == "-" || c.CAFile == "-" {
		return usage(errors.New("standard input carries MCP, so it cannot hold a target or a file"))
	}
	if min(c.MaxWidth, c.MaxHeight) < 1 {
		return usage(errors.New("--max-width and --max-height must be at least 1"))
	}
	if err := c.check(log); err != nil {
		return err
	}
	err := mcpserver.Serve(ctx, &mcp.StdioTransport{MaxLineLength: dispatch.MaxRequest}, mcpserver.Options{
		Dial: c.dial, Foreign: c.Socket != "", Version: version, Layout: c.Layout, Fit: image.Pt(c.MaxWidth, c.MaxHeight),
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}
