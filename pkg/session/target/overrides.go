package target

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"sync"
)

// Overrides replace what a URI or a console file says. The zero value changes nothing.
type Overrides struct {
	// PasswordFile (--password-file) holds the ticket, less one trailing
	// newline. It is read again for each connection. "-" is standard input.
	PasswordFile string
	// Proxy (--proxy) is an HTTP proxy's URL, or "none" to connect directly.
	Proxy string
	// CAFile (--ca-file) holds PEM certificates. They are the only roots for
	// the console, and extra ones for fetching a console file over HTTPS.
	CAFile string
	// HostSubject (--host-subject) is the subject that the certificate must have.
	HostSubject string
	// Stdin is what "-" reads. Nil means os.Stdin.
	Stdin io.Reader
	// Piped, if not nil, collects by path the text of each input that can be read only once,
	// and serves it from then on. With a copy of it another process opens the same console.
	Piped map[string]string
}

// overrides is Overrides once checked.
type overrides struct {
	Overrides
	proxy    *url.URL
	password *input
	ca       *input
}

func (o Overrides) prepare() (*overrides, error) {
	if o.Stdin == nil {
		o.Stdin = os.Stdin
	}
	p := &overrides{Overrides: o}
	if o.PasswordFile != "" {
		p.password = o.input(o.PasswordFile)
	}
	if o.CAFile != "" {
		p.ca = o.input(o.CAFile)
	}
	if o.Proxy != "" && o.Proxy != "none" {
		var err error
		if p.proxy, err = parseProxy(o.Proxy); err != nil {
			return nil, fmt.Errorf("--proxy: %w", err)
		}
	}
	_, err := parseSubject(o.HostSubject)
	return p, err
}

// apply returns t with the overrides in place.
func (o *overrides) apply(t Target) (*Target, error) {
	if o.Proxy != "" {
		t.Proxy = o.proxy
	}
	if o.HostSubject != "" {
		t.HostSubject = o.HostSubject
	}
	if o.password != nil {
		text, err := o.password.read()
		if err != nil {
			// The path is left out, since people pass the password itself by mistake.
			return nil, fmt.Errorf("cannot read the file that --password-file names: %w", err)
		}
		t.Password = NewSecret(strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r"))
	}
	if o.ca != nil {
		certs, err := o.certificates()
		if err != nil {
			return nil, err
		}
		t.CA = addCerts(x509.NewCertPool(), certs)
	}
	return &t, nil
}

func (o *overrides) certificates() (certs []*x509.Certificate, err error) {
	text, err := o.ca.read()
	if err == nil {
		certs, err = parseCA(text)
	}
	if err != nil {
		return nil, fmt.Errorf("--ca-file %s: %w", printable(o.CAFile), err)
	}
	return certs, nil
}

func (o *overrides) reopenable() bool {
	return (o.password == nil || o.password.repeatable()) && (o.ca == nil || o.ca.repeatable())
}

// input is a file that is read again for each connection. A pipe can be read
// only once, so its text is kept.
type input struct {
	path  string
	stdin io.Reader
	keep  func(text string)

	mu   sync.Mutex
	kept *Secret
}

func (o Overrides) input(path string) *input {
	in := &input{path: path, stdin: o.Stdin}
	if text, ok := o.Piped[path]; ok {
		in.kept = new(NewSecret(text))
	}
	in.keep = func(text string) {
		if in.kept = new(NewSecret(text)); o.Piped != nil {
			o.Piped[path] = text
		}
	}
	return in
}

func (in *input) read() (string, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.kept != nil {
		return in.kept.Reveal(), nil
	}
	r := in.stdin
	if in.path != "-" {
		f, err := os.Open(in.path)
		if err != nil {
			return "", withoutPath(err)
		}
		defer f.Close()
		r = f
	}
	text, err := readText(r)
	if err == nil && !in.repeatable() {
		in.keep(text)
	}
	return text, withoutPath(err)
}

// repeatable reports whether another process could read the same text.
func (in *input) repeatable() bool {
	if in.path == "-" || strings.HasPrefix(in.path, "/dev/fd/") || in.path == "/dev/stdin" {
		return false
	}
	info, err := os.Stat(in.path)
	return err == nil && info.Mode().IsRegular()
}

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
