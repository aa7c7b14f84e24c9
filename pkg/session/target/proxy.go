package target

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
)

const maxProxyHead = 16 << 10

// parseProxy reads [http[s]://][user:password@]host[:port], with spice-gtk's default ports.
func parseProxy(s string) (*url.URL, error) {
	if !strings.Contains(s, "://") {
		s = "http://" + s
	}
	u, err := url.Parse(s)
	// A password with a bare slash in it would end up in the host, which errors show.
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return nil, errors.New("the proxy is not an address: write it as http://HOST:PORT")
	}
	port, ok := map[string]string{"http": "3128", "https": "3129"}[u.Scheme]
	if !ok {
		return nil, fmt.Errorf("the proxy's scheme %q is not supported: use http or https", u.Scheme)
	}
	if u.Port() != "" {
		port = u.Port()
	}
	if parsePort(port) == 0 {
		return nil, errors.New("the proxy's port is not from 1 to 65535")
	}
	return &url.URL{Scheme: u.Scheme, User: u.User, Host: net.JoinHostPort(u.Hostname(), port)}, nil
}

// tunnel asks the proxy for a connection to the port. The host is never looked up here.
func (t *Target) tunnel(ctx context.Context, port int) (net.Conn, error) {
	const advice = "check it, or name another with --proxy"
	proxy := "the proxy " + printable(t.Proxy.Host)
	conn, err := t.dial(ctx, "tcp", t.Proxy.Host)
	if err != nil {
		return nil, unreachable(proxy, err, advice)
	}
	raw := conn
	if t.Proxy.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: t.Proxy.Hostname()})
	}

	stop := context.AfterFunc(ctx, func() { raw.Close() })
	status, err := connect(conn, t.address(port), t.Proxy.User)
	if !stop() {
		err = ctx.Err()
	}
	if err == nil && status/100 == 2 {
		return conn, nil
	}
	raw.Close()

	// The proxy's own words are left out, since they may repeat the ticket.
	answer := fmt.Sprintf("%s answered %d %s", proxy, status, http.StatusText(status))
	switch {
	case err != nil:
		return nil, unreachable(proxy, err, advice)
	case status == http.StatusUnauthorized:
		return nil, permanent("%s: the ticket may have expired; get a new console file and use it at once", answer)
	case status == http.StatusProxyAuthRequired:
		return nil, permanent("%s: give its user and password as http://USER:PASSWORD@HOST:PORT", answer)
	case status == http.StatusForbidden:
		return nil, permanent("%s: it must allow CONNECT to %s", answer, t.shown(port))
	}
	return nil, fmt.Errorf("%s for %s: check that the VM is running and that the proxy can reach it", answer, t.shown(port))
}

// connect sends CONNECT and returns the status of the answer.
func connect(conn io.ReadWriter, address string, user *url.Userinfo) (int, error) {
	request := "CONNECT " + address + " HTTP/1.0\r\nHost: " + address + "\r\n"
	if user != nil {
		password, _ := user.Password()
		request += "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)) + "\r\n"
	}
	if _, err := io.WriteString(conn, request+"\r\n"); err != nil {
		return 0, err
	}

	// A byte at a time, because whatever follows the head belongs to the tunnel.
	var (
		head []byte
		b    [1]byte
	)
	for !bytes.HasSuffix(head, []byte("\n\r\n")) && !bytes.HasSuffix(head, []byte("\n\n")) {
		if len(head) == maxProxyHead {
			return 0, fmt.Errorf("its answer is longer than %d KiB", maxProxyHead>>10)
		}
		if _, err := io.ReadFull(conn, b[:]); err != nil {
			return 0, fmt.Errorf("it gave no HTTP answer: %w", err)
		}
		head = append(head, b[0])
	}
	answer, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(head)), &http.Request{Method: http.MethodConnect})
	if err != nil {
		return 0, errors.New("its answer is not HTTP")
	}
	answer.Body.Close()
	return answer.StatusCode, nil
}
