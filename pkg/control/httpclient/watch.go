package httpclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
)

// Watch resumes a dropped stream from its cursor. It ends with [control.ErrCursorExpired]
// if that would leave a gap.
func (t *transport) Watch(ctx context.Context, names []string, emit func(control.Event), end func(error)) (func(), error) {
	alive, cancel := t.bound(context.Background())
	route := "events?names=" + url.QueryEscape(strings.Join(names, ","))
	subscribed := context.AfterFunc(ctx, cancel)
	body, err := t.request(alive, http.MethodGet, route, nil, "")
	if !subscribed() {
		err = ctx.Err()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer cancel()
		end(t.follow(alive, route, body, emit))
	}()
	return func() {
		cancel()
		<-done
	}, nil
}

func (t *transport) follow(ctx context.Context, route string, body io.ReadCloser, emit func(control.Event)) error {
	stream := eventStream{retry: time.Second}
	for {
		err := stream.read(body, func(name string, data []byte) error {
			event, err := control.DecodeEvent(name, data)
			if err == nil {
				emit(event)
			}
			return err
		})
		_ = body.Close()
		if !errors.Is(err, errDropped) {
			return fmt.Errorf("%w: the server sent a bad event: %w", control.ErrClosed, err)
		}
		if stream.cursor == "" {
			return t.lost(ctx, err)
		}
		select {
		case <-time.After(stream.retry):
		case <-ctx.Done():
		}
		if body, err = t.request(ctx, http.MethodGet, route, nil, stream.cursor); err != nil {
			return err
		}
	}
}
