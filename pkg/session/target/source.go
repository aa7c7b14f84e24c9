package target

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// A Source gives the Target for each connection of a session. It is safe for concurrent use.
type Source interface {
	// Resolve reads or fetches the console's details afresh.
	Resolve(ctx context.Context) (*Target, error)
	// Accepted is called once the server has taken the last Target's ticket.
	// A file that asks to be deleted goes only then, so a failed attempt can be repeated.
	Accepted()
	// Reopenable reports whether a later process could open the console from
	// the same arguments. A one-time file or a pipe cannot be.
	Reopenable() bool
	// Identity tells consoles apart without using the network. Passwords count
	// towards it, so key should be random and private: then it gives no way to
	// guess them. For a missing file the error wraps fs.ErrNotExist and Place is set.
	Identity(key []byte) (Identity, error)
	// String describes the source, without secrets.
	String() string
}

// Identity is a pair of short hexadecimal digests that are safe in file names.
type Identity struct {
	// Place stands for the URI, the URL or the file's absolute path.
	Place string
	// Content stands for what a console file says now. Other sources leave it empty.
	Content string
}

func digest(key []byte, parts ...string) string {
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%q", parts)
	return hex.EncodeToString(mac.Sum(nil)[:8])
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil && path != "" {
		return abs
	}
	return path
}

const (
	schemePrefix = `^([A-Za-z][A-Za-z0-9+.-]*)://`
	mistypedURI  = `(?i)^(spice(\+\w+)?|https?):|password=`
)

// Parse reads a target as users give it: a spice://, spice+tls:// or
// spice+unix:// URI, the http(s) URL of a console file, a console file's path,
// or "-" for standard input. Standard input holds a console file, or else one
// URI or URL, which keeps its secrets out of the process list.
//
// Parse reads standard input at once. Files and URLs wait for Resolve.
func Parse(arg string, o Overrides) (Source, error) {
	p, err := o.prepare()
	if err != nil {
		return nil, err
	}
	in := p.input(arg)
	if arg == "-" {
		if o.PasswordFile == "-" || o.CAFile == "-" {
			return nil, errors.New("standard input can hold the target or another file, not both")
		}
		text, err := in.read()
		if err != nil {
			return nil, fmt.Errorf("standard input: %w", err)
		}
		if line := strings.TrimRight(text, "\r\n"); regexp.MustCompile(schemePrefix).MatchString(line) && !strings.Contains(line, "\n") {
			arg = line
		}
	}

	match := regexp.MustCompile(schemePrefix).FindStringSubmatch(arg)
	switch {
	case arg == "":
		return nil, errors.New("the target is empty: give spice://HOST:PORT, a console file or its URL")
	case match == nil && regexp.MustCompile(mistypedURI).MatchString(arg):
		return nil, errors.New("the target looks like a mistyped URI: write spice://HOST:PORT or https://HOST/PATH")
	case match == nil:
		return &file{in: in, o: p}, nil
	}
	switch scheme := strings.ToLower(match[1]); scheme {
	case "http", "https":
		return newRemote(arg, p)
	case "spice", "spice+tls", "spice+unix":
		t, err := parseURI(scheme, arg[len(match[0]):])
		if err != nil {
			return nil, err
		}
		return newFixed(t, p)
	default:
		return nil, fmt.Errorf("the scheme %q is not supported: use spice, spice+tls, spice+unix, http or https", scheme)
	}
}

// Direct reads HOST:PORT[:TLS_PORT]. An empty or zero PORT means TLS only.
func Direct(arg string, o Overrides) (Source, error) {
	p, err := o.prepare()
	if err != nil {
		return nil, err
	}
	host, ports, err := splitHost(arg, 2)
	if err != nil {
		return nil, fmt.Errorf("%w: write HOST:PORT or HOST:PORT:TLS_PORT", err)
	}
	return newFixed(&Target{Host: host, Port: ports[0], TLSPort: ports[1]}, p)
}
