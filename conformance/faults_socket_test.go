package conformance

import (
	"errors"
	"fmt"
	"net"
	"os"
	"time"
)

func before(f func(m *mutant)) mutation {
	return func(m *mutant) { m.before = append(m.before, func() { f(m) }) }
}

func exits(f func(m *mutant, err error) error) mutation {
	return func(m *mutant) { m.exit = func(err error) error { return f(m, err) } }
}

// ifPlanted runs f where something lies at the socket's path, which is not so for the first hello.
func ifPlanted(f func(m *mutant)) mutation {
	return before(func(m *mutant) {
		if _, err := os.Lstat(m.Socket); err == nil {
			f(m)
		}
	})
}

func removesAndFails(m *mutant) {
	os.Remove(m.Socket)
	fmt.Fprintln(m.Log, m.Socket)
	m.refuses = true
}

// keepsSession hides a client's leaving from the daemon, once it has sent input.
func keepsSession(m *mutant) {
	typing := map[*pipe]bool{}
	onRequest(`"paste"|"send_key"`, func(p *pipe, line string) string {
		typing[p] = true
		return line
	})(m)
	m.closed = append(m.closed, func(p *pipe) { p.lingers.Store(typing[p]) })
}

// nthHello gives f the nth hello after the one with which the suite waits for the guest.
func nthHello(n int, f hook) mutation {
	return func(m *mutant) {
		hellos := -1
		onRequest(`"hello"`, func(p *pipe, line string) string {
			if hellos++; hellos == n {
				return f(p, line)
			}
			return line
		})(m)
	}
}

var _ = []bool{
	faulty("socket-mode", "lets the group in", func(m *mutant) {
		m.bound = append(m.bound, func() { _ = os.Chmod(m.Socket, 0o660) })
	}),
	faulty("socket-first", "binds once SPICE has answered", before(func(m *mutant) {
		conn, err := net.Dial("tcp", net.JoinHostPort(m.Host, fmt.Sprint(m.Port)))
		if err != nil {
			return
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(3 * time.Second))
		_, _ = conn.Write(make([]byte, 64)) // the guest closes at once on this, if it is reachable
		if _, err := conn.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
			m.refuses = true
		}
	})),
	faulty("socket-stale", "gives up on a stale socket", ifPlanted(func(m *mutant) { m.refuses = true })),
	faulty("socket-other-file", "removes the file", ifPlanted(removesAndFails)),
	faulty("socket-other-file", "does not say why", ifPlanted(func(m *mutant) { m.refuses = true })),
	faulty("socket-live", "removes the other server's socket", ifPlanted(removesAndFails)),
	faulty("session-end", "leaves the socket behind", hangs("server leaves"), func(m *mutant) {
		m.bound = append(m.bound, func() { m.listener.SetUnlinkOnClose(false) })
	}),
	faulty("exit-status", "gives the opposite status", exits(func(_ *mutant, err error) error {
		if err != nil {
			return nil
		}
		return errors.New("exit status 1")
	})),

	faulty("one-client", "has another word for busy", replies(`^\{("ok":false,"error":\{"code":)"busy"`, `{$1"internal_error"`)),
	faulty("one-client", "drops the first client for the second", func(m *mutant) {
		var pipes []*pipe
		m.opened = append(m.opened, func(p *pipe) { pipes = append(pipes, p) })
		onReply(`"busy"`, func(_ *pipe, line string) string {
			pipes[len(pipes)-2].client.Close()
			return line
		})(m)
	}),
	faulty("next-client", "is slow to see a client leave", nthHello(2, func(p *pipe, _ string) string {
		return hangUp(p, `{`+refusal("busy")+`}`)
	})),
	faulty("half-close", "drops what it has read", onRequest(`"id":"b"`, drop)),
	faulty("leave-stops-paste", "types on", hangs("guest input-stops"), keepsSession),
	faulty("leave-discards-rest", "sends the Enter", precedes(`"scancode":44`, "send_key", `{"scancode":28,"state":"press"}`)),
	faulty("leave-releases-keys", "leaves Ctrl down", precedes(`"scancode":30`, "send_key", `{"scancode":29,"state":"down"}`)),
	faulty("leave-keeps-input", "acknowledges a key and loses it", answers(`"scancode":8,`, emptyResult)),
}
