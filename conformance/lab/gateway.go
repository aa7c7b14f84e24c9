package lab

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"testing"
)

// NewGateway stands for a SPICE proxy that does its own handshakes, as Kerbside does, in front of
// the TCP address addr. It hides the client's channel capabilities from the server, gives a main
// channel's as the server's on every channel, and turns a refusal into an acceptance and a
// hang-up. It stops with the test.
func NewGateway(t testing.TB, addr string) Endpoint {
	return Serve(t, func(client net.Conn) { mediate(t.Context(), client, addr) })
}

func mediate(ctx context.Context, client net.Conn, addr string) {
	const (
		// Where a request and a reply have their counts of capabilities.
		requestCounts, replyCounts = 6, 166
		mainCaps                   = 0b1001
		ticketSize                 = 4 + 128
	)
	server, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return
	}
	hangUp := func() {
		client.Close()
		server.Close()
	}
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	if replaceCaps(server, client, requestCounts, 0) != nil || replaceCaps(client, server, replyCounts, mainCaps) != nil {
		return
	}
	// A socket that breaks from here on ends the copies below.
	_, _ = io.CopyN(server, client, ticketSize)
	_, _ = io.CopyN(io.Discard, server, 4)
	_, _ = client.Write(make([]byte, 4))
	var up sync.WaitGroup
	up.Go(func() {
		defer hangUp()
		_, _ = io.Copy(server, client)
	})
	_, _ = io.Copy(client, server)
	hangUp()
	up.Wait()
}

// replaceCaps passes on one link message, with one word of channel capabilities in place of its own.
func replaceCaps(to io.Writer, from io.Reader, counts int, caps uint32) error {
	const headerSize = 16
	le := binary.LittleEndian
	header := make([]byte, headerSize)
	if _, err := io.ReadFull(from, header); err != nil {
		return err
	}
	body := make([]byte, le.Uint32(header[12:]))
	if _, err := io.ReadFull(from, body); err != nil {
		return err
	}
	le.PutUint32(body[counts+4:], 1)
	body = le.AppendUint32(body[:counts+12+4*int(le.Uint32(body[counts:]))], caps)
	le.PutUint32(header[12:], uint32(len(body)))
	_, err := to.Write(append(header, body...))
	return err
}
