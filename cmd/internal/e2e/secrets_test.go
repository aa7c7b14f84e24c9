package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

// secretPaths takes each secret through each command, to success and to failure. All output
// is kept in out/, with the daemons' arguments, file names and logs.
const secretPaths = `
set +e; mkdir out; exec >out/commands 2>&1
snoop() { for pid in $1; do ps -ww -o args= -p $pid; done; ls -lR spicectl; cat spicectl/*.log spicectl/*.run; }
use() {
  printf %s $TYPED | spicectl -v paste "$@" && echo typed
  printf %s $TYPED | spicectl -v type-text "$@"
  printf '%s•' $TYPED | spicectl -v type-text "$@"
  printf '%s•' $TYPED | spicectl -v paste "$@"
  printf '%s\xff' $TYPED | spicectl -v type-text "$@"
  printf %s $COPIED | spicectl -v clipboard-set "$@"
  spicectl -v status --json "$@"; spicectl -v stats "$@"
}

spicectl -v proxmox.vv --control-socket c --http-socket h --reconnect --cadence --latency-file out/cadence.csv &
until spicectl status -s c | grep -q width=; do :; done
use --socket c; use --http-socket h
curl -s --unix-socket h http://vm/v1/paste -d "{\"text\": \"$TYPED"
curl -s --unix-socket h http://vm/v1/clipboard_set -d "{\"text\": [\"$COPIED\"]}"
snoop $!; kill $!; wait

for target in "$AGENT?password=$PASSWORD" "$WEB/console?token=$TOKEN"; do
  export SPICECTL_TARGET=$target
  use; spicectl sessions --json; snoop "$(spicectl sessions | awk 'NR > 1 { print $2 }')"; spicectl stop
  SPICECTL_NO_AUTOSPAWN=1 use
done
unset SPICECTL_TARGET

cat >targets <<END
$AGENT?password=$PASSWORD
$AGENT?password=$PASSWORD-wrong
$AGENT?port=x&password=$PASSWORD
$WEB/missing?token=$TOKEN
http://user:$PASSWORD@127.0.0.1:$DEAD/$TOKEN
expired.vv
dead-proxy.vv
END
spicectl -v latency --targets targets --samples 1 --json --csv out/latency.csv --report out/latency.html
grep -v 'port=x' targets | spicectl -v latency --targets - --samples 1 --json --csv out/latency.csv --report out/latency.html
tail -n +2 targets | while read -r target; do
  spicectl -v "$target"; spicectl -v status -t "$target"; spicectl -v "$target" "$target"; spicectl -v --direct "$target"
  spicectl -v latency "$target" --samples 1; spicectl stop "$target"
  echo '{"jsonrpc":"2.0","id":1,"method":"ping"}' | spicectl -v mcp -t "$target"
done
spicectl -v $AGENT --password-file $PASSWORD; spicectl -v $AGENT --proxy "http://user:$PASSWORD@127.0.0.1:$DEAD"
spicectl -v $AGENT --password=$PASSWORD; spicectl -v $AGENT --paste-text "$TYPED•"
true`

func TestSecretsStayOutOfEverythingWeWrite(t *testing.T) {
	const password, typed, copied, token = "marked-password", "marked-typing", "marked-clipboard", "marked-token"
	certs := lab.TLS(t, "node1.test")
	vm := lab.Keys(t, lab.Options{Password: consoleTicket, TLS: certs, TLSOnly: true})
	proxy, _ := proxmoxProxy(t, vm.TLSPort)
	g := guest.New(t, guest.Options{Password: password, Agent: true})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/console" {
			http.Error(w, r.URL.String(), http.StatusNotFound)
			return
		}
		fmt.Fprintf(w, "[virt-viewer]\nhost=127.0.0.1\nport=%d\npassword=%s\n", g.Port(), password)
	}))
	defer web.Close()
	dead := fmt.Sprint(lab.FreePort(t))
	sh := newShell(t, "TYPED="+typed, "COPIED="+copied, "TOKEN="+token, "PASSWORD="+password,
		"AGENT="+g.URL(), "WEB="+web.URL, "DEAD="+dead)
	for name, text := range map[string]string{
		"proxmox.vv":    proxmoxFile(certs, proxy),
		"expired.vv":    strings.Replace(proxmoxFile(certs, proxy), proxyTicket, proxyTicket+"0", 1),
		"dead-proxy.vv": proxmoxFile(certs, "http://127.0.0.1:"+dead),
	} {
		lab.Check(t, os.WriteFile(filepath.Join(sh.dir, name), []byte(text), 0o600))
	}
	sh.expect(0, secretPaths)

	// Both tickets hold s3cr3t, and the proxy's also holds 5f3c9a1e.
	written := sh.expect(0, "cat out/*", "level=DEBUG", "managed-daemon", "<html", "401", "unsupported_text")
	if n := strings.Count(written, "typed\n"); n < 6 || !strings.Contains(g.Text(), typed) {
		t.Errorf("the text was typed %d times:\n%s", n, written)
	}
	for line := range strings.Lines(written) {
		for _, secret := range []string{"s3cr3t", "5f3c9a1e", password, typed, copied, token} {
			if strings.Contains(line, secret) {
				t.Errorf("%s is in: %.300s", secret, line)
			}
		}
	}
}

func TestOtherUsersCannotConnect(t *testing.T) {
	lab.Need(t, "curl")
	sh := newShell(t)
	lab.Check(t, os.Chmod(sh.dir, 0o777))
	lab.Spawn(t, sh.command("umask 0; exec spicectl "+guest.New(t, guest.Options{}).URL()+" --control-socket c --http-socket h"))
	sh.expect(0, "until spicectl status --http-socket h; do :; done; ls -l c h | cut -c1-10 | paste -s", "srw-------\tsrw-------")
	if os.Geteuid() != 0 {
		t.Skip("only root can become another user")
	}
	const cannotConnect = 7 // curl's status
	for _, socket := range []string{"c", "h"} {
		refused := func() bool {
			cmd := sh.command("curl -s --max-time 30 --unix-socket " + socket + " http://vm/v1/hello")
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
			_ = cmd.Run()
			return cmd.ProcessState.ExitCode() == cannotConnect
		}
		if !refused() {
			t.Errorf("another user reached %s", socket)
		}
		if sh.expect(0, "chmod 666 "+socket); refused() {
			t.Errorf("something other than its mode guards %s, so this test shows nothing", socket)
		}
	}
}

func TestForeignTextCannotDriveTheTerminal(t *testing.T) {
	lab.Need(t, "script")
	const hostile = "<b>\x1b]0;title\x07\u009b2Jmarker"
	g := guest.New(t, guest.Options{Agent: true, OnChannel: func(c *guest.Channel) {
		const notify = 7 // time, severity, visibility and subject, then the text
		header := append(make([]byte, 20), byte(len(hostile)), 0, 0, 0)
		c.Send(notify, append(header, hostile+"\x00"...))
	}})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "[virt-viewer]\ntype=%s\n", hostile)
	}))
	defer web.Close()
	sh := newShell(t, "WEB="+web.URL)
	d := serve(t, g.URL(), "--http-socket", filepath.Join(sh.dir, "h"))
	d.dial(t).Close()
	lab.Check(t, g.WaitAgent(lab.Context(t)))
	g.Copy(hostile)
	shown := sh.expect(0, `until spicectl clipboard-get --http-socket h | grep -q marker; do :; done
		script -qc 'spicectl clipboard-get --http-socket h; spicectl clipboard-get --json --http-socket h; spicectl $WEB' /dev/null </dev/null
		spicectl latency $WEB --report page.html >/dev/null 2>&1 || true`)
	page := string(lab.Must(os.ReadFile(filepath.Join(sh.dir, "page.html")))(t))
	if !strings.Contains(page, "&lt;b&gt;") || strings.Contains(page, "<b>") {
		t.Errorf("the report does not show the server's text as text:\n%s", page)
	}
	if strings.Count(shown, "marker") < 2 || !strings.Contains(d.Output(), "marker") {
		t.Errorf("got %q, and the log %q", shown, d.Output())
	}
	if strings.ContainsAny(shown+d.Output(), "\x1b\x07\u009b") {
		t.Errorf("a control character got through: %q", shown+d.Output())
	}
}
