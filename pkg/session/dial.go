package session

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/spicectl/spicectl/pkg/session/internal/link"
	"github.com/spicectl/spicectl/pkg/session/target"
)

// open links one channel of t, and says whether it has TLS. Errors name the channel and what
// to do next.
func (s *Session) open(ctx context.Context, t *target.Target, o link.Options) (ch *link.Channel, secure bool, err error) {
	secure = t.Secure()
	ch, err = s.dial(ctx, t, secure, o)
	if secure && errors.Is(err, link.ErrNeedPlain) {
		switch {
		case t.Port == 0:
			err = fmt.Errorf("%w: give its plain port too, and --allow-plaintext", err)
		case !s.options.AllowPlaintext:
			err = fmt.Errorf("%w, which would expose the ticket and the channel: --allow-plaintext permits that", err)
		default:
			s.log.Warn("continuing without TLS, as the server demands", "channel", o.Channel)
			secure = false
			ch, err = s.dial(ctx, t, secure, o)
		}
	}
	switch {
	case err == nil:
		return ch, secure, nil
	case errors.Is(err, link.ErrNeedTLS) && !t.Secure():
		err = fmt.Errorf("%w: give its TLS port, as in spice://HOST:PORT?tls-port=N", err)
	case errors.Is(err, link.ErrTicket):
		err = fmt.Errorf("%w: %s", err, t.Advice())
	}
	return nil, false, fmt.Errorf("%v: %w", o.Channel, err)
}

func (s *Session) dial(ctx context.Context, t *target.Target, secure bool, o link.Options) (*link.Channel, error) {
	conn, err := t.Dial(ctx, secure)
	if err != nil {
		return nil, err
	}
	o.Eager = !secure // proxies that read the ticket themselves use TLS, and might drop what follows it
	return s.handshake(ctx, conn, t, o)
}

func (s *Session) handshake(ctx context.Context, conn net.Conn, t *target.Target, o link.Options) (*link.Channel, error) {
	o.Password, o.Stall, o.Logger = t.Password.Reveal(), s.options.Timeout, s.log
	ctx, cancel := context.WithTimeoutCause(ctx, s.options.Timeout, fmt.Errorf(
		"%w for %v after the connection was made: check that this is a SPICE port", link.ErrSilent, s.options.Timeout))
	defer cancel()
	return link.Open(ctx, conn, o)
}

// permanent reports whether another attempt would fail in the same way.
func permanent(err error) bool {
	for _, refusal := range []error{link.ErrTicket, link.ErrLongPassword, link.ErrNeedTLS, link.ErrNeedPlain} {
		if errors.Is(err, refusal) {
			return true
		}
	}
	return target.Permanent(err)
}
