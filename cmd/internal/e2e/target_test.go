package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
)

const (
	consoleTicket = "s3cr3t#;`x`"
	proxyTicket   = "pvespiceproxy:5f3c9a1e:100:node1::s3cr3t"
)

func saveFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "console.vv")
	lab.Check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func inlinePEM(pem []byte) string { return strings.ReplaceAll(string(pem), "\n", `\n`) }

// proxmoxProxy leads proxyTicket to one port of loopback, and answers 401 to anything else.
// sent receives all that a client wrote into each tunnel.
func proxmoxProxy(t *testing.T, port int) (url string, sent chan []byte) {
	sent = make(chan []byte, 64)
	tunnel := func(client net.Conn) {
		r := bufio.NewReader(client)
		request, _ := r.ReadString('\n')
		for line := request; strings.TrimSpace(line) != ""; {
			line, _ = r.ReadString('\n')
		}
		if !strings.HasPrefix(request, "CONNECT "+proxyTicket+":61000 ") {
			fmt.Fprint(client, "HTTP/1.0 401 invalid ticket\r\n\r\n")
			sent <- nil
			return
		}
		server, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			return
		}
		defer server.Close()
		fmt.Fprint(client, "HTTP/1.0 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		var record bytes.Buffer
		_, _ = io.Copy(io.MultiWriter(&record, server), r)
		sent <- record.Bytes()
	}
	return "http://" + lab.Serve(t, tunnel).Addr(), sent
}

func proxmoxFile(certs *lab.Certificates, proxy string) string {
	return fmt.Sprintf(`[virt-viewer]
secure-attention=Ctrl+Alt+Ins
delete-this-file=1
proxy=%s
type=spice
ca=%s
tls-port=61000
title=VM 100 - test
host=%s
password=%s
host-subject=%s
`, proxy, inlinePEM(certs.CA), proxyTicket, consoleTicket, certs.Subject)
}

func TestEachWritersFile(t *testing.T) {
	certs, engine := lab.TLS(t, "node1.test"), lab.TLS(t, "engine.test")
	vm := lab.Keys(t, lab.Options{Password: consoleTicket, TLS: certs, Spice: []string{"tls-channel=default"}})
	proxy, _ := proxmoxProxy(t, vm.TLSPort)
	kerbside := fmt.Sprintf(`[virt-viewer]
type=spice
host=127.0.0.1
port=%d
tls-port=%d
password=%s
delete-this-file=1
title=test via proxy session ID 7
ca=%s
host-subject=%s
`, vm.Port, vm.TLSPort, consoleTicket, inlinePEM(certs.CA), certs.Subject)
	ovirt := strings.Replace(kerbside, "delete-this-file", "# Password is valid for 120 seconds.\ndelete-this-file", 1) +
		"secure-channels=main;inputs;cursor;playback;record;display;smartcard;usbredir\n\n" +
		"[ovirt]\nhost=engine.test:443\nsso-token=s3cr3t\nca=" + inlinePEM(engine.CA) + "\n"
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, kerbside) }))
	defer web.Close()
	byHand := []string{
		"--ca-file", saveFile(t, string(certs.CA)), "--host-subject", certs.Subject,
		"--password-file", saveFile(t, consoleTicket+"\n"),
	}

	for name, args := range map[string][]string{
		"Proxmox":  {"--file", saveFile(t, proxmoxFile(certs, proxy))},
		"oVirt":    {"--file", saveFile(t, strings.ReplaceAll(ovirt, "\n", "\r\n"))},
		"Kerbside": {"--file", saveFile(t, kerbside)},
		"fetched":  {"--url", web.URL + "/console.vv?token=s3cr3t"},
		"URI":      append([]string{fmt.Sprint("spice+tls://127.0.0.1:", vm.TLSPort)}, byHand...),
		"direct":   append([]string{"--direct", fmt.Sprintf("127.0.0.1:%d:%d", vm.Port, vm.TLSPort)}, byHand...),
	} {
		t.Run(name, func(t *testing.T) {
			d := serve(t, args...)
			lab.ExpectPicture(t, vm.Picture, screenshots(t, d.dial(t)))
			lab.Eventually(t, func() error {
				if _, err := os.Stat(args[1]); args[0] == "--file" && err == nil {
					return errors.New("the one-time file is still there")
				}
				return nil
			})
			if strings.Contains(d.Output(), "s3cr3t") {
				t.Error("the log holds a secret")
			}
		})
	}
}

func TestRefusedConsoles(t *testing.T) {
	certs := lab.TLS(t, "node1.test")
	vm := lab.Keys(t, lab.Options{Password: consoleTicket, TLS: certs, TLSOnly: true})
	for name, c := range map[string]struct {
		line, want string
		ticketSent bool
	}{
		"wrong CA":             {"ca=" + inlinePEM(lab.TLS(t, "node1.test").CA), "not signed by the given CA", false},
		"wrong subject":        {"host-subject=O=Lab,CN=node2.test", "but host-subject is", false},
		"no subject":           {"host-subject=", "--host-subject", false},
		"expired proxy ticket": {"host=" + proxyTicket + "0", "may have expired", false},
		"expired ticket":       {"password=s3cr3t", "may have expired", true},
	} {
		t.Run(name, func(t *testing.T) {
			proxy, sent := proxmoxProxy(t, vm.TLSPort)
			path := saveFile(t, proxmoxFile(certs, proxy)+c.line)
			d := serve(t, "--reconnect", path)
			if status := exitStatus(t, d.Process); status != 1 || !strings.Contains(d.Output(), c.want) || strings.Contains(d.Output(), "s3cr3t") {
				t.Errorf("exit status %d, want 1 with %q and no secret", status, c.want)
			}
			if _, err := os.Stat(path); err != nil {
				t.Errorf("the file should stay for another attempt: %v", err)
			}

			// An encrypted ticket takes 128 bytes, and a TLS alert far fewer.
			rest := <-sent
			if len(rest) > 5 {
				rest = rest[5+int(rest[3])<<8+int(rest[4]):] // the ClientHello
			}
			if len(rest) >= 128 != c.ticketSent {
				t.Errorf("%d bytes followed the ClientHello", len(rest))
			}
			if len(sent) > 0 {
				t.Error("it tried again")
			}
		})
	}
}

func TestUnixSocketAndIPv6(t *testing.T) {
	t.Run("Unix", func(t *testing.T) {
		vm := lab.Keys(t, lab.Options{Unix: true})
		path := filepath.Join(vm.Dir, "my vm%20")
		lab.Check(t, os.Rename(vm.UnixPath, path))
		lab.ExpectPicture(t, vm.Picture, screenshots(t, drive(t, "spice+unix://"+path)))
	})
	t.Run("IPv6", func(t *testing.T) {
		l, err := net.Listen("tcp", "[::1]:0")
		if err != nil {
			t.Skipf("this machine has no IPv6 loopback: %v", err)
		}
		l.Close()
		vm := lab.Keys(t, lab.Options{Spice: []string{"addr=::1", "ipv6=on"}})
		lab.ExpectPicture(t, vm.Picture, screenshots(t, drive(t, fmt.Sprint("spice://[::1]:", vm.Port))))
	})
}
