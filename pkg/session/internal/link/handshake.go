package link

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// maxPassword is what OAEP fits into a ticket, less the closing NUL.
const maxPassword = wire.LinkTicketSize - 2*sha1.Size - 2 - 1

// Options say which channel to link, and how.
type Options struct {
	Channel  wire.ChannelID
	Session  uint32 // from the main channel's INIT; 0 for the main channel itself
	Caps     []uint
	Password string
	Stall    time.Duration // how long a message may pause once it has begun, either way; 0 is for ever
	Heard    func()        // if set, called by Read for every message, pings included
	Logger   *slog.Logger  // if set, takes the server's notices

	// Greeting, if set, gives the channel's first messages. Eager sends them with the ticket: a
	// server that does not find DISPLAY_INIT on accepting one sleeps for 10 ms before it looks again.
	Greeting func(peerHas func(capability uint) bool) []wire.Message
	Eager    bool
}

// Open links a channel over conn, and closes conn if it cannot. ctx bounds the handshake only.
func Open(ctx context.Context, conn net.Conn, o Options) (*Channel, error) {
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	ch, err := handshake(conn, o)
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		conn.Close()
		return nil, socketError(err)
	}
	return ch, nil
}

func handshake(conn net.Conn, o Options) (*Channel, error) {
	reply, err := request(conn, o)
	if err != nil {
		return nil, err
	}
	ticket, err := seal(reply, o.Password)
	if err != nil {
		return nil, err
	}
	framer := NewFramer(conn, reply.Common.Has(wire.CapMiniHeader), messageLimit(o.Channel.Type))
	framer.in.stall = o.Stall
	ch := &Channel{framer: framer, id: o.Channel, caps: serverCaps(o.Channel, reply.Caps), heard: o.Heard, log: o.Logger}
	var greeting wire.Body
	if o.Greeting != nil {
		for _, m := range o.Greeting(ch.PeerHas) {
			greeting = framer.header(greeting, m.Type, len(m.Body)).Bytes(m.Body)
		}
	}
	if o.Eager {
		return ch, authenticate(conn, ticket.Bytes(greeting))
	}
	if err = authenticate(conn, ticket); err == nil && greeting != nil {
		_, err = conn.Write(greeting)
	}
	return ch, err
}

// serverCaps sees through a proxy that answers every link with a main channel's capabilities,
// as Kerbside long did. On a display those read as one that only clients have. The server
// behind it has what all have had since 2015, and would send JPEG unless it is told not to.
func serverCaps(id wire.ChannelID, announced wire.CapSet) wire.CapSet {
	if id.Type == wire.ChannelDisplay && announced.Has(wire.DisplayCapSizedStream) {
		return wire.NewCapSet(wire.DisplayCapStreamReport, wire.DisplayCapPrefCompression)
	}
	return announced
}

// messageLimit leaves room for the largest honest message: a raw bitmap of the largest
// surface, a raw pointer shape, or the 250 KiB ping with which a server times the link.
func messageLimit(t wire.ChannelType) int {
	const small = 1 << 20
	switch t {
	case wire.ChannelDisplay:
		return 4*wire.MaxPixels + small
	case wire.ChannelCursor:
		return 4*1024*1024 + small
	}
	return small
}

func request(conn net.Conn, o Options) (reply wire.LinkReply, err error) {
	if len(o.Password) > maxPassword {
		return reply, ErrLongPassword
	}
	link := wire.LinkRequest{
		Session: o.Session,
		Channel: o.Channel,
		Common:  wire.NewCapSet(wire.CapAuthSelection, wire.CapAuthSpice, wire.CapMiniHeader),
		Caps:    wire.NewCapSet(o.Caps...),
	}
	if _, err := conn.Write(link.Packet()); err != nil {
		return reply, err
	}
	packet, err := ReadPacket(conn)
	if errors.Is(socketError(err), ErrHangUp) {
		return reply, fmt.Errorf("%w without answering; check that this is a SPICE port, and whether it needs TLS", ErrHangUp)
	}
	if err != nil {
		return reply, err
	}
	if reply, err = wire.ParseLinkReply(packet); err != nil {
		return reply, fmt.Errorf("link reply: %w", err)
	}
	return reply, refusal(reply.Result)
}

// seal returns the answer to a link reply, which holds the ticket.
func seal(reply wire.LinkReply, password string) (wire.Body, error) {
	var answer wire.Body
	if reply.Common.Has(wire.CapAuthSelection) {
		if !reply.Common.Has(wire.CapAuthSpice) {
			return nil, wire.Unsupported("the server takes only SASL logins; configure it with a SPICE password")
		}
		answer = answer.U32(uint32(wire.CapAuthSpice))
	}
	parsed, _ := x509.ParsePKIXPublicKey(reply.Key[:])
	key, ok := parsed.(*rsa.PublicKey)
	if !ok {
		return nil, fmt.Errorf("link reply: %w", wire.Malformed("no RSA key"))
	}
	ticket, err := rsa.EncryptOAEP(sha1.New(), rand.Reader, key, append([]byte(password), 0), nil)
	if err != nil {
		return nil, fmt.Errorf("link reply: %w", wire.Malformed("an unusable RSA key: %v", err))
	}
	return answer.Bytes(ticket), nil
}

func authenticate(conn net.Conn, answer []byte) error {
	if _, err := conn.Write(answer); err != nil {
		return err
	}
	var result [4]byte
	if _, err := io.ReadFull(conn, result[:]); errors.Is(socketError(err), ErrHangUp) {
		return fmt.Errorf("%w on being given the password, which is how some proxies refuse a wrong or expired one", ErrHangUp)
	} else if err != nil {
		return err
	}
	return refusal(wire.LinkResult(wire.NewReader(result[:]).U32()))
}
