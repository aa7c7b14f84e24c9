package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spicectl/spicectl/pkg/session/guest"
	"github.com/spicectl/spicectl/pkg/session/target"
)

type guestCmd struct {
	Port         uint16 `placeholder:"N" xor:"address" help:"Port on 127.0.0.1; a free one by default."`
	Unix         string `placeholder:"PATH" xor:"address" help:"Listen on this Unix socket instead."`
	PasswordFile string `placeholder:"PATH" help:"File that holds the ticket which clients must bring."`
	Width        uint16 `default:"1024" help:"Width of the screen, in pixels."`
	Height       uint16 `default:"768" help:"Height of the screen, in pixels."`
	Agent        bool   `help:"Run a guest agent, which keeps a clipboard and obeys resize."`
	Blink        bool   `help:"Show a blinking cursor."`
}

func (c *guestCmd) Run(ctx context.Context) error {
	o := guest.Options{
		Port: int(c.Port), UnixPath: c.Unix, Width: int(c.Width), Height: int(c.Height), Agent: c.Agent,
		PingEvery: time.Second, Unrecorded: true,
	}
	if c.Blink {
		o.Blink = 500 * time.Millisecond
	}
	if c.PasswordFile != "" {
		ticket, err := target.ReadPassword(c.PasswordFile)
		if err != nil {
			return err
		}
		if o.Password = ticket.Reveal(); o.Password == "" {
			return errors.New("the file that --password-file names is empty, which would admit anybody")
		}
	}
	g, err := guest.Start(o)
	if err != nil {
		return err
	}
	defer g.Close()
	fmt.Println(g.URL())
	<-ctx.Done()
	return nil
}
