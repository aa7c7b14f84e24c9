package conformance

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spicectl/spicectl/conformance/internal/host"
	"github.com/spicectl/spicectl/conformance/internal/match"
)

// mutant is a faulty server: our daemon, behind a socket that changes what passes.
// Without mutations it is a correct one.
type mutant struct {
	Env               // as the suite gave it
	inner    Env      // as the daemon gets it
	args     []string // more flags for the daemon
	hangs    string   // the step at which the suite runs out of time
	hasty    bool
	refuses  bool // it fails instead of binding
	listener *net.UnixListener
	before   []func() // run before the socket is bound
	bound    []func() // and just after
	exit     func(error) error
	ctx      context.Context
	die      context.CancelFunc

	mu                sync.Mutex // held while a hook runs
	requests, replies []hook
	opened, closed    []func(*pipe)
	sending           atomic.Int32 // clients that have not closed yet
	tasks             sync.WaitGroup
}

// A hook gives the text to pass on for a line. Neither has the last newline. "" passes nothing.
type hook func(p *pipe, line string) string

// A mutation is called for each launch, so that what it closes over starts afresh.
type mutation func(m *mutant)

// pipe is one client's connection, and the daemon's side of it.
type pipe struct {
	*mutant
	client, server *net.UnixConn
	lingers        atomic.Bool // the daemon is not told that the client has left
}

func (p *pipe) toClient(line string) { _, _ = io.WriteString(p.client, line+"\n") }
func (p *pipe) toServer(line string) { _, _ = io.WriteString(p.server, line+"\n") }

// inject makes a request of the mutant's own, whose reply the client does not see.
func (p *pipe) inject(method, params string) {
	p.toServer(`{"id":"mutant","method":"` + method + `","params":` + params + `}`)
}

// later runs f after a time, unless the mutant has ended.
func (m *mutant) later(d time.Duration, f func()) {
	m.tasks.Go(func() {
		select {
		case <-time.After(d):
			f()
		case <-m.ctx.Done():
		}
	})
}

// hangs marks a fault that shows only as something not happening, at the step that starts so.
func hangs(step string) mutation { return func(m *mutant) { m.hangs = step } }

// hasty marks a fault of being too quick, which a busy machine can hide: it gets several tries.
func hasty(m *mutant) { m.hasty = true }

// onRequest and onReply give f each line that matches. Replies include events.
func onRequest(expr string, f hook) mutation {
	return func(m *mutant) { m.requests = append(m.requests, when(expr, f)) }
}

func onReply(expr string, f hook) mutation {
	return func(m *mutant) { m.replies = append(m.replies, when(expr, f)) }
}

func when(expr string, f hook) hook {
	re := regexp.MustCompile(expr)
	return func(p *pipe, line string) string {
		if re.MatchString(line) {
			return f(p, line)
		}
		return line
	}
}

// requests and replies replace each match, as regexp does. The suite's `call` and `start`
// write JSON with no spaces and with the params' keys sorted.
func requests(expr, with string) mutation { return onRequest(expr, replace(expr, with)) }
func replies(expr, with string) mutation  { return onReply(expr, replace(expr, with)) }

func replace(expr, with string) hook {
	re := regexp.MustCompile(expr)
	return func(_ *pipe, line string) string { return re.ReplaceAllString(line, with) }
}

func drop(*pipe, string) string         { return "" }
func twice(_ *pipe, line string) string { return line + "\n" + line }

// hangUp passes the line to the client and closes.
func hangUp(p *pipe, line string) string {
	p.toClient(line)
	p.client.Close()
	return ""
}

// answers replies to matching requests itself, with the fields given after the id.
func answers(expr, fields string) mutation {
	return onRequest(expr, func(p *pipe, line string) string {
		p.toClient(`{"id":` + idOf(line) + `,` + fields + `}`)
		return ""
	})
}

// precedes makes a request of its own before each one that matches.
func precedes(expr, method, params string) mutation {
	return onRequest(expr, func(p *pipe, line string) string {
		p.inject(method, params)
		return line
	})
}

// delays holds each matching request back for a time, and lets later ones pass it.
func delays(expr string, d time.Duration) mutation {
	return onRequest(expr, func(p *pipe, line string) string {
		p.later(d, func() { p.toServer(line) })
		return ""
	})
}

// swaps holds the request that matches first back until one that matches second has passed.
func swaps(first, second string) mutation {
	return func(m *mutant) {
		var held string
		onRequest(first, func(_ *pipe, line string) string {
			held = line
			return ""
		})(m)
		onRequest(second, func(_ *pipe, line string) string { return line + "\n" + held })(m)
	}
}

const emptyResult = `"ok":true,"result":{}`

func refusal(code string) string { return `"ok":false,"error":{"code":"` + code + `","message":"no"}` }

// succeeds turns the error with this code into an empty result.
func succeeds(code string) mutation {
	return onReply(`"code":"`+code+`"`, func(_ *pipe, line string) string { return `{"id":` + idOf(line) + `,` + emptyResult + `}` })
}

func idOf(line string) string {
	value, _, _ := match.Decode(line)
	object, _ := value.(map[string]any)
	return match.Encode(object["id"])
}

// edits changes the result, or the event's data, of each matching line.
func edits(expr string, f func(fields map[string]any)) mutation {
	return onReply(expr, func(_ *pipe, line string) string {
		value, _, _ := match.Decode(line)
		for _, key := range []string{"result", "data"} {
			if fields, ok := value.(map[string]any)[key].(map[string]any); ok {
				f(fields)
			}
		}
		return match.Encode(value)
	})
}

func (m *mutant) run(ctx context.Context, env Env, mutations []mutation) error {
	m.Env, m.inner = env, env
	m.inner.Socket += ".inner"
	m.exit = func(err error) error { return err }
	m.ctx, m.die = context.WithCancel(ctx)
	defer m.tasks.Wait()
	defer m.die()
	for _, mutate := range mutations {
		mutate(m)
	}
	for _, f := range m.before {
		f()
	}
	if m.refuses {
		return errors.New("exit status 1")
	}
	listener, err := m.listen()
	m.listener = listener
	if err != nil {
		_, _ = io.WriteString(m.Log, err.Error())
		return m.exit(err)
	}
	for _, f := range m.bound {
		f()
	}
	m.tasks.Go(func() { m.accept(listener) })
	daemon, err := host.Command(append(ours(), m.args...))
	if err == nil {
		err = daemon(m.ctx, m.inner)
	}
	listener.Close()
	return m.exit(err)
}

func (m *mutant) listen() (*net.UnixListener, error) {
	if info, err := os.Lstat(m.Socket); err == nil && info.Mode()&os.ModeSocket != 0 {
		if conn, err := net.Dial("unix", m.Socket); err == nil {
			conn.Close()
		} else {
			os.Remove(m.Socket)
		}
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: m.Socket})
	if err != nil {
		return nil, err
	}
	return listener, os.Chmod(m.Socket, 0o600)
}

func (m *mutant) accept(listener *net.UnixListener) {
	for {
		client, err := listener.AcceptUnix()
		if err != nil {
			return
		}
		// The daemon must hear that a client has left before it hears of the next.
		for start := time.Now(); m.sending.Load() > 0 && time.Since(start) < time.Second; {
			time.Sleep(time.Millisecond)
		}
		p := &pipe{mutant: m, client: client}
		for p.server == nil && m.ctx.Err() == nil {
			if p.server, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: m.inner.Socket}); err != nil {
				time.Sleep(2 * time.Millisecond)
			}
		}
		if p.server == nil {
			client.Close()
			return
		}
		m.sending.Add(1)
		m.tasks.Go(p.serve)
	}
}

func (p *pipe) serve() {
	p.each(p.opened)
	// The daemon's last lines have a moment to pass.
	stop := context.AfterFunc(p.ctx, func() { _ = p.client.SetDeadline(time.Now().Add(time.Second)) })
	defer stop()
	p.tasks.Go(func() {
		defer p.sending.Add(-1)
		p.carry(p.server, p.client, p.requests)
		if p.each(p.closed); !p.lingers.Load() {
			_ = p.server.CloseWrite()
		}
	})
	p.carry(p.client, p.server, append([]hook{when(`^\{"id":"mutant"`, drop)}, p.replies...))
	p.client.Close()
	p.server.Close()
}

func (p *pipe) each(hooks []func(*pipe)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range hooks {
		f(p)
	}
}

// carry passes lines through the hooks. One longer than any picture of the usual screen
// passes unchanged, and as it comes.
func (p *pipe) carry(to, from *net.UnixConn, hooks []hook) {
	const longest = 512 << 10
	reader := bufio.NewReaderSize(from, 32<<10)
	var start []byte
	for long := false; ; {
		chunk, err := reader.ReadSlice('\n')
		partial := errors.Is(err, bufio.ErrBufferFull)
		if !long {
			if start = append(start, chunk...); partial && len(start) < longest {
				continue
			}
			if chunk, start = start, nil; err == nil {
				chunk = p.apply(hooks, chunk)
			}
		}
		long = partial
		if _, failed := to.Write(chunk); failed != nil && !p.lingers.Load() || err != nil && !partial {
			return
		}
	}
}

func (p *pipe) apply(hooks []hook, chunk []byte) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	line := strings.TrimSuffix(string(chunk), "\n")
	for _, h := range hooks {
		was := line
		if line = h(p, line); line == "" && was != "" {
			return nil
		}
	}
	return []byte(line + "\n")
}

func mutated(mutations ...mutation) Server {
	return func(ctx context.Context, env Env) error { return new(mutant).run(ctx, env, mutations) }
}
