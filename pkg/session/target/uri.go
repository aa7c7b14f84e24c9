package target

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// parseURI reads what follows "scheme://". Errors never quote it, since a
// typing mistake can leave the password anywhere.
func parseURI(scheme, rest string) (*Target, error) {
	if scheme == "spice+unix" {
		if rest == "" {
			return nil, errors.New("the URI has no path: write spice+unix:///PATH")
		}
		if strings.Contains(rest, "password=") {
			return nil, errors.New("all of a spice+unix URI is the socket's path: pass the password with --password-file")
		}
		return &Target{UnixPath: rest}, nil
	}

	authority, query := rest, ""
	if i := strings.IndexAny(rest, "?;"); i >= 0 {
		authority, query = rest[:i], rest[i+1:]
	}
	if strings.Contains(authority, "@") {
		return nil, errors.New("a SPICE URI takes no user or password before the host: use --password-file")
	}
	host, ports, err := splitHost(strings.TrimSuffix(authority, "/"), 1)
	if err != nil {
		return nil, fmt.Errorf("%w: write %s://HOST:PORT", err, scheme)
	}
	t := &Target{Host: host, Port: ports[0]}
	if scheme == "spice+tls" {
		t.Port, t.TLSPort = 0, t.Port
	}
	if err := t.applyQuery(query); err != nil {
		return nil, err
	}
	if scheme == "spice+tls" && t.Port != 0 {
		return nil, errors.New("spice+tls takes no plain port: write spice://HOST?port=N&tls-port=N for both")
	}
	return t, nil
}

// applyQuery differs from url.ParseQuery: a semicolon separates, and a plus is literal.
func (t *Target) applyQuery(query string) error {
	ports := map[string]*int{"port": &t.Port, "tls-port": &t.TLSPort}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' || r == ';' }) {
		key, escaped, _ := strings.Cut(pair, "=")
		value, err := url.PathUnescape(escaped)
		port := ports[key]
		switch {
		case err != nil:
			return errors.New("the URI has a % without two hex digits after it: write a percent sign as %25")
		case key == "password":
			t.Password = NewSecret(value)
		case port == nil:
			return errors.New("the URI has a parameter other than port, tls-port and password: in a password, write & as %26 and ; as %3B")
		case value == "" || value == "-1": // libvirt's way to say that there is none
		case parsePort(value) == 0:
			return fmt.Errorf("the URI's %s is not a number from 1 to 65535", key)
		case *port != 0 && *port != parsePort(value):
			return fmt.Errorf("the URI gives two values for %s: keep one", key)
		default:
			*port = parsePort(value)
		}
	}
	return nil
}

// splitHost reads a host and up to count ports after it. A port left out is zero.
func splitHost(s string, count int) (host string, ports []int, err error) {
	host, rest, _ := strings.Cut(s, ":")
	if inner, bracketed := strings.CutPrefix(s, "["); bracketed {
		var closed bool
		host, rest, closed = strings.Cut(inner, "]")
		host = strings.Replace(host, "%25", "%", 1) // a zone, as URIs write it
		if _, err := netip.ParseAddr(host); err != nil || !closed || (rest != "" && rest[0] != ':') {
			return "", nil, errors.New("the brackets do not hold an IPv6 address")
		}
		rest = strings.TrimPrefix(rest, ":")
	} else if strings.ContainsAny(host, "/=&#[]") {
		return "", nil, errors.New("the host is not a name or an address")
	}
	fields := strings.Split(rest, ":")
	if len(fields) > count || strings.HasPrefix(s, "::") {
		return "", nil, errors.New("too many colons (an IPv6 address goes in brackets)")
	}
	ports = make([]int, count)
	for i, field := range fields {
		if ports[i] = parsePort(field); ports[i] == 0 && field != "" && field != "0" {
			return "", nil, errors.New("the port is not a number from 1 to 65535")
		}
	}
	return host, ports, nil
}

// parsePort gives zero for anything but a port.
func parsePort(s string) int {
	port, err := strconv.ParseUint(s, 10, 16)
	if err != nil {
		return 0
	}
	return int(port)
}
