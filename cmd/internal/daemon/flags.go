package daemon

import (
	"errors"
	"log/slog"

	"github.com/spicectl/spicectl/pkg/control/driver"
	"github.com/spicectl/spicectl/pkg/control/inproc"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/target"
)

// Connection is the flags that say how to open a console, for every command that opens one.
type Connection struct {
	PasswordFile   string `placeholder:"PATH" help:"File that holds the ticket; - is standard input."`
	Proxy          string `placeholder:"URL" help:"HTTP proxy, in place of the console file's; none connects directly."`
	CAFile         string `name:"ca-file" placeholder:"PATH" help:"PEM certificates to trust, in place of the console file's."`
	HostSubject    string `placeholder:"SUBJECT" help:"Subject that the server's certificate must have."`
	AllowPlaintext bool   `help:"Send the ticket without TLS on a channel where the server refuses TLS."`

	Behaviour
}

// Behaviour is the flags that tune a session without choosing its console. None is secret.
type Behaviour struct {
	Lossy                bool   `json:"lossy,omitzero" help:"Behave as an ordinary viewer: less bandwidth, but pixels may be inexact."`
	PreferredCompression string `json:"preferred_compression,omitzero" placeholder:"NAME" help:"off, auto-glz, auto-lz, quic, glz, lz or lz4."`
	Monitors             int    `json:"monitors,omitzero" placeholder:"N" help:"Monitors to ask the guest agent for (1)."`
	Reconnect            bool   `json:"reconnect,omitzero" help:"Connect again when the connection is lost, and follow a live migration."`
	Layout               string `json:"layout,omitzero" env:"SPICECTL_LAYOUT" placeholder:"NAME" help:"The guest's keyboard layout, for type_text and press: us (the default), gb, de, fr, es, it, se, ch, br or jp."`
}

// Conflict names a flag that b sets and that a running daemon has otherwise, if there is one.
func (b Behaviour) Conflict(running Behaviour) string {
	switch {
	case b.Lossy && !running.Lossy:
		return "--lossy"
	case b.PreferredCompression != "" && b.PreferredCompression != running.PreferredCompression:
		return "--preferred-compression"
	case b.Monitors != 0 && b.Monitors != max(running.Monitors, 1):
		return "--monitors"
	case b.Reconnect && !running.Reconnect:
		return "--reconnect"
	}
	return "" // a command passes its layout to the verb
}

// Overrides returns the flags that replace what a target says.
func (c Connection) Overrides() target.Overrides {
	return target.Overrides{PasswordFile: c.PasswordFile, Proxy: c.Proxy, CAFile: c.CAFile, HostSubject: c.HostSubject}
}

// Options returns the flags that tune the session. log may be nil.
func (c Connection) Options(log *slog.Logger) inproc.Options {
	return inproc.Options{Session: session.Options{
		Lossy: c.Lossy, Compression: c.PreferredCompression, Monitors: c.Monitors,
		Reconnect: c.Reconnect, AllowPlaintext: c.AllowPlaintext, Logger: log,
	}, Driver: driver.Options{Layout: c.Layout}}
}

// Validate is called by kong.
func (c Connection) Validate() error {
	o := c.Options(nil)
	return errors.Join(o.Session.Check(), o.Driver.Check())
}
