package guest

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/subtle"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/link"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

const (
	linkTimeout = time.Minute
	// maxMessage is far above the largest that a client has cause to send, an agent chunk.
	maxMessage = 1 << 20
)

// ticketKey is shared by every guest in the process, since making one takes 10 ms or more.
var ticketKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 1024) })

func (g *Guest) accept() {
	for {
		conn, err := g.listener.Accept()
		if err != nil {
			return
		}
		g.running.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(g.ctx, func() { conn.Close() })()
			if ch, err := g.link(conn); err == nil {
				ch.serve()
			}
		})
	}
}

// link runs the server's side of the handshake.
func (g *Guest) link(conn net.Conn) (*Channel, error) {
	_ = conn.SetDeadline(time.Now().Add(linkTimeout)) // a closed socket fails the read too
	body, err := link.ReadPacket(conn)
	if err != nil {
		return nil, err
	}
	request, err := wire.ParseLinkRequest(body)
	if err != nil {
		return nil, err
	}
	reply, err := g.linkReply(request.Channel)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Write(reply.Packet()); err != nil || reply.Result != wire.LinkOK {
		return nil, errors.Join(err, errors.New(reply.Result.String()))
	}
	password, err := readTicket(conn, request.Common.Has(wire.CapAuthSelection))
	if err != nil {
		return nil, err
	}
	mini := reply.Common.Has(wire.CapMiniHeader) && request.Common.Has(wire.CapMiniHeader)
	ch, result := g.admit(request, password, link.NewFramer(conn, mini, maxMessage))
	_, _ = conn.Write(wire.Body{}.U32(uint32(result))) // serve notices a dead socket, and cleans up
	if result != wire.LinkOK {
		return nil, errors.New(result.String())
	}
	_ = conn.SetDeadline(time.Time{})
	return ch, nil
}

func (g *Guest) linkReply(id ChannelID) (wire.LinkReply, error) {
	if id != Main && !slices.Contains(g.offered(), id) {
		return wire.LinkReply{Result: wire.LinkChannelNotAvailable}, nil
	}
	key, err := ticketKey()
	if err != nil {
		return wire.LinkReply{}, err
	}
	der, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		return wire.LinkReply{}, err
	}
	reply := wire.LinkReply{Key: [wire.LinkKeySize]byte(der), Common: wire.NewCapSet(wire.CapAuthSelection, wire.CapAuthSpice)}
	if !g.options.FullHeaders {
		reply.Common = wire.NewCapSet(wire.CapAuthSelection, wire.CapAuthSpice, wire.CapMiniHeader)
	}
	switch {
	case id.Type == wire.ChannelDisplay:
		reply.Caps = wire.NewCapSet(wire.DisplayCapMonitorsConfig, wire.DisplayCapPrefCompression)
	case id == Inputs && !g.options.FullHeaders:
		reply.Caps = wire.NewCapSet(wire.InputsCapKeyScancode)
	}
	return reply, nil
}

// offered returns the channels besides the main one.
func (g *Guest) offered() []ChannelID {
	ids := []ChannelID{Inputs}
	for _, d := range g.displays {
		ids = append(ids, CursorChannel(d.id), DisplayChannel(d.id))
	}
	return ids
}

func readTicket(r io.Reader, selects bool) ([]byte, error) {
	var ticket [wire.LinkTicketSize]byte
	if selects {
		if _, err := io.ReadFull(r, ticket[:4]); err != nil {
			return nil, err
		}
		if mechanism := wire.NewReader(ticket[:]).U32(); uint(mechanism) != wire.CapAuthSpice {
			return nil, fmt.Errorf("authentication mechanism %d", mechanism)
		}
	}
	if _, err := io.ReadFull(r, ticket[:]); err != nil {
		return nil, err
	}
	key, err := ticketKey()
	if err != nil {
		return nil, err
	}
	text, err := rsa.DecryptOAEP(sha1.New(), nil, key, ticket[:], nil)
	password, _, _ := bytes.Cut(text, []byte{0})
	return password, err
}

// admit checks a link and queues the channel's first messages.
func (g *Guest) admit(request wire.LinkRequest, password []byte, framer *link.Framer) (*Channel, wire.LinkResult) {
	defer g.change()()
	id := request.Channel
	switch {
	case g.password != "" && subtle.ConstantTimeCompare(password, []byte(g.password)) == 0:
		return nil, wire.LinkPermissionDenied
	case id == Main:
		g.channels[Main].close()
		g.session++
	case g.channels[Main] == nil || request.Session != g.session:
		return nil, wire.LinkBadConnectionID
	case g.channels[id] != nil:
		return nil, wire.LinkChannelNotAvailable
	}
	ch := &Channel{ID: id, guest: g, caps: request.Caps, framer: framer, ready: id.Type != wire.ChannelDisplay}
	ch.sendable.L = &g.mu
	g.channels[id] = ch
	switch id.Type {
	case wire.ChannelMain:
		g.greetMain(ch)
	case wire.ChannelInputs:
		g.greetInputs(ch)
	case wire.ChannelDisplay:
		ch.setAck()
	case wire.ChannelCursor:
		ch.setAck()
		g.greetCursor(ch)
	}
	return ch, wire.LinkOK
}
