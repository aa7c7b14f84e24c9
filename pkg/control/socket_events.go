package control

import (
	"context"
	"slices"
)

// watcher is one stream's share of the socket's single subscription set.
type watcher struct {
	names []string
	emit  func(Event)
}

func (s *socket) Watch(ctx context.Context, names []string, emit func(Event), end func(error)) (func(), error) {
	w := &watcher{slices.Clone(names), emit}
	s.mu.Lock()
	s.watchers[w] = struct{}{}
	s.mu.Unlock()
	forget := context.AfterFunc(s.alive, func() { end(context.Cause(s.alive)) })
	stop := func() {
		forget()
		s.mu.Lock()
		delete(s.watchers, w)
		s.mu.Unlock()
		// Nobody waits for this, and if it fails the connection has ended.
		go s.changeSubscriptions(s.alive, "unsubscribe", func() any { //nolint:errcheck // see above
			return UnsubscribeParams{Events: s.unwatched(w.names)}
		})
	}
	if err := s.changeSubscriptions(ctx, "subscribe", func() any { return SubscribeParams{Events: names} }); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

// changeSubscriptions makes one change at a time, so that a late unsubscribe cannot undo
// another stream's subscribe.
func (s *socket) changeSubscriptions(ctx context.Context, method string, params func() any) error {
	select {
	case s.subscribing <- struct{}{}:
		defer func() { <-s.subscribing }()
		return s.Call(ctx, method, params(), nil)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *socket) unwatched(names []string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.watchers {
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(w.names, name) })
	}
	return names
}

func (s *socket) deliver(e Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.watchers {
		if name := e.EventName(); name == EventDropped || slices.Contains(w.names, name) {
			w.emit(e)
		}
	}
}
