// Package target says where a console is and how to reach it: URIs, console
// files, proxies and TLS. It knows no SPICE messages.
//
// No error or String method in this package holds a password, a proxy ticket,
// or the path or query of a URL.
package target

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// Target is one console. It has either a UnixPath, or a Host and at least one port.
type Target struct {
	// Host is a name or an address without brackets. Behind a proxy it may be
	// a secret ticket, so print the Target and never the Host.
	Host string
	// Port and TLSPort are zero where the console has no such port.
	Port, TLSPort int
	UnixPath      string
	Password      Secret
	// CA replaces the system's roots when it is not nil.
	CA *x509.CertPool
	// HostSubject, such as "O=Example,CN=node", replaces the host-name check.
	HostSubject string
	// Proxy is an HTTP or HTTPS proxy that takes CONNECT, or nil.
	Proxy *url.URL

	resolver *net.Resolver // nil outside tests
}

// Secure reports whether the console has a TLS port, which every channel should then use.
func (t *Target) Secure() bool { return t.UnixPath == "" && t.TLSPort != 0 }

// String describes the console for logs and errors.
func (t Target) String() string {
	if t.UnixPath != "" {
		return "spice+unix://" + printable(t.UnixPath)
	}
	s := "spice://" + t.shown(t.Port)
	if t.Secure() {
		s = "spice+tls://" + t.shown(t.TLSPort)
	}
	if t.Proxy != nil {
		s += " through the proxy " + printable(t.Proxy.Host)
	}
	return s
}

// GoString keeps a proxy ticket out of %#v.
func (t Target) GoString() string { return t.String() }

// LogValue keeps a proxy ticket out of structured logs.
func (t Target) LogValue() slog.Value { return slog.StringValue(t.String()) }

// Advice says what to do once the server has refused the password. Servers
// answer a wrong ticket and an expired one alike.
func (t *Target) Advice() string {
	password := t.Password.Reveal()
	switch {
	case password == "":
		return "no password was given: pass one with --password-file"
	case strings.TrimSpace(password) != password:
		return "the password starts or ends with a space or a line break, which counts as part of it: " +
			"remove that, or get a new ticket if this one may have expired"
	case strings.ContainsAny(password, "\r\n"):
		return "the password has several lines: leave only the ticket in the password file"
	}
	return "the password is wrong or may have expired (tickets often last only 30 to 120 seconds): " +
		"check it, or get a new console file"
}

// Resolve returns t itself.
func (t *Target) Resolve(context.Context) (*Target, error) { return t, nil }

// Accepted does nothing.
func (t *Target) Accepted() {}

// Reopenable reports true.
func (t *Target) Reopenable() bool { return true }

// Identity implements [Source].
func (t *Target) Identity(key []byte) (Identity, error) {
	return Identity{Place: digest(key, t.fingerprint()...)}, nil
}

// fingerprint is all that can select a VM. Some proxies select by the password alone.
func (t *Target) fingerprint() []string {
	proxy := ""
	if t.Proxy != nil {
		proxy = t.Proxy.String()
	}
	return []string{
		t.Host, strconv.Itoa(t.Port), strconv.Itoa(t.TLSPort), absolute(t.UnixPath),
		t.Password.Reveal(), t.HostSubject, proxy,
	}
}

// check refuses a Target that no Dial could reach.
func (t *Target) check() error {
	switch {
	case t.UnixPath != "":
		return nil
	case t.Host == "":
		return errors.New("no host: give a host or the path of a Unix socket")
	case strings.ContainsFunc(t.Host, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("the host holds a space or a character outside ASCII: check it for a typing mistake")
	case t.Port == 0 && t.TLSPort == 0:
		return errors.New("no usable port: give a port or a tls-port from 1 to 65535, and check that the VM is running")
	case t.hostIsTicket() && t.Proxy == nil:
		return errors.New("the host is neither a name nor an address; if it is a proxy ticket, name the proxy with --proxy")
	}
	_, err := parseSubject(t.HostSubject)
	return err
}

// hostIsTicket recognises Proxmox's host, a signed ticket with colons in it.
func (t *Target) hostIsTicket() bool {
	_, err := netip.ParseAddr(t.Host)
	return err != nil && strings.Contains(t.Host, ":")
}

// address is what to dial, or to ask the proxy for. A ticket takes no brackets.
func (t *Target) address(port int) string {
	if t.hostIsTicket() {
		return t.Host + ":" + strconv.Itoa(port)
	}
	return net.JoinHostPort(t.Host, strconv.Itoa(port))
}

// shown is address without the secret.
func (t *Target) shown(port int) string {
	if t.hostIsTicket() {
		return fmt.Sprintf("(ticket):%d", port)
	}
	return printable(t.address(port))
}
