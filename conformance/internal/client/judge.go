package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/spicectl/spicectl/conformance/internal/match"
	"github.com/spicectl/spicectl/schema"
	"github.com/spicectl/spicectl/schema/validate"
)

// The rules that hold for every line of every case.
const (
	RuleLines      = "server-lines"
	RuleSchema     = "server-schema"
	RuleOneReply   = "one-reply"
	RuleSubscribed = "events-subscribed"
)

// Violation is a line that breaks one of those rules, whatever the case was about.
type Violation struct{ Rule, Reason string }

func (v *Violation) Error() string { return v.Reason }

// Contract is the schemas, ready for use.
type Contract struct {
	*schema.Protocol
	*validate.Validator
	Verb  map[string]*schema.Verb
	Event map[string]*schema.Event
	// IDs are the limits of an integer id, as written.
	IDs struct{ Minimum, Maximum json.Number }
}

// NewContract loads a schema folder.
func NewContract(fsys fs.FS) (*Contract, error) {
	protocol, err := schema.Load(fsys)
	if err != nil {
		return nil, err
	}
	c := &Contract{Protocol: protocol, Validator: validate.New(fsys), Verb: map[string]*schema.Verb{}, Event: map[string]*schema.Event{}}
	for _, v := range protocol.Verbs {
		c.Verb[v.Name] = v
	}
	for _, e := range protocol.Events {
		c.Event[e.Name] = e
	}
	text, err := fs.ReadFile(fsys, "types/request_id.json")
	if err != nil {
		return nil, err
	}
	return c, json.Unmarshal(text, &c.IDs)
}

// Line is a valid line from the server.
type Line struct {
	Value map[string]any
	ID    string // as JSON; empty without one
	Event string
	Code  string // of an error
	size  int
}

// judge follows both sides of a conversation, to tell which lines the server may write.
type judge struct {
	contract   *Contract
	unsent     string              // the start of a request line
	unanswered map[string][]string // methods, by id
	subscribed map[string]bool     // ever asked for
}

func newJudge(contract *Contract) judge {
	return judge{contract: contract, unanswered: map[string][]string{}, subscribed: map[string]bool{}}
}

func (j *judge) sent(text string) {
	lines := strings.Split(j.unsent+text, "\n")
	j.unsent = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		value, _, _ := match.Decode(line)
		request, _ := value.(map[string]any)
		method, _ := request["method"].(string)
		if id, ok := request["id"]; ok {
			j.unanswered[match.Encode(id)] = append(j.unanswered[match.Encode(id)], method)
		}
		params, _ := request["params"].(map[string]any)
		if names, ok := params["events"].([]any); ok && method == "subscribe" {
			for _, name := range names {
				j.subscribed[fmt.Sprint(name)] = true
			}
		}
	}
}

func (j *judge) received(text []byte) (*Line, error) {
	value, rest, err := match.Decode(string(text))
	object, isObject := value.(map[string]any)
	if err != nil || rest != "" || !isObject || !utf8.Valid(text) {
		return nil, &Violation{RuleLines, "a line is not one JSON object in UTF-8"}
	}
	line := &Line{Value: object, size: len(text)}
	if _, isEvent := object["event"]; isEvent {
		return line, j.event(line, text)
	}
	return line, j.reply(line, text)
}

func (j *judge) event(line *Line, text []byte) error {
	if err := j.valid("an event", schema.EventRef, text, true); err != nil {
		return err
	}
	line.Event, _ = line.Value["event"].(string)
	known := j.contract.Event[line.Event]
	if !j.subscribed[line.Event] && (known == nil || known.Delivery != schema.Unasked) {
		return &Violation{RuleSubscribed, line.Event + " came without a subscription"}
	}
	if known == nil {
		return nil
	}
	return j.valid("the data of "+line.Event, known.File(), []byte(match.Encode(line.Value["data"])), known.Since != "")
}

func (j *judge) reply(line *Line, text []byte) error {
	if err := j.valid("a reply", schema.ResponseRef, text, true); err != nil {
		return err
	}
	failure, _ := line.Value["error"].(map[string]any)
	line.Code, _ = failure["code"].(string)
	id, ok := line.Value["id"]
	if !ok {
		return nil
	}
	line.ID = match.Encode(id)
	methods := j.unanswered[line.ID]
	if len(methods) == 0 {
		return &Violation{RuleOneReply, "a reply has the id " + line.ID + ", which no unanswered request has"}
	}
	j.unanswered[line.ID] = methods[1:]
	verb := j.contract.Verb[methods[0]]
	if verb == nil || failure != nil {
		return nil
	}
	return j.valid("the result of "+verb.Name, verb.ResultRef(), []byte(match.Encode(line.Value["result"])), verb.Since != "")
}

// valid judges text by a schema. One that belongs to no version of the protocol binds
// nobody, so breaking it fails the case at the case's own level.
func (j *judge) valid(what, ref string, text []byte, binding bool) error {
	err := j.contract.JSON(ref, text)
	if err == nil {
		return nil
	}
	reason := fmt.Sprintf("%s breaks schema/%s: %v", what, ref, err)
	if binding {
		return &Violation{RuleSchema, reason}
	}
	return errors.New(reason)
}
