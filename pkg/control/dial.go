package control

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
	"time"
)

// ConnectTimeout bounds connecting and the handshake, where the context has no earlier deadline.
const ConnectTimeout = 10 * time.Second

// Dial connects to the control socket of any 1.x server, and says hello.
func Dial(ctx context.Context, path string) (*Client, error) {
	ctx, cancel := context.WithTimeout(ctx, ConnectTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return nil, ConnectError(path, err)
	}
	client, err := Handshake(ctx, conn)
	return client, ConnectError(path, err)
}

// Handshake says hello on a connection to a control socket. The client owns the connection,
// which is closed on failure.
func Handshake(ctx context.Context, conn net.Conn) (*Client, error) {
	s := newSocket(conn)
	var server HelloResult
	err := s.Call(ctx, "hello", HelloParams{ClientName: "spicectl-go", ProtocolVersion: Version}, &server)
	major, _, _ := strings.Cut(Version, ".")
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Code == ErrProtocolVersionMismatch {
		err = &VersionError{Client: Version, Server: refusal.Message}
	} else if err == nil && !strings.HasPrefix(server.ProtocolVersion, major+".") {
		err = &VersionError{Client: Version, Server: server.ProtocolVersion}
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return NewClient(s, server), nil
}

// ConnectError gives a transport's failure to connect its type. It keeps nil.
func ConnectError(path string, err error) error {
	switch {
	case errors.Is(err, syscall.ENOENT), errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("%w at %s", ErrSocketAbsent, path)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%w at %s", ErrConnectTimeout, path)
	}
	return err
}
