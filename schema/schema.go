// Package schema embeds and loads the contract of the control protocol. README.md
// describes the files. It knows nothing else of the project.
package schema

import (
	"embed"

	"github.com/go-json-experiment/json/jsontext"
)

//go:generate go run ../gen -root ..

// FS holds the schema files and the catalogue.
//
//go:embed *.json envelope events types verbs
var FS embed.FS

// Protocol is the whole contract. Verbs and events are in order of version, then of name.
type Protocol struct {
	Version string        `json:"version"` // the latest that brought anything
	Verbs   []*Verb       `json:"verbs"`
	Events  []*Event      `json:"events"`
	Codes   Ordered[Code] `json:"errors"`
}

// Effect says what a verb acts on.
type Effect string

// The effects.
const (
	Reads      Effect = "reads"
	Input      Effect = "input"
	Connection Effect = "connection"
)

// Verb is a file of verbs/.
type Verb struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Since       string          `json:"since,omitzero"` // empty for spicectl's own
	Effect      Effect          `json:"effect"`
	Waits       bool            `json:"waits,omitzero"`
	Outcome     *Outcome        `json:"outcome,omitzero"`
	Params      *Node           `json:"params"`
	Result      *Node           `json:"result"`
	Errors      Ordered[string] `json:"errors,omitzero"` // code, and when it is given
	Examples    []Exchange      `json:"examples"`
}

// Outcome names the events that end a verb which replies early.
type Outcome struct {
	Success string `json:"success"`
	Failure string `json:"failure"`
}

// Exchange is an example of a verb. It has a Result or an Error.
type Exchange struct {
	Description string         `json:"description"`
	Params      jsontext.Value `json:"params"`
	Result      jsontext.Value `json:"result,omitzero"`
	Error       *Failure       `json:"error,omitzero"`
}

// Failure is the error of an example.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Delivery says what backpressure does to an event.
type Delivery string

// The deliveries.
const (
	Droppable Delivery = "droppable"
	Reliable  Delivery = "reliable"
	Unasked   Delivery = "connection"
)

// Event is a file of events/.
type Event struct {
	Name        string           `json:"name"`
	Description string           `json:"description"`
	Since       string           `json:"since,omitzero"` // empty for spicectl's own
	Optional    bool             `json:"optional,omitzero"`
	Delivery    Delivery         `json:"delivery"`
	Data        *Node            `json:"data"`
	Examples    []jsontext.Value `json:"examples"`
}

// Code is a known error code.
type Code struct {
	Description string `json:"description"`
	Status      int    `json:"status"` // over HTTP
	Since       string `json:"since,omitzero"`
	Common      bool   `json:"common,omitzero"` // any verb may give it
}

// ParamsRef locates the verb's params for a validator.
func (v *Verb) ParamsRef() string { return v.File() + "#/properties/params" }

// ResultRef locates the verb's result for a validator.
func (v *Verb) ResultRef() string { return v.File() + "#/properties/result" }

// File is the verb's path in FS.
func (v *Verb) File() string { return "verbs/" + v.Name + ".json" }

// File is the event's path in FS, which also locates its data for a validator.
func (e *Event) File() string { return "events/" + e.Name + ".json" }

// The envelopes of what a server sends, located for a validator.
const (
	ResponseRef = "envelope/response.json"
	EventRef    = "envelope/event.json"
)
