package target

import (
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
)

var (
	newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// Any other backslash stays, as host-subject's own escapes need.
	unescapeValue = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r", `\s`, " ", `\\`, `\`)
)

// console is the [virt-viewer] group of a console file, which is a GLib key
// file. INI libraries would take the # or ; in a password for a comment.
type console map[string]string

// parseConsole never quotes a line, since any line may hold a secret.
func parseConsole(text string) (console, error) {
	switch start := strings.TrimSpace(text); {
	case start == "":
		return nil, errors.New("it is empty: download it again")
	case start[0] == '<':
		return nil, errors.New("it is a web page, perhaps a login form: download the console file itself")
	case start[0] == '{':
		return nil, errors.New("it is JSON: write its fields as key=value lines under [virt-viewer]")
	}

	var (
		c      console
		inside bool
	)
	for i, line := range strings.Split(newlines.Replace(text), "\n") {
		trimmed := strings.TrimSpace(line)
		switch {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
		case trimmed[0] == '[' && strings.HasSuffix(trimmed, "]"):
			if inside = strings.EqualFold(trimmed, "[virt-viewer]"); inside && c == nil {
				c = console{}
			}
		case inside:
			key, value, ok := strings.Cut(line, "=")
			if !ok {
				return nil, fmt.Errorf(`line %d is not key=value: keep each value on one line, with \n for its line breaks`, i+1)
			}
			key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimLeft(value, " \t")
			if key != "password" { // which may really end in a space
				value = strings.TrimSpace(value)
			}
			if value == "None" {
				value = ""
			}
			c[key] = unescapeValue.Replace(value)
		}
	}
	if c == nil {
		return nil, errors.New("it has no [virt-viewer] line: check that it is a .vv file")
	}
	return c, nil
}

// oneTime reports whether the file asks to be deleted after use.
func (c console) oneTime() bool {
	return c["delete-this-file"] == "1" || strings.EqualFold(c["delete-this-file"], "true")
}

// target builds the file's Target. It does not read a value that o replaces,
// so that an override can repair a broken one.
func (c console) target(o *overrides) (*Target, error) {
	if kind := c["type"]; kind != "" && !strings.EqualFold(kind, "spice") {
		return nil, fmt.Errorf("its type is %.20q, not spice: switch the VM's console to SPICE and download a new file", kind)
	}
	t := &Target{
		Host:        strings.TrimSuffix(strings.TrimPrefix(c["host"], "["), "]"),
		Port:        parsePort(c["port"]),
		TLSPort:     parsePort(c["tls-port"]),
		UnixPath:    c["unix-path"],
		Password:    NewSecret(c["password"]),
		HostSubject: c["host-subject"],
	}
	if c["ca"] != "" && o.CAFile == "" {
		certs, err := parseCA(c["ca"])
		if err != nil {
			return nil, fmt.Errorf("its ca is broken: %w; download the file again, or pass --ca-file", err)
		}
		t.CA = addCerts(x509.NewCertPool(), certs)
	}
	if c["proxy"] != "" && o.Proxy == "" {
		var err error
		if t.Proxy, err = parseProxy(c["proxy"]); err != nil {
			return nil, fmt.Errorf("%w, or pass --proxy", err)
		}
	}
	if t.UnixPath == "" && t.Port != 0 && t.TLSPort == 0 {
		for channel := range strings.SplitSeq(c["secure-channels"], ";") {
			if channel = strings.TrimSpace(channel); slices.Contains([]string{"all", "main", "display", "inputs", "cursor"}, channel) {
				return nil, fmt.Errorf("secure-channels lists %s but there is no usable tls-port: add one, or remove secure-channels", channel)
			}
		}
	}
	return t, nil
}

// open turns a console file's text into its Target. Errors start with from.
func (o *overrides) open(from fmt.Stringer, text string) (*Target, error) {
	c, err := parseConsole(text)
	if err != nil {
		return nil, fmt.Errorf("%v: %w", from, err)
	}
	t, err := c.target(o)
	if err != nil {
		return nil, permanent("%v: %w", from, err)
	}
	if t, err = o.apply(*t); err != nil {
		return nil, err
	}
	if err := t.check(); err != nil {
		return nil, fmt.Errorf("%v: %w", from, err)
	}
	return t, nil
}
