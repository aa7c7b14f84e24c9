package dispatch

import (
	"context"
	"errors"
	"io"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/schema"
)

// Verb is an entry of the generated table.
type Verb struct {
	Name   string
	Effect schema.Effect

	invoke       func(ctx context.Context, h Handler, params []byte) (result any, err error)
	payloadField string // the result's field of bytes, if it has one
	payload      func(result any) *[]byte
}

// HasPayload reports whether the verb's result holds bytes, such as a picture's.
func (v *Verb) HasPayload() bool { return v.payload != nil }

// Call is one request, from its start until its reply is written.
type Call struct {
	ID control.RequestID
	// OnDetach lets the next request start. A face sets it.
	OnDetach func()
	// MayPostpone is set by a face that runs Postponed, without first waiting for its client.
	MayPostpone bool
	Postponed   func()
	// Err is the verb's failure, once it has run.
	Err *control.Error

	verb        *Verb
	ctx         callContext
	result      any // a pointer to the verb's result, or nil if it has no fields
	payload     io.WriterTo
	payloadSize int
	afterReply  func()
	onGiveUp    func()
	caller      *Caller // nil on the control socket
}

type callKey struct{}

// callContext is context.WithValue, as a field of its call instead of an allocation.
type callContext struct {
	context.Context
	call *Call
}

func (c *callContext) Value(key any) any {
	if key == (callKey{}) {
		return c.call
	}
	return c.Context.Value(key)
}

// CallOf returns the call that a verb's context belongs to. The context itself ends when
// the client gives up the request or leaves, and may end as soon as the verb is over.
func CallOf(ctx context.Context) *Call { return ctx.Value(callKey{}).(*Call) }

// Detach lets later requests start. A verb calls it once its place in the input queue is
// fixed, before it waits.
func (c *Call) Detach() {
	if f := c.OnDetach; f != nil {
		c.OnDetach = nil
		f()
	}
}

// Postpone is for the last step of a verb whose reply is small and does not depend on it. f runs
// before the next request starts, and after the reply if that can go out at once.
func (c *Call) Postpone(f func()) {
	if c.MayPostpone {
		c.Postponed = f
	} else {
		f()
	}
}

// Abandoned says, once the verb's context has ended, that this request alone was given up.
// The client's others may be from unrelated senders, and go on.
func (c *Call) Abandoned() bool { return c.caller != nil && c.caller.alive.Err() == nil }

// AfterReply has f run once the reply is ahead of anything else that the client is sent,
// and any stream has been read. It must not block.
func (c *Call) AfterReply(f func()) { c.afterReply = f }

// OnGiveUp is for a verb that goes on after its reply. f runs once the call's context has ended,
// and before a [Caller] that gave up returns, so that its next request is not stopped too.
func (c *Call) OnGiveUp(f func()) { c.onGiveUp = f }

// Stream supplies the result's field of bytes, so that they need never be held in one piece.
// from is read at most once, after the verb returns; free it in [Call.AfterReply].
func (c *Call) Stream(size int, from io.WriterTo) { c.payloadSize, c.payload = size, from }

// Run validates params, which are JSON or nil, and calls the verb. The face then sends the
// reply and calls [Call.Replied]. params are not used after a Detach.
func (c *Call) Run(ctx context.Context, h Handler, v *Verb, params []byte) {
	c.verb, c.ctx = v, callContext{ctx, c}
	var err error
	if c.result, err = v.invoke(&c.ctx, h, params); err == nil {
		return
	}
	if coded, ok := errors.AsType[*control.Error](err); ok {
		c.Err = coded
	} else if ctx.Err() != nil {
		c.Err = control.Errorf(control.ErrCancelled, "%v", context.Cause(ctx))
	} else {
		c.Err = control.Errorf(h.Code(err), "%v", err)
	}
}

// Replied runs the verb's hook.
func (c *Call) Replied() {
	if c.afterReply != nil {
		c.afterReply()
	}
}
