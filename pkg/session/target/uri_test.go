package target

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"testing"
)

// fields is the comparable part of a Target.
type fields struct {
	host          string
	port, tlsPort int
	unix          string
	password      string
}

func fieldsOf(t *Target) fields {
	return fields{t.Host, t.Port, t.TLSPort, t.UnixPath, t.Password.Reveal()}
}

var goodURIs = map[string]fields{
	"spice://vm:5900":                         {host: "vm", port: 5900},
	"SPICE://vm:5900/":                        {host: "vm", port: 5900},
	"spice://vm?port=5900&tls-port=5901":      {host: "vm", port: 5900, tlsPort: 5901},
	"spice://vm/?port=-1;tls-port=5901;":      {host: "vm", tlsPort: 5901},
	"spice://vm:5900;password=a+b%26c%3B=#@/": {host: "vm", port: 5900, password: "a+b&c;=#@/"},
	"spice+tls://vm:5901":                     {host: "vm", tlsPort: 5901},
	"spice://[::1]:5900":                      {host: "::1", port: 5900},
	"spice://[fe80::1%25lo]?tls-port=1":       {host: "fe80::1%lo", tlsPort: 1},
	"spice+unix:///run/my vm/spice.sock":      {unix: "/run/my vm/spice.sock"},
	"spice+unix:///run/my%20vm/spice?.sock":   {unix: "/run/my%20vm/spice?.sock"},
}

var badURIs = map[string]string{
	"":                                      "empty",
	"spice://vm":                            "no usable port",
	"spice://:5900":                         "no host",
	"spice://vm:65536":                      "1 to 65535",
	"spice://vm?port=" + mark:               "1 to 65535",
	"spice://::1:5900":                      "brackets",
	"spice://fe80::1":                       "brackets",
	"spice://[vm]:5900":                     "IPv6",
	"spice://[::1:5900":                     "IPv6",
	"spice://vm:1?port=2":                   "two values",
	"spice://me:" + mark + "@vm:1":          "--password-file",
	"spice://vm:1&password=" + mark:         "port is not a number",
	"spice://vm&password=" + mark + ":1":    "not a name",
	"spice://vm:1?password=a&" + mark:       "%26",
	"spice://vm:1?password=" + mark + "%":   "%25",
	"spice://vm:1?tlsport=2":                "other than port, tls-port",
	"spice:/vm:1?password=" + mark:          "mistyped",
	"vm:1?password=" + mark:                 "mistyped",
	"spice+tls://vm:1?port=2":               "no plain port",
	"spice+unix://":                         "no path",
	"spice+unix:///run/s?password=" + mark:  "--password-file",
	"vnc://vm:1?password=" + mark:           `"vnc" is not supported`,
	"https://vm:port/console?token=" + mark: "does not parse",
	"spice://v\x1bm:1":                      "typing mistake",
	"vm:5900":                               "put spice:// in front",
	"https:/vm/console.vv?token=" + mark:    "mistyped",
}

func TestURIs(t *testing.T) {
	for uri, want := range goodURIs {
		for via, open := range map[string]func() (*Target, error){
			"argument": func() (*Target, error) { return resolve(uri, Overrides{}) },
			"stdin":    func() (*Target, error) { return resolveText(uri + "\r\n") },
		} {
			if got, err := open(); err != nil {
				t.Errorf("%s by %s: %v", uri, via, err)
			} else if fieldsOf(got) != want {
				t.Errorf("%s by %s: got %+v, want %+v", uri, via, fieldsOf(got), want)
			}
		}
	}
	for uri, want := range badURIs {
		t.Run(want, func(t *testing.T) {
			_, err := resolve(uri, Overrides{})
			wantError(t, err, want)
		})
	}
}

func TestDirect(t *testing.T) {
	for arg, want := range map[string]fields{
		"vm:5900":        {host: "vm", port: 5900},
		"vm:5900:5901":   {host: "vm", port: 5900, tlsPort: 5901},
		"vm:0:5901":      {host: "vm", tlsPort: 5901},
		"vm::5901":       {host: "vm", tlsPort: 5901},
		"[::1]:5900:443": {host: "::1", port: 5900, tlsPort: 443},
	} {
		if got := fieldsOf(must(must(Direct(arg, Overrides{})).Resolve(t.Context()))); got != want {
			t.Errorf("%s: got %+v, want %+v", arg, got, want)
		}
	}
	for arg, want := range map[string]string{"vm": "no usable port", "::1:5900": "brackets", "vm:1:2:3": "colons", "vm:x": "1 to 65535"} {
		_, err := Direct(arg, Overrides{})
		wantError(t, err, want)
	}
}

func TestSecretsDoNotPrint(t *testing.T) {
	target := &Target{Host: ticket, TLSPort: 1, Password: NewSecret(mark), Proxy: &url.URL{Host: "p:1", User: url.UserPassword("me", mark)}}
	values := []any{
		target, *target, target.Password,
		struct{ hidden Secret }{target.Password},
		must(Parse("spice://vm:1?password="+mark, Overrides{Proxy: "me:" + mark + "@p"})),
		must(Parse("https://me:"+mark+"@vm/"+mark+"?t="+mark, Overrides{})),
	}
	var out bytes.Buffer
	for _, v := range values {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
			fmt.Fprintf(&out, verb+"\n", v)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "v", v)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "v", v)
	}
	if strings.Contains(out.String(), mark) {
		t.Errorf("a secret was printed:\n%s", &out)
	}
}

func FuzzURI(f *testing.F) {
	for uri := range goodURIs {
		f.Add(uri)
	}
	for uri := range badURIs {
		f.Add(strings.ReplaceAll(uri, mark, "x"))
	}
	f.Fuzz(func(t *testing.T, uri string) {
		if uri == "-" || strings.Contains(uri, mark) {
			return
		}
		// Nothing is resolved here: the input must reach neither the disk nor the network.
		for _, parse := range []func(string, Overrides) (Source, error){Parse, Direct} {
			if source, err := parse(uri, Overrides{}); err == nil {
				if f, ok := source.(*fixed); ok && f.target.UnixPath == "" && f.target.Port|f.target.TLSPort == 0 {
					t.Errorf("%q was accepted without a port", uri)
				}
			}
			source, err := parse(uri+"?password="+mark, Overrides{})
			if shown := fmt.Sprint(source, err); strings.Contains(shown, mark) {
				t.Errorf("the password shows in %q", shown)
			}
		}
	})
}
