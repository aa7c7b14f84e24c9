package main

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/spicectl/spicectl/schema"
	"github.com/spicectl/spicectl/schema/validate"
)

var (
	snakeCase = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)*$`)
	version   = regexp.MustCompile(`^(1\.[0-9])?$`) // versions are ordered as text
)

// linter gathers every fault, each with its file.
type linter struct {
	*schema.Protocol
	judge  *validate.Validator
	file   string
	faults []error
}

// lint finds what a validator lets pass but a reader or an emitter cannot use.
func lint(fsys fs.FS, p *schema.Protocol) error {
	l := &linter{Protocol: p, judge: validate.New(fsys)}
	for _, v := range p.Verbs {
		l.verb(v)
	}
	for _, e := range p.Events {
		l.event(e)
	}
	return errors.Join(l.faults...)
}

func (l *linter) need(ok bool, format string, args ...any) {
	if !ok {
		l.faults = append(l.faults, fmt.Errorf("%s: %s", l.file, fmt.Sprintf(format, args...)))
	}
}

func (l *linter) head(file, name, description, since string, examples int) {
	l.file = file
	l.need(snakeCase.MatchString(name), "the name is not in snake_case")
	l.need(description != "", "it has no description")
	l.need(version.MatchString(since), "x-since %q is not a version from 1.0 to 1.9", since)
	l.need(examples > 0, "it has no examples")
}

func (l *linter) valid(what, ref string, text []byte) {
	err := l.judge.JSON(ref, text)
	l.need(err == nil, "%s is invalid: %v", what, err)
}

func (l *linter) verb(v *schema.Verb) {
	l.head(v.File(), v.Name, v.Description, v.Since, len(v.Examples))
	l.need(slices.Contains([]schema.Effect{schema.Reads, schema.Input, schema.Connection}, v.Effect),
		"x-effect %q is not reads, input or connection", v.Effect)
	for _, e := range v.Errors {
		l.need(l.Codes.Get(e.Name).Description != "", "the code %s is not in errors.json", e.Name)
	}
	if v.Outcome != nil {
		for _, name := range []string{v.Outcome.Success, v.Outcome.Failure} {
			l.need(slices.ContainsFunc(l.Events, func(e *schema.Event) bool {
				return e.Name == name && e.Data.Requires("request_id")
			}), "x-outcome names %q, which is not an event with a request_id", name)
		}
	}
	l.object("params", v.Params)
	l.object("result", v.Result)
	v.Params.Walk("params", func(path string, n *schema.Node) { l.param(v, path, n) })
	for i, x := range v.Examples {
		l.example(v, fmt.Sprintf("example %d", i+1), x)
	}
}

func (l *linter) example(v *schema.Verb, what string, x schema.Exchange) {
	l.need(x.Description != "", "%s has no description", what)
	l.need((x.Result == nil) != (x.Error == nil), "%s needs a result or an error, and not both", what)
	l.valid(what+": params", v.ParamsRef(), x.Params)
	if x.Result != nil {
		l.valid(what+": result", v.ResultRef(), x.Result)
	}
	if x.Error != nil {
		l.need(v.Errors.Get(x.Error.Code) != "", "%s gives %s, which is not in x-errors", what, x.Error.Code)
	}
}

func (l *linter) event(e *schema.Event) {
	l.head(e.File(), e.Name, e.Description, e.Since, len(e.Examples))
	l.need(slices.Contains([]schema.Delivery{schema.Droppable, schema.Reliable, schema.Unasked}, e.Delivery),
		"x-delivery %q is not droppable, reliable or connection", e.Delivery)
	l.object("data", e.Data)
	for i, x := range e.Examples {
		l.valid(fmt.Sprintf("example %d", i+1), e.File(), x)
	}
}

// object checks params, a result or an event's data.
func (l *linter) object(name string, root *schema.Node) {
	l.need(root.Kind() == "object" && root.AnyOf == nil, "%s is not a plain object", name)
	root.Walk(name, func(path string, n *schema.Node) {
		l.value(path, n)
		if n != root && named(n) {
			l.need(snakeCase.MatchString(n.Title), "%s needs a title in snake_case, to name its type", path)
		}
	})
}

func (l *linter) value(path string, n *schema.Node) {
	switch n.Kind() {
	case "integer":
		l.need(n.Minimum != nil && n.Maximum != nil, "%s is an integer without both bounds", path)
	case "array":
		l.need(n.Items != nil, "%s is a list without items", path)
	case "id":
		l.need(n.Title == "request_id", "%s has several types, as only a request id may", path)
	case "string", "number", "boolean", "object":
	default:
		l.need(false, "%s has no known type", path)
	}
	if n.Enum != nil {
		l.need(n.Kind() == "string", "%s is an enum of something other than strings", path)
		l.need(slices.Contains(n.Enum, nil) == n.Nullable(), "%s must have null in both type and enum, or in neither", path)
	}
	for _, r := range n.AnyOf {
		l.need(r.Minimum != nil && r.Maximum != nil, "%s has an anyOf that is not a list of ranges", path)
	}
	l.need(n.Axis == "" || n.Axis == "x" || n.Axis == "y", "%s has an x-axis other than x or y", path)
	for _, name := range n.Required {
		l.need(n.Properties.Get(name) != nil, "%s requires %s, which is not a property", path, name)
	}
	for _, p := range n.Properties {
		l.need(snakeCase.MatchString(p.Name), "%s.%s is not in snake_case", path, p.Name)
		l.need(p.Value.Description != "", "%s.%s has no description", path, p.Name)
	}
}

// param checks what holds only for values that clients send.
func (l *linter) param(v *schema.Verb, path string, n *schema.Node) {
	l.need(n.Kind() != "array" || n.MaxItems != nil, "%s is a list without maxItems", path)
	l.need(n.Values == nil && n.Kind() != "id", "%s is a map or an id, which params may not hold", path)
	l.need(n.Items == nil || !n.Items.Nullable(), "%s is a list that may hold null", path)
	l.need(n.AnyOf == nil || n.Kind() == "integer", "%s has ranges, but is not an integer", path)
	for _, p := range n.Properties {
		l.need(n.Requires(p.Name) != p.Value.Nullable(), "%s.%s must be required or accept null, and not both", path, p.Name)
	}
	if n.Default != nil && strings.Count(path, ".") == 1 {
		l.valid("the default of "+path, v.ParamsRef()+"/properties/"+strings.TrimPrefix(path, "params."), n.Default)
	}
	for keyword, code := range n.Errors {
		l.need(keyword == "enum", "%s has an x-error for %s, and only enum may have one", path, keyword)
		l.need(v.Errors.Get(code) != "", "%s gives %s, which is not in x-errors", path, code)
	}
	for _, level := range n.Levels {
		l.need(level == schema.Should || level == schema.Ours, "%s has the x-level %q, not SHOULD or OURS", path, level)
	}
}
