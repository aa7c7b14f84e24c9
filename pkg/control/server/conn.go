package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/internal/brisk"
	"github.com/spicectl/spicectl/pkg/internal/lines"
	"github.com/spicectl/spicectl/schema"
)

var errLeft = errors.New("the client has left")

// conn is one client. With its own verbs added, it is the handler that dispatch calls.
type conn struct {
	dispatch.Handler
	socket *net.UnixConn
	intake brisk.Lingering
	in     *lines.Reader
	parser parser
	out    *output
	log    *slog.Logger
	since  time.Time

	alive    context.Context // ends when no more requests will be read
	end      context.CancelCauseFunc
	handOver func() // gives the reading to a new goroutine
	detached sync.WaitGroup
	done     chan struct{} // closed after the clean-up

	greeted       atomic.Bool
	subscriptions map[string]func() // each with its stop
}

func serveConn(ctx context.Context, socket *net.UnixConn, h dispatch.Handler, log *slog.Logger) *conn {
	c := &conn{
		Handler: h, socket: socket, out: newOutput(socket), log: log, since: time.Now(),
		done: make(chan struct{}), subscriptions: map[string]func(){},
	}
	c.intake.Conn = c.out.conn
	c.in = lines.NewReader(c, dispatch.MaxRequest)
	c.handOver = func() {
		c.detached.Add(1)
		go c.serve()
	}
	c.alive, c.end = context.WithCancelCause(ctx)
	go c.out.pump(c.done)
	go c.serve()
	return c
}

// Read flushes first, so that pipelined requests share a write and none is left waiting.
func (c *conn) Read(p []byte) (int, error) {
	c.out.flush()
	return c.intake.Read(p)
}

// serve runs each request on the goroutine that read it. When a verb detaches, a new
// goroutine takes over the reading, so a quick verb never changes goroutine.
func (c *conn) serve() {
	for c.alive.Err() == nil {
		line, err := c.in.Next()
		if errors.Is(err, lines.ErrTooLong) {
			c.out.reply(&dispatch.Call{Err: control.Errorf(control.ErrBadParams, "the line is longer than %d bytes", dispatch.MaxRequest)})
		}
		if err != nil {
			break
		}
		if detached := c.answer(line); detached {
			return
		}
	}
	c.cleanUp()
}

func (c *conn) answer(line []byte) (detached bool) {
	req, err := c.parser.parse(dispatch.TrimBOM(line))
	// Pipelined replies share a write, so nothing is gained by putting one of them first.
	call := &dispatch.Call{ID: req.id, OnDetach: c.handOver, MayPostpone: !c.in.More()}
	var verb *dispatch.Verb
	if err == nil {
		verb, err = c.lookup(string(req.method))
	}
	switch {
	case err != nil:
		call.Err, _ = errors.AsType[*control.Error](err)
	case verb.Effect == schema.Reads && c.out.failed():
		return false // nobody is left to see it, and the next client is waiting
	default:
		// A status is quick, and a picture rouses only if it proves large. Any other reading may be long.
		if verb.Effect == schema.Reads && verb.Name != "status" && !verb.HasPayload() {
			brisk.Rouse()
		}
		call.Run(c.alive, c, verb, req.params)
	}
	replied := false
	if call.Postponed != nil {
		replied = c.out.replyAtOnce(call)
		call.Postponed()
	}
	if !replied {
		c.out.reply(call)
	}
	if detached = call.OnDetach == nil; detached {
		c.out.flush()
		c.detached.Done()
	}
	return detached
}

func (c *conn) lookup(method string) (*dispatch.Verb, error) {
	if !c.greeted.Load() && method != "hello" {
		return nil, control.Errorf(control.ErrNoHelloYet, "the first request must be hello")
	}
	return dispatch.Lookup(method)
}

func (c *conn) cleanUp() {
	c.end(errLeft)
	c.out.hurry()
	c.Leave()
	c.detached.Wait()
	for _, stop := range c.subscriptions {
		stop()
	}
	c.out.flush()
	c.log.Debug("a control client left")
	go hangUp(c.socket)
	close(c.done)
}

// evict ends the connection from our side, and waits for the clean-up. A cause that is a
// [control.Error] is sent to the client.
func (c *conn) evict(cause error) {
	c.out.hurry()
	if coded, ok := errors.AsType[*control.Error](cause); ok {
		c.out.reply(&dispatch.Call{Err: coded})
	}
	c.end(cause)
	_ = c.socket.SetReadDeadline(time.Now())
	<-c.done
}
