package target

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"syscall"
	"time"

	"github.com/spicectl/spicectl/pkg/internal/brisk"
)

// dialTimeout covers the connection, the proxy's answer and the TLS handshake together.
const dialTimeout = 20 * time.Second

// Dial opens one channel's connection: to the TLS port if secure, else to the
// plain one. A Unix socket ignores secure. The server's certificate has been
// checked by the time Dial returns.
func (t *Target) Dial(ctx context.Context, secure bool) (net.Conn, error) {
	if err := t.check(); err != nil {
		return nil, permanentError{err}
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()

	if t.UnixPath != "" {
		conn, err := t.dial(ctx, "unix", t.UnixPath)
		if err != nil {
			return nil, unreachable(printable(t.UnixPath), err, "check the path, and that the VM is running")
		}
		return conn, nil
	}

	port, name := t.Port, "plain port"
	if secure {
		port, name = t.TLSPort, "tls-port"
	}
	if port == 0 {
		return nil, permanent("%v has no %s: add one to the target", t, name)
	}
	conn, err := t.dialPort(ctx, port)
	if err != nil || !secure {
		return conn, err
	}
	return t.handshake(ctx, conn)
}

func (t *Target) dialPort(ctx context.Context, port int) (net.Conn, error) {
	if t.Proxy != nil {
		return t.tunnel(ctx, port)
	}
	conn, err := t.dial(ctx, "tcp", t.address(port))
	if err != nil {
		return nil, unreachable(t.shown(port), err, "check the host and port, and that the VM is running")
	}
	return conn, nil
}

func (t *Target) dial(ctx context.Context, network, address string) (net.Conn, error) {
	d := net.Dialer{
		Resolver: t.resolver,
		// Idle channels carry nothing, so a firewall would forget them.
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 30 * time.Second, Interval: 10 * time.Second, Count: 3},
	}
	conn, err := d.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return brisk.New(conn.(brisk.Socket)), nil
}

// unreachable words a failed connection as its cause and the next step.
func unreachable(what string, err error, advice string) error {
	var (
		dns   *net.DNSError
		errno syscall.Errno
	)
	switch {
	case errors.As(err, &dns):
		return fmt.Errorf("cannot connect to %s: its name does not resolve (%s); %s", what, dns.Err, advice)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("cannot connect to %s: no answer in time (%w); %s", what, context.DeadlineExceeded, advice)
	case errors.Is(err, fs.ErrPermission):
		advice = "run as a user who may open it"
	}
	if errors.As(err, &errno) {
		err = errno // the rest of the text repeats the address
	}
	return fmt.Errorf("cannot connect to %s: %w; %s", what, err, advice)
}
