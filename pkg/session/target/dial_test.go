package target

import (
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
)

const established = "HTTP/1.0 200 OK\r\n\r\n"

func TestDialPlain(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct{ network, address, scheme string }{
		{"tcp", "127.0.0.1:0", "spice"},
		{"tcp", "[::1]:0", "spice"},
		{"unix", "my vm%20.sock", "spice+unix"},
	} {
		t.Run(c.address, func(t *testing.T) {
			l, err := net.Listen(c.network, c.address)
			if err != nil {
				t.Skipf("this machine cannot listen there: %v", err)
			}
			lab.ServeOn(t, l, greet)
			target := must(resolve(c.scheme+"://"+l.Addr().String(), Overrides{}))
			if err := reach(t, target); err != nil {
				t.Fatal(err)
			}
			l.Close()
			err = reach(t, target)
			wantError(t, err, l.Addr().String(), "VM is running")
			if Permanent(err) {
				t.Error("a server that is down may come back")
			}
		})
	}
	_, err := (&Target{Host: "127.0.0.1", Port: listen(t, greet)}).Dial(t.Context(), true)
	wantError(t, err, "no tls-port")
}

func TestCertificates(t *testing.T) {
	ca := newAuthority("Our CA")
	middle := authority{ca.issue(x509.Certificate{Subject: pkix.Name{CommonName: "Middle"}, IsCA: true, BasicConstraintsValid: true})}
	node := x509.Certificate{RawSubject: nodeSubject()}
	named := x509.Certificate{RawSubject: nodeSubject(), DNSNames: []string{"*.vms.test"}, IPAddresses: []net.IP{net.IPv6loopback}}
	const subject = `OU=PVE Cluster Node,O=Acme\, Inc.,CN=node1.test`

	for name, c := range map[string]struct {
		cert          x509.Certificate
		issuer        authority
		host, subject string
		refusal       string
	}{
		"common name":             {node, ca, "NODE1.test", "", ""},
		"address":                 {node, ca, "127.0.0.1", "", "--host-subject"},
		"address as common name":  {x509.Certificate{Subject: pkix.Name{CommonName: "127.0.0.1"}}, ca, "127.0.0.1", "", ""},
		"address with subject":    {node, ca, "127.0.0.1", subject, ""},
		"case and spaces":         {node, ca, "127.0.0.1", `ou=pve  cluster node , O=ACME\, inc., commonName=node1.test,`, ""},
		"reordered subject":       {node, ca, "127.0.0.1", `O=Acme\, Inc.,OU=PVE Cluster Node,CN=node1.test`, "subject is"},
		"part of the subject":     {node, ca, "127.0.0.1", "OU=PVE Cluster Node", "subject is"},
		"right name, bad subject": {node, ca, "node1.test", "CN=other", "subject is"},
		"wildcard":                {named, ca, "a.vms.test", "", ""},
		"alternative address":     {named, ca, "::1", "", ""},
		"shadowed common name":    {named, ca, "node1.test", "", "not for this host"},
		"intermediate":            {node, middle, "node1.test", "", ""},
		"other CA":                {node, newAuthority("Their\x1b CA"), "node1.test", subject, "not signed by the given CA"},
		"other CA of our name":    {node, newAuthority("Our CA"), "node1.test", subject, "not signed by the given CA"},
		"expired":                 {x509.Certificate{RawSubject: nodeSubject(), NotAfter: time.Now().Add(-time.Hour)}, ca, "node1.test", "", "expired"},
	} {
		t.Run(name, func(t *testing.T) {
			// Through a proxy, so that no name needs a look-up.
			port, _ := proxy(t, established, greetTLS(c.issuer.issue(c.cert)))
			err := reach(t, &Target{
				Host: c.host, TLSPort: 1, CA: ca.pool(), HostSubject: c.subject,
				Proxy: must(parseProxy(fmt.Sprint("127.0.0.1:", port))),
			})
			if c.refusal != "" {
				wantError(t, err, c.refusal)
			}
			if (c.refusal == "" && err != nil) || (c.refusal != "" && !Permanent(err)) {
				t.Errorf("got %v, permanent: %v", err, Permanent(err))
			}
		})
	}

	port := listen(t, greetTLS(ca.issue(node)))
	wantError(t, reach(t, &Target{Host: "127.0.0.1", TLSPort: port, HostSubject: subject}), "this system trusts", "--ca-file")
	wantError(t, reach(t, &Target{Host: "127.0.0.1", TLSPort: listen(t, greet)}), "not its plain port")
}

func proxmoxFile(ca authority, proxy string) string {
	return header + "type=spice\nhost=" + ticket + "\ntls-port=61000\npassword=" + mark + "\nproxy=" + proxy +
		"\nhost-subject=OU=PVE Cluster Node,O=Acme\\, Inc.,CN=node1.test\nca=" + ca.inline() + "\ndelete-this-file=1\n"
}

func TestProxmox(t *testing.T) {
	ca := newAuthority("PVE")
	port, heads := proxy(t, established, greetTLS(ca.issue(x509.Certificate{RawSubject: nodeSubject()})))
	path := save(t, proxmoxFile(ca, "http://pve.invalid:3128"))

	target := must(resolve(path, Overrides{}))
	lookups := noDNS(target)
	wantError(t, reach(t, target), "proxy pve.invalid:3128", "does not resolve", "--proxy")
	if lookups.Load() == 0 {
		t.Error("the proxy's name did not go to the test's resolver")
	}

	target = must(resolve(path, Overrides{Proxy: fmt.Sprint("http://127.0.0.1:", port)}))
	lookups = noDNS(target)
	if err := reach(t, target); err != nil {
		t.Fatal(err)
	}
	if got, want := <-heads, "CONNECT "+ticket+":61000 HTTP/1.0\r\nHost: "+ticket+":61000\r\n\r\n"; got != want {
		t.Errorf("the proxy got %q, want %q", got, want)
	}
	if lookups.Load() != 0 {
		t.Error("the ticket was looked up")
	}
}

func TestProxyAnswers(t *testing.T) {
	ca := newAuthority("PVE")
	for _, c := range []struct {
		answer, want string
		permanent    bool
	}{
		{"HTTP/1.0 401 invalid ticket " + ticket + "\r\n\r\n", "may have expired", true},
		{"HTTP/1.1 403 No\r\nContent-Length: 9\r\n\r\n", "must allow CONNECT", true},
		{"HTTP/1.1 407 No\r\n\r\n", "USER:PASSWORD", true},
		{"HTTP/1.1 502 " + ticket + "\r\n\r\n", "502 Bad Gateway", false},
		{ticket + "\n\n", "not HTTP", false},
		{"", "no HTTP answer", false},
		{strings.Repeat("x", maxProxyHead+1), "longer than", false},
	} {
		port, _ := proxy(t, c.answer, nil)
		err := reach(t, must(resolveText(proxmoxFile(ca, fmt.Sprint("127.0.0.1:", port)))))
		wantError(t, err, "the proxy 127.0.0.1", c.want)
		if Permanent(err) != c.permanent {
			t.Errorf("%v: permanent is %v", err, Permanent(err))
		}
	}
}

func TestProxyLoginAndEarlyData(t *testing.T) {
	port, heads := proxy(t, established+"hello", nil)
	if err := reach(t, must(resolve("spice://[::1]:5900", Overrides{Proxy: fmt.Sprint("me:p%40ss@127.0.0.1:", port)}))); err != nil {
		t.Fatal(err)
	}
	if got := <-heads; !strings.HasPrefix(got, "CONNECT [::1]:5900 ") || !strings.Contains(got, "Proxy-Authorization: Basic bWU6cEBzcw==\r\n") {
		t.Errorf("the proxy got %q", got)
	}
}

func TestSilentPeerIsCancelled(t *testing.T) {
	for _, throughProxy := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		port := listen(t, func(conn net.Conn) {
			_, _ = conn.Read(make([]byte, 1))
			cancel()
			_, _ = io.Copy(io.Discard, conn)
		})
		target := &Target{Host: "127.0.0.1", TLSPort: port}
		if throughProxy {
			target.Proxy = must(parseProxy(target.address(port)))
		}
		if _, err := target.Dial(ctx, true); !errors.Is(err, context.Canceled) {
			t.Errorf("through a proxy %v: got %v", throughProxy, err)
		}
	}
}
