package target

import (
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	header  = "[virt-viewer]\n"
	minimal = header + "type=spice\nhost=vm\nport=5900\npassword=" + mark + "\n"
	oneTime = minimal + "delete-this-file=1\n"
)

var plain = fields{host: "vm", port: 5900, password: mark}

func goodFiles() map[string]fields {
	return map[string]fields{
		minimal: plain,
		"\ufeff" + strings.ReplaceAll(minimal, "\n", "\r\n"):                                   plain,
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(minimal)): plain,
		"# note\n\n [virt-viewer] \n host = vm \n\tport = 5900\t\npassword = " + mark:          plain,
		minimal + "[ovirt]\nhost=engine:443\nca=junk\nnot a pair\n":                            plain,
		minimal + "tls-port=None\nproxy=None\nca=\nhost-subject=None\nunix-path=\n":            plain,
		minimal + "title=caf\xe9\ntls-port=70000\nsecure-channels=usbredir;\n":                 plain,
		minimal + "port=-1\ntls-port=5901\nhost=[::1]\npassword=None\n":                        {host: "::1", tlsPort: 5901},
		minimal + "password=\\s\"a#b;`c`=\\\\n\\t\\q \n":                                       {host: "vm", port: 5900, password: " \"a#b;`c`=\\n\t\\q "},
		header + "unix-path=/run/my vm.sock\n":                                                 {unix: "/run/my vm.sock"},
	}
}

func badFiles() map[string]string {
	ca := newAuthority("ca").inline()
	return map[string]string{
		"\r\n":                              "empty",
		"<!DOCTYPE html><p>" + mark:         "web page",
		`{"data":{"host":"` + mark + `"}}`:  "JSON",
		"host=vm\npassword=" + mark:         "no [virt-viewer]",
		minimal + mark + "\n":               "line 6",
		minimal + "type=vnc\n":              `"vnc", not spice`,
		minimal + "type=\x1b[2J\n":          "not spice",
		minimal + "port=null\n":             "no usable port",
		minimal + "host=\n":                 "no host",
		minimal + `host=vm\r\nX: y`:         "typing mistake",
		minimal + "host=" + ticket:          "--proxy",
		minimal + "ca=junk":                 "ca is broken",
		minimal + "ca=" + ca + ca[:100]:     "ca is broken",
		minimal + "proxy=socks5://p:1":      "use http or https",
		minimal + "proxy=me:1/" + mark:      "not an address",
		minimal + "host-subject=O=Acme, In": `written \,`,
		minimal + "host-subject=,":          "no attribute",
		minimal + "secure-channels=main;":   "no usable tls-port",
	}
}

func TestConsoleFiles(t *testing.T) {
	for text, want := range goodFiles() {
		if got, err := resolve(save(t, text), Overrides{}); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if fieldsOf(got) != want {
			t.Errorf("%q: got %+v, want %+v", text, fieldsOf(got), want)
		}
	}
	for text, want := range badFiles() {
		_, err := resolve(save(t, text), Overrides{})
		wantError(t, err, "console.vv", want)
	}
	_, err := resolveText(minimal + strings.Repeat("#", maxFile))
	wantError(t, err, "larger than 1 MiB")
	_, err = resolve(t.TempDir(), Overrides{})
	wantError(t, err, "is a directory")
}

func TestOverrides(t *testing.T) {
	broken := save(t, minimal+"proxy=socks5://p\nca=junk\nhost-subject=junk\n")
	ca := newAuthority("ca")
	got := must(resolve(broken, Overrides{Proxy: "other", CAFile: save(t, ca.pem()), HostSubject: "CN=vm"}))
	if got.Proxy.String() != "http://other:3128" || !got.CA.Equal(ca.pool()) || got.HostSubject != "CN=vm" {
		t.Errorf("got proxy %v and subject %q", got.Proxy, got.HostSubject)
	}
	if got := must(resolve(save(t, minimal+"proxy=p"), Overrides{Proxy: "none"})); got.Proxy != nil {
		t.Errorf("--proxy none left %v", got.Proxy)
	}
	for want, o := range map[string]Overrides{
		"--password-file": {PasswordFile: t.TempDir() + "/" + mark},
		"--ca-file":       {CAFile: broken},
		"--proxy":         {Proxy: "p:0"},
		"host-subject":    {HostSubject: "vm"},
	} {
		_, err := resolve("spice://vm:1", o)
		wantError(t, err, want)
	}
	_, err := Parse("-", Overrides{PasswordFile: "-"})
	wantError(t, err, "not both")
}

func TestPasswordFile(t *testing.T) {
	path := save(t, "")
	source := must(Parse("spice://vm:1?password=old", Overrides{PasswordFile: path}))
	for text, want := range map[string]struct{ password, advice string }{
		"new":           {"new", "may have expired"},
		"new\n":         {"new", "may have expired"},
		"\ufeffnew\r\n": {"new", "may have expired"},
		"new \n":        {"new ", "ends with a space"},
		"new\n\n":       {"new\n", "line break"},
		"# note\nnew\n": {"# note\nnew", "several lines"},
		"":              {"", "--password-file"},
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		got := must(source.Resolve(t.Context()))
		if got.Password.Reveal() != want.password || !strings.Contains(got.Advice(), want.advice) {
			t.Errorf("%q: got %q with advice %q, want %+v", text, got.Password.Reveal(), got.Advice(), want)
		}
	}

	piped := must(Parse("spice://vm:1", Overrides{PasswordFile: "-", Stdin: strings.NewReader("piped\n")}))
	for range 2 {
		if got := must(piped.Resolve(t.Context())).Password.Reveal(); got != "piped" {
			t.Errorf("got %q from standard input", got)
		}
	}
	if piped.Reopenable() || !source.Reopenable() {
		t.Error("only the password in a file can be read again")
	}
}

func TestOneTimeFile(t *testing.T) {
	for name, c := range map[string]struct {
		text, replacement string
		stays             bool
	}{
		"deleted":  {text: oneTime},
		"ordinary": {text: minimal, stays: true},
		"replaced": {text: oneTime, replacement: oneTime + "password=newer\n", stays: true},
	} {
		t.Run(name, func(t *testing.T) {
			path := save(t, c.text)
			source := must(Parse(path, Overrides{}))
			if source.Reopenable() != (c.text == minimal) {
				t.Errorf("Reopenable is %v", source.Reopenable())
			}
			must(source.Resolve(t.Context()))
			must(os.Stat(path)) // not before the ticket is accepted
			want := mark
			if c.replacement != "" {
				want = "newer"
				if err := os.Rename(save(t, c.replacement), path); err != nil {
					t.Fatal(err)
				}
			}
			source.Accepted()
			if _, err := os.Stat(path); (err == nil) != c.stays {
				t.Errorf("after Accepted: %v", err)
			}
			if got := must(source.Resolve(t.Context())).Password.Reveal(); got != want {
				t.Errorf("a reconnect got %q, want %q", got, want)
			}
		})
	}
}

func TestIdentity(t *testing.T) {
	key := []byte("key")
	of := func(arg string, o Overrides) Identity { return must(must(Parse(arg, o)).Identity(key)) }
	path := save(t, minimal)
	first := of(path, Overrides{})

	t.Chdir(strings.TrimSuffix(path, "console.vv"))
	if got := of("console.vv", Overrides{}); got != first {
		t.Errorf("a relative path gives %v, want %v", got, first)
	}
	if of("spice://vm:1", Overrides{}) != of("spice://vm?port=1", Overrides{}) {
		t.Error("two spellings of a URI differ")
	}
	if err := os.Rename(save(t, minimal+"password=other"), path); err != nil {
		t.Fatal(err)
	}
	if got := of(path, Overrides{}); got.Place != first.Place || got.Content == first.Content {
		t.Errorf("a new ticket gives %v after %v", got, first)
	}
	os.Remove(path)
	if got, err := must(Parse(path, Overrides{})).Identity(key); !errors.Is(err, fs.ErrNotExist) || got != (Identity{Place: first.Place}) {
		t.Errorf("a missing file gives %v, %v", got, err)
	}

	places := map[string]bool{}
	for i, id := range []Identity{
		first,
		of("spice://vm:1", Overrides{}),
		of("spice://vm:1", Overrides{Proxy: "p"}),
		of("spice://vm:1", Overrides{PasswordFile: save(t, "a")}),
		of("spice://vm:1?password=b", Overrides{}),
		of("spice+tls://vm:1", Overrides{}),
		of("https://vm/a", Overrides{}),
		of("https://vm/b", Overrides{}),
		of("-", Overrides{Stdin: strings.NewReader(minimal)}),
		of("-", Overrides{Stdin: strings.NewReader(minimal + "port=1")}),
		must(must(Parse("spice://vm:1", Overrides{})).Identity([]byte("another key"))),
	} {
		if places[id.Place] {
			t.Errorf("source %d shares its place with an earlier one", i)
		}
		places[id.Place] = true
	}
}

func TestFetch(t *testing.T) {
	var fetches atomic.Int32
	mux := http.NewServeMux()
	text := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.Referer() != "" {
				t.Error("the first URL was passed on as Referer")
			}
			fetches.Add(1)
			_, _ = w.Write([]byte(body))
		}
	}
	open := httptest.NewServer(mux)
	defer open.Close()
	secure := httptest.NewTLSServer(mux)
	defer secure.Close()
	mux.Handle("/file", text(oneTime))
	mux.Handle("/unix", text(header+"unix-path=/nowhere"))
	mux.Handle("/huge", text(strings.Repeat("#", maxFile+1)))
	mux.Handle("/moved", http.RedirectHandler("/file", http.StatusFound))
	mux.Handle("/down", http.RedirectHandler(open.URL+"/file", http.StatusFound))
	mux.Handle("/loop", http.RedirectHandler("/loop?"+mark, http.StatusFound))
	mux.HandleFunc("/expired", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, mark, http.StatusForbidden) })
	mux.HandleFunc("/garbled", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/%zz"+mark)
		w.WriteHeader(http.StatusFound)
	})
	var ca authority
	ca.Leaf = secure.Certificate()
	trusting := Overrides{CAFile: save(t, ca.pem())}

	for _, url := range []string{open.URL + "/file", secure.URL + "/moved"} {
		source := must(Parse(url, trusting))
		for range 2 {
			if got := fieldsOf(must(source.Resolve(t.Context()))); got != plain {
				t.Errorf("%s: got %+v", url, got)
			}
		}
		if n := fetches.Swap(0); n != 2 || !source.Reopenable() {
			t.Errorf("%s: %d fetches for two connections, Reopenable %v", url, n, source.Reopenable())
		}
	}
	for path, want := range map[string]string{
		"/unix": "Unix socket", "/huge": "larger than", "/down": "plain HTTP", "/loop": "redirects more than",
		"/expired": "may have expired", "/absent": "404", "/garbled": "not valid HTTP",
	} {
		_, err := resolve(secure.URL+path+"?token="+mark, trusting)
		wantError(t, err, secure.URL, want)
	}
	_, err := resolve(secure.URL+"/file?token="+mark, Overrides{})
	wantError(t, err, "--ca-file")
}

func FuzzConsoleFile(f *testing.F) {
	for text := range goodFiles() {
		f.Add(text)
	}
	for text := range badFiles() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		target, err := new(overrides).open(&Target{}, text)
		if err != nil {
			if printable(err.Error()) != err.Error() {
				t.Errorf("the error %q is not plain text", err)
			}
			return
		}
		if target.UnixPath == "" && strings.ContainsAny(target.address(1), " \r\n") {
			t.Errorf("the host %q would break a CONNECT request", target.Host)
		}
	})
}
