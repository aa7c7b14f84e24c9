package control

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Event is one of the types whose names end in Event.
type Event interface{ EventName() string }

// UnknownEvent is an event of a later or foreign server.
type UnknownEvent struct {
	Name string         `json:"-"`
	Data jsontext.Value `json:",embed"`
}

// EventName implements [Event].
func (e UnknownEvent) EventName() string { return e.Name }

type eventKind struct {
	decode   func(data []byte) (Event, error)
	reliable bool
}

func decodeEvent[T Event](data []byte) (Event, error) {
	var e T
	err := json.Unmarshal(data, &e)
	return e, err
}

// DecodeEvent gives an event's data its type.
func DecodeEvent(name string, data []byte) (Event, error) {
	if kind, ok := eventKinds[name]; ok {
		return kind.decode(data)
	}
	return UnknownEvent{name, jsontext.Value(data).Clone()}, nil
}

// Reliable reports whether backpressure must never drop the event.
func Reliable(e Event) bool { return eventKinds[e.EventName()].reliable }

// Outcome names the two events, one of which ends a verb that replies early.
type Outcome struct{ Success, Failure string }

// OutcomeOf returns the outcome of a verb that has one.
func OutcomeOf(method string) (Outcome, bool) {
	o, ok := outcomes[method]
	return o, ok
}

// Await has send make the request with the given id, and waits for the event that ends it.
// A failure becomes an [Error] whose code is the event's name.
func (o Outcome) Await(ctx context.Context, source Watcher, id RequestID, send func() error) error {
	stream, err := openStream(ctx, source, []string{o.Success, o.Failure})
	if err != nil {
		return err
	}
	defer stream.Close()
	if err := send(); err != nil {
		return err
	}
	for {
		event, err := stream.Next(ctx)
		if err != nil {
			return err
		}
		var end struct {
			ID     RequestID `json:"request_id"`
			Reason string    `json:"reason"`
		}
		data, err := json.Marshal(event)
		if err != nil || json.Unmarshal(data, &end) != nil || end.ID != id {
			continue
		}
		if event.EventName() == o.Failure {
			return &Error{Code: Code(o.Failure), Message: end.Reason}
		}
		return nil
	}
}
