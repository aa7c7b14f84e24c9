package control

import (
	"context"
	"sync"

	"github.com/spicectl/spicectl/pkg/internal/backlog"
)

// maxUnread bounds a stream that nobody reads.
const maxUnread = 1 << 16

// Stream is a subscription. It holds only unread events; past 65,536 of them the oldest go,
// and a [DroppedEvent] says so.
type Stream struct {
	queue *backlog.Queue[Event]
	taken []Event
	alive context.Context // its cause is why the stream ended
	end   context.CancelCauseFunc
	stop  func()
}

func openStream(ctx context.Context, source Watcher, names []string) (*Stream, error) {
	s := &Stream{queue: backlog.New[Event](maxUnread)}
	s.alive, s.end = context.WithCancelCause(context.Background())
	stop, err := source.Watch(ctx, names, func(e Event) { s.queue.Put(e, Reliable(e)) }, s.end)
	if err != nil {
		return nil, err
	}
	s.stop = sync.OnceFunc(stop)
	return s, nil
}

// Next returns the next event. Once the stream has ended and its events have been read,
// it returns the reason. Only one goroutine may call it at a time.
func (s *Stream) Next(ctx context.Context) (Event, error) {
	for len(s.taken) == 0 {
		ended := context.Cause(s.alive)
		var dropped int
		if s.taken, dropped = s.queue.Take(); dropped > 0 {
			return DroppedEvent{Count: uint32(dropped)}, nil
		}
		if len(s.taken) > 0 {
			break
		}
		if ended != nil {
			return nil, ended
		}
		select {
		case <-s.queue.Ready():
		case <-s.alive.Done():
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	e := s.taken[0]
	s.taken[0], s.taken = nil, s.taken[1:]
	return e, nil
}

// Close ends the subscription.
func (s *Stream) Close() {
	s.end(ErrClosed)
	s.stop()
}
