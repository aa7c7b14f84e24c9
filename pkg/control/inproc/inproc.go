// Package inproc gives a [control.Client] for a session in this process, with no socket.
// Its calls go through the same dispatch, and the same validation, as any other.
// It knows the session and its driver, and no other face.
package inproc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/control/driver"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/target"
)

// Options tune the session and its verbs. The zero value gives exact pixels.
type Options struct {
	Session session.Options
	Driver  driver.Options
}

// Dial starts a session, and waits until it is connected and has its first picture.
// Closing the client ends it.
func Dial(ctx context.Context, source target.Source, o Options) (*control.Client, error) {
	s := session.Start(source, o.Session)
	t := &transport{Caller: dispatch.NewCaller(driver.New(s, o.Driver)), session: s}
	if err := s.Settled(ctx); err != nil {
		s.Close()
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = control.ConnectError(source.String(), ctx.Err())
		}
		return nil, err
	}
	go func() {
		<-s.Done()
		t.Caller.Close(fmt.Errorf("%w: %w", control.ErrClosed, s.Status().Reason))
	}()
	return control.NewClient(t, dispatch.Hello()), nil
}

type transport struct {
	*dispatch.Caller
	session *session.Session
}

func (t *transport) Close() error {
	t.Caller.Close(control.ErrClosed)
	t.session.Close()
	return nil
}

func (t *transport) Call(ctx context.Context, method string, params, result any) error {
	text, err := json.Marshal(params)
	if err != nil {
		return control.Errorf(control.ErrBadParams, "%v", err)
	}
	err = t.Do(ctx, method, text, func(call *dispatch.Call) error {
		if result == nil {
			return nil
		}
		got, err := call.Result()
		if err != nil {
			return err
		}
		if reflect.TypeOf(got) == reflect.TypeOf(result) {
			reflect.ValueOf(result).Elem().Set(reflect.ValueOf(got).Elem())
			return nil
		}
		text, err := json.Marshal(got)
		if err != nil {
			return err
		}
		return control.ReadResult(bytes.NewReader(text), result)
	})
	if err != nil && ctx.Err() != nil {
		return ctx.Err() // as on the other transports
	}
	return err
}
