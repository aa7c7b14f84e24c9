package target

import (
	"crypto/x509"
	"fmt"
	"io"
	"net/url"
	"os"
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
		var err error
		if t.Password, err = o.password.secret(); err != nil {
			return nil, err
		}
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
