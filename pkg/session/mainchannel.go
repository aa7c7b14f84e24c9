package session

import (
	"errors"
	"fmt"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/link"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

var mainID = wire.ChannelID{Type: wire.ChannelMain}

// runMain links the main channel and reads it until it fails.
func (c *connection) runMain() error {
	// Each message puts the watchdog off, so on an idle session the server's pings keep it
	// from ever firing. A Unix socket has no pings, and no way to go quiet without closing.
	silence := 3 * c.options.Timeout
	watchdog := time.AfterFunc(time.Hour, func() { c.answers() })
	watchdog.Stop()
	defer watchdog.Stop()
	// We announce no migration capability, so that the server sends SWITCH_HOST instead.
	o := link.Options{Channel: mainID, Caps: []uint{wire.CapMainAgentConnectedTokens}}
	if c.target.UnixPath == "" {
		o.Heard = func() { watchdog.Reset(silence) }
	}
	main, _, err := c.link(o)
	if err != nil {
		return err
	}
	c.main = main
	greeting := time.AfterFunc(c.options.Timeout, func() {
		c.fail(fmt.Errorf("%v: %w of its channels for %v", mainID, link.ErrSilent, c.options.Timeout))
	})
	defer greeting.Stop()
	for {
		m, err := c.main.Read()
		if err != nil {
			return fmt.Errorf("%v: %w", mainID, err)
		}
		if err := c.handle(m); errors.Is(err, ErrMigrated) {
			return err
		} else if err != nil {
			return fmt.Errorf("%v: %s: %w", mainID, wire.MainName(m.Type), err)
		}
		if m.Type == wire.MsgMainChannelsList {
			greeting.Stop()
		}
	}
}

func (c *connection) handle(m wire.Message) error {
	if c.upAt.IsZero() != (m.Type == wire.MsgMainInit) {
		return wire.Malformed("INIT must come first, and only once")
	}
	r := wire.NewReader(m.Body)
	switch m.Type {
	case wire.MsgMainInit:
		return c.init(m.Body)
	case wire.MsgMainChannelsList:
		return c.channelsListed(m)
	case wire.MsgMainMouseMode:
		if offered, current := r.U16(), r.U16(); r.Err() == nil {
			return c.setMouseMode(uint32(offered), uint32(current))
		}
	case wire.MsgMainAgentConnected:
		// A proxy hid our capability. The server has refilled the window all the same, with the
		// tokens that it had yet to return, and without those we would soon wait for ever.
		c.agent.Arrive(&c.window)
	case wire.MsgMainAgentConnectedTokens:
		if tokens := r.U32(); r.Err() == nil {
			c.agent.Arrive(&tokens)
		}
	case wire.MsgMainAgentDisconnected:
		c.agent.Leave()
	case wire.MsgMainAgentToken:
		c.agent.Grant(r.U32())
	case wire.MsgMainAgentData:
		return c.agent.Receive(m.Body)
	case wire.MsgMainMigrateBegin, wire.MsgMainMigrateBeginSeamless:
		// Declining makes the server fall back to SWITCH_HOST.
		return c.main.Send(wire.MsgcMainMigrateConnectError, nil)
	case wire.MsgMainSwitchHost:
		// The old sockets would stay open and keep answering, with a frozen screen.
		to, err := wire.ParseSwitchHost(m.Body)
		if err != nil {
			return err
		}
		c.movedTo = &to
		return ErrMigrated
	case wire.MsgMainMultiMediaTime, wire.MsgMainName, wire.MsgMainUUID, wire.MsgMainMigrateCancel, wire.MsgMainMigrateEnd:
	default:
		// No picture or key depends on this channel, so what a newer server adds can be passed over.
		c.log.Debug("ignoring an unknown message", "channel", mainID, "type", m.Type)
	}
	return r.Err()
}

func (c *connection) init(body []byte) error {
	init, err := wire.ParseMainInit(body)
	if err != nil {
		return err
	}
	// The mode is settled before the channels are listed, and so before any click can be sent.
	if err := c.setMouseMode(init.MouseModes, init.MouseMode); err != nil {
		return err
	}
	if _, err := c.probe(); err != nil {
		return err
	}
	c.id, c.upAt, c.window = init.Session, time.Now(), init.AgentTokens
	c.agent.Attach(c.main, init.AgentTokens)
	c.up(c)
	if init.Agent {
		c.agent.Arrive(nil)
	}
	return nil
}

// setMouseMode records the server's mode, and asks for positions once each time they are offered.
func (c *connection) setMouseMode(offered, current uint32) error {
	if current != wire.MouseServer && current != wire.MouseClient {
		return wire.Malformed("mouse mode %d", current)
	}
	absolute := current == wire.MouseClient
	c.input.SetMouseMode(absolute)
	c.mu.Lock()
	c.absolute = absolute
	c.mu.Unlock()

	asked := c.asked
	if c.asked = !absolute && offered&wire.MouseClient != 0; c.asked && !asked {
		return c.main.Send(wire.MsgcMainMouseModeRequest, wire.Body{}.U16(wire.MouseClient))
	}
	return nil
}

func (c *connection) channelsListed(m wire.Message) error {
	list, err := wire.ParseChannelsList(m.Body)
	if err != nil {
		return err
	}
	// A server also sends a list unasked, of the one channel that was just plugged in.
	unasked := c.listed != nil && len(list) == 1 && !c.listed[list[0]]
	c.mu.Lock()
	if !unasked && len(c.probes) > 0 {
		c.probes[0] <- m.At
		c.probes = c.probes[1:]
	}
	c.mu.Unlock()
	c.adopt(list)
	return nil
}
