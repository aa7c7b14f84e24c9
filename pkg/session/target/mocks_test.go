package target

import (
	"bufio"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/spicectl/spicectl/conformance/lab"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// Every secret in these tests holds the mark, and no error may.
const (
	mark   = "s3cr3t"
	ticket = "pvespiceproxy:5f3c9a1e:100:node1::" + mark
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// wantError also checks that the error is safe to show.
func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	lab.ExpectError(t, err, nil, words...)
	if strings.Contains(err.Error(), mark) || strings.Contains(err.Error(), "\x1b") {
		t.Errorf("error %q holds a secret or an escape code", err)
	}
}

func listen(t *testing.T, handle func(net.Conn)) (port int) { return lab.Serve(t, handle).Port }

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "console.vv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func resolve(arg string, o Overrides) (*Target, error) {
	source, err := Parse(arg, o)
	if err != nil {
		return nil, err
	}
	return source.Resolve(context.Background())
}

func resolveText(text string) (*Target, error) {
	return resolve("-", Overrides{Stdin: strings.NewReader(text)})
}

func greet(conn net.Conn) { _, _ = io.WriteString(conn, "hello") }

func greetTLS(cert tls.Certificate) func(net.Conn) {
	return func(conn net.Conn) { greet(tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{cert}})) }
}

// reach dials, and checks that the server's greeting arrives whole.
func reach(t *testing.T, target *Target) error {
	t.Helper()
	conn, err := target.Dial(t.Context(), target.Secure())
	if err != nil {
		return err
	}
	defer conn.Close()
	if got, _ := io.ReadAll(conn); string(got) != "hello" {
		t.Errorf("read %q, want the greeting", got)
	}
	return nil
}

// proxy answers every request alike, and then plays the console itself.
func proxy(t *testing.T, answer string, console func(net.Conn)) (port int, heads chan string) {
	heads = make(chan string, 8)
	return listen(t, func(conn net.Conn) {
		var head string
		for r := bufio.NewReader(conn); !strings.HasSuffix(head, "\r\n\r\n"); {
			line, err := r.ReadString('\n')
			if err != nil {
				return
			}
			head += line
		}
		heads <- head
		if _, err := io.WriteString(conn, answer); err == nil && console != nil {
			console(conn)
		}
	}), heads
}

// noDNS makes each look-up by target fail without leaving the process, and counts them.
func noDNS(target *Target) *atomic.Int32 {
	var lookups atomic.Int32
	target.resolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		lookups.Add(1)
		return nil, errors.New("no name server")
	}}
	return &lookups
}

type authority struct{ tls.Certificate }

func newAuthority(name string) authority {
	return authority{authority{}.issue(x509.Certificate{Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true})}
}

func (a authority) issue(template x509.Certificate) tls.Certificate {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	if template.NotAfter.IsZero() {
		template.NotAfter = time.Now().Add(time.Hour)
	}
	parent, signer := a.Leaf, a.PrivateKey
	if parent == nil {
		parent, signer = &template, key
	}
	der := must(x509.CreateCertificate(rand.Reader, &template, parent, key.Public(), signer))
	return tls.Certificate{Certificate: append([][]byte{der}, a.Certificate.Certificate...), PrivateKey: key, Leaf: must(x509.ParseCertificate(der))}
}

func (a authority) pem() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.Leaf.Raw}))
}

func (a authority) inline() string { return strings.ReplaceAll(a.pem(), "\n", `\n`) }

func (a authority) pool() *x509.CertPool {
	return addCerts(x509.NewCertPool(), []*x509.Certificate{a.Leaf})
}

// nodeSubject has OU before O, as Proxmox writes it and pkix.Name would not.
func nodeSubject() []byte {
	return must(asn1.Marshal(pkix.RDNSequence{
		{{Type: asn1.ObjectIdentifier{2, 5, 4, 11}, Value: "PVE Cluster Node"}},
		{{Type: asn1.ObjectIdentifier{2, 5, 4, 10}, Value: `Acme, Inc.`}},
		{{Type: asn1.ObjectIdentifier{2, 5, 4, 3}, Value: "node1.test"}},
	}))
}
