// Package dispatch turns a verb's name and JSON params into a validated method call, and
// the outcome back into JSON. Every face of the daemon goes through it. It knows the
// protocol, but no transport and no SPICE.
package dispatch

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/spicectl/spicectl/pkg/control"
)

// MaxRequest is the most bytes that a face reads as one request.
const MaxRequest = 100 << 20

// TrimBOM removes the mark with which some editors start a file of requests.
func TrimBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\ufeff")) }

// Backend is what a face serves.
type Backend interface {
	// Open returns the handler for a new client.
	Open() Handler
}

// Handler serves one client. Its verbs are called one at a time, in request order; see
// [Call.Detach] for those that wait.
type Handler interface {
	control.API
	control.Sources
	// Code classifies an error from a verb that is not already a [control.Error].
	Code(err error) control.Code
	// Leave stops the client's typing and releases what it holds, and returns when that is done.
	Leave()
}

// Lookup finds a verb, or gives unknown_method.
func Lookup(method string) (*Verb, error) {
	for _, v := range verbs {
		if v.Name == method {
			return v, nil
		}
	}
	// The copy lets a caller keep method on its stack.
	return nil, control.Errorf(control.ErrUnknownMethod, "there is no verb %.64q; hello lists the verbs", strings.Clone(method))
}

// Hello describes this server.
func Hello() control.HelloResult {
	h := control.HelloResult{ServerName: "spicectl", ProtocolVersion: control.Version}
	for _, v := range verbs {
		h.SupportedMethods = append(h.SupportedMethods, v.Name)
	}
	for _, e := range events {
		h.SupportedEvents = append(h.SupportedEvents, e.name)
	}
	return h
}

// Status returns the HTTP status of an error code.
func Status(code control.Code) int { return cmp.Or(statuses[code], http.StatusInternalServerError) }

type watchFunc func(control.Sources, func(control.Event)) (stop func())

type event struct {
	name  string
	watch watchFunc // nil for an event that the connection makes
}

func source[E control.Event](watch func(control.Sources, func(E)) func()) watchFunc {
	return func(s control.Sources, emit func(control.Event)) func() {
		return watch(s, func(e E) { emit(e) })
	}
}

// Watch starts an event by name, if there is such an event. emit must not block.
func Watch(s control.Sources, name string, emit func(control.Event)) (stop func(), known bool) {
	switch i := slices.IndexFunc(events, func(e event) bool { return e.name == name }); {
	case i < 0:
		return nil, false
	case events[i].watch == nil:
		return func() {}, true
	default:
		return events[i].watch(s, emit), true
	}
}
