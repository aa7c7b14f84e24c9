package control_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
)

// underWay is, for each kind of work, requests that leave it unfinished while Ctrl is held.
var underWay = map[string]string{
	"paste":      `{"id":2,"method":"paste","params":{"text":"` + strings.Repeat("A", 5000) + `"}}`,
	"wait":       `{"id":2,"method":"wait_still","params":{"quiet_ms":600000,"timeout_ms":900000}}`,
	"screenshot": strings.Repeat(`{"id":2,"method":"screenshot","params":{"format":"rgba"}}`+"\n", 200),
}

// interrupt starts work on real QEMU, and has fault strike in the middle. Afterwards the
// process has no more descriptors than before; TestMain checks the goroutines.
func interrupt(t *testing.T, fault func(t *testing.T, work string, vm *lab.VM, socket string, conn net.Conn)) {
	lab.FreePort(t) // so that the network poller's own descriptors are counted
	before := lab.Descriptors(t)
	for work, requests := range underWay {
		t.Run(work, func(t *testing.T) {
			vm := lab.Keys(t, lab.Options{})
			socket, _ := daemon(t, vm.Port)
			conn, err := net.Dial("unix", socket)
			lab.Check(t, err)
			defer conn.Close()
			_ = conn.SetDeadline(time.Now().Add(lab.Patience))
			fmt.Fprintln(conn, `{"id":0,"method":"hello","params":{"client_name":"","protocol_version":"1.0"}}
				{"id":0,"method":"subscribe","params":{"events":["paste_failed","session_state"]}}
				{"id":0,"method":"wait_still","params":{"quiet_ms":1}}
				{"id":1,"method":"send_key","params":{"scancode":29,"state":"down"}}`+"\n"+requests)
			lab.Eventually(t, func() error {
				if keys := vm.Keys(); len(keys) == 0 || work == "paste" && len(keys) < 12 {
					return fmt.Errorf("the keys are % X", keys)
				}
				return nil
			})
			fault(t, work, vm, socket, conn)
		})
	}
	lab.Eventually(t, func() error {
		if now := lab.Descriptors(t); now > before {
			return fmt.Errorf("%d descriptors are open, and there were %d", now, before)
		}
		return nil
	})
}

func TestClientDiesMidway(t *testing.T) {
	interrupt(t, func(t *testing.T, _ string, vm *lab.VM, socket string, conn net.Conn) {
		conn.Close()
		next, err := control.Dial(t.Context(), socket)
		lab.Check(t, err)
		defer next.Close()
		_, err = next.Press(t.Context(), control.PressParams{Keys: "escape"})
		lab.Check(t, err)
		lab.Eventually(t, func() error {
			keys, held := vm.Keys(), map[byte]bool{}
			for _, key := range keys {
				if held[key] = true; key >= 0x80 {
					delete(held, key)
					delete(held, key-0x80)
				}
			}
			if len(held) > 0 || !strings.HasSuffix(string(keys), "\x01\x81") || len(keys) > 5000 {
				return fmt.Errorf("the keys are % X", keys)
			}
			return nil
		})
	})
}

func TestQEMUDiesMidway(t *testing.T) {
	interrupt(t, func(t *testing.T, work string, vm *lab.VM, socket string, conn net.Conn) {
		vm.Kill()
		var short strings.Builder
		for r := bufio.NewReader(conn); ; {
			line, err := r.ReadString('\n')
			if err != nil {
				if line != "" || !errors.Is(err, io.EOF) {
					t.Errorf("it ended with %.100q, %v", line, err)
				}
				break
			}
			if len(line) < 1000 {
				short.WriteString(line)
			}
		}
		told := map[string]string{"paste": `"event":"paste_failed"`, "wait": `"id":2,"ok":false,"error":{"code":"cancelled"`}[work]
		if !strings.Contains(short.String(), told) || !strings.Contains(short.String(), `"event":"session_state"`) {
			t.Errorf("the client was told:\n%s", &short)
		}
		if _, err := os.Stat(socket); err == nil {
			t.Error("the socket is still there")
		}
	})
}
