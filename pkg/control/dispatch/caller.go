package dispatch

import (
	"cmp"
	"context"
	"strconv"
	"sync/atomic"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/schema"
)

// Caller is one client of a face whose requests each come on a goroutine of their own.
// It keeps the order that a [Handler] needs, and runs each verb to its end.
type Caller struct {
	handler Handler
	turn    chan struct{}
	alive   context.Context // its cause is why the caller ended
	end     context.CancelCauseFunc
}

// lastID is shared, since every client sees the events that end a verb.
var lastID atomic.Int64

// NewCaller opens a client of the backend.
func NewCaller(b Backend) *Caller {
	c := &Caller{handler: b.Open(), turn: make(chan struct{}, 1)}
	c.alive, c.end = context.WithCancelCause(context.Background())
	return c
}

// Do runs a verb, whose params are JSON or nil, and has use take a successful result.
// Cancelling ctx stops its typing or waiting.
func (c *Caller) Do(ctx context.Context, method string, params []byte, use func(*Call) error) error {
	v, err := Lookup(method)
	if err != nil {
		return err
	}
	if v.Effect == schema.Connection {
		return control.Errorf(control.ErrUnknownMethod, "%s belongs to the control socket", method)
	}
	call := &Call{caller: c, OnDetach: func() { <-c.turn }}
	_ = call.ID.UnmarshalJSON([]byte(`"spicectl-` + strconv.FormatInt(lastID.Add(1), 10) + `"`))
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.alive, func() { cancel(context.Cause(c.alive)) })()
	outcome, early := control.OutcomeOf(method)
	run := func() error {
		if err := c.run(ctx, call, v, params); err != nil {
			return err
		}
		defer call.Replied()
		switch {
		case call.Err != nil:
			return call.Err
		case early:
			return nil
		}
		return use(call)
	}
	if !early {
		return run()
	}
	if err := outcome.Await(ctx, c, call.ID, run); err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		if cancel(nil); call.onGiveUp != nil {
			call.onGiveUp()
		}
		return err
	}
	return use(call)
}

func (c *Caller) run(ctx context.Context, call *Call, v *Verb, params []byte) error {
	select {
	case c.turn <- struct{}{}:
		defer call.Detach()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := cmp.Or(context.Cause(c.alive), ctx.Err()); err != nil {
		return err
	}
	call.Run(ctx, c.handler, v, params)
	return nil
}

// Watch implements [control.Watcher]. Unknown names are ignored.
func (c *Caller) Watch(_ context.Context, names []string, emit func(control.Event), end func(error)) (func(), error) {
	forget := context.AfterFunc(c.alive, func() { end(context.Cause(c.alive)) })
	stops := map[string]func(){}
	for _, name := range names {
		if stops[name] != nil {
			continue
		}
		if stop, known := Watch(c.handler, name, emit); known {
			stops[name] = stop
		}
	}
	return func() {
		forget()
		for _, stop := range stops {
			stop()
		}
	}, nil
}

// Close refuses further calls with cause, ends the watches, and has the handler leave.
func (c *Caller) Close(cause error) {
	c.end(cause)
	c.turn <- struct{}{} // so that no verb is half way into the input queue
	defer func() { <-c.turn }()
	c.handler.Leave()
}
