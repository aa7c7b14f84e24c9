package schema

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Node is the schema of one value, in the keywords that the protocol uses. In a loaded
// Node every $ref has been replaced by its target.
type Node struct {
	Dialect     string `json:"$schema,omitzero"`
	Ref         string `json:"$ref,omitzero"`
	Title       string `json:"title,omitzero"`
	Description string `json:"description,omitzero"`

	Type    Types          `json:"type,omitzero"`
	Enum    []any          `json:"enum,omitzero"`
	Default jsontext.Value `json:"default,omitzero"`

	// Bounds stay as written, since a float64 cannot hold those of a 64-bit integer.
	Minimum jsontext.Value `json:"minimum,omitzero"`
	Maximum jsontext.Value `json:"maximum,omitzero"`
	AnyOf   []*Node        `json:"anyOf,omitzero"` // ranges, one of which must hold the number

	MinLength        *int   `json:"minLength,omitzero"`
	MaxLength        *int   `json:"maxLength,omitzero"`
	Pattern          string `json:"pattern,omitzero"`
	ContentEncoding  string `json:"contentEncoding,omitzero"`
	ContentMediaType string `json:"contentMediaType,omitzero"`

	MinItems *int  `json:"minItems,omitzero"`
	MaxItems *int  `json:"maxItems,omitzero"`
	Items    *Node `json:"items,omitzero"`

	Required   []string       `json:"required,omitzero"`
	Properties Ordered[*Node] `json:"properties,omitzero"`
	Values     *Node          `json:"additionalProperties,omitzero"`

	Errors map[string]string `json:"x-error,omitzero"`
	Levels map[string]Level  `json:"x-level,omitzero"`
	Axis   string            `json:"x-axis,omitzero"`
}

// Level says how a rule binds other servers.
type Level string

// The levels.
const (
	Must   Level = "MUST"
	Should Level = "SHOULD"
	Ours   Level = "OURS"
)

// Kind returns the type besides null, or "id" for the request id, which has two.
func (n *Node) Kind() string {
	kind := ""
	for _, t := range n.Type {
		switch {
		case t == "null":
		case kind != "":
			return "id"
		default:
			kind = t
		}
	}
	return kind
}

// Nullable reports whether null is allowed.
func (n *Node) Nullable() bool { return slices.Contains(n.Type, "null") }

// IsBytes reports whether the value is bytes in base64.
func (n *Node) IsBytes() bool { return n.ContentEncoding == "base64" }

// Payload returns the name of an object's field of bytes, if it has one.
func (n *Node) Payload() string {
	for _, p := range n.Properties {
		if p.Value.IsBytes() {
			return p.Name
		}
	}
	return ""
}

// Requires reports whether an object must have the property.
func (n *Node) Requires(name string) bool { return slices.Contains(n.Required, name) }

// Choices returns the values of an enum, less null.
func (n *Node) Choices() []string {
	var choices []string
	for _, v := range n.Enum {
		if s, ok := v.(string); ok {
			choices = append(choices, s)
		}
	}
	return choices
}

// Code returns the error code for a param that breaks the keyword.
func (n *Node) Code(keyword string) string { return cmp.Or(n.Errors[keyword], "bad_params") }

// Level returns how the keyword binds other servers.
func (n *Node) Level(keyword string) Level { return cmp.Or(n.Levels[keyword], Must) }

// Walk visits n and then each value inside it. A path reads like "path[].x".
func (n *Node) Walk(path string, visit func(path string, n *Node)) {
	visit(path, n)
	for _, p := range n.Properties {
		p.Value.Walk(join(path, p.Name), visit)
	}
	if n.Items != nil {
		n.Items.Walk(path+"[]", visit)
	}
	if n.Values != nil {
		n.Values.Walk(join(path, "*"), visit)
	}
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// Types is the "type" keyword, which is one name or a list of them.
type Types []string

// UnmarshalJSONFrom reads either form.
func (t *Types) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '"' {
		*t = Types{""}
		return json.UnmarshalDecode(dec, &(*t)[0])
	}
	return json.UnmarshalDecode(dec, (*[]string)(t))
}

// MarshalJSONTo writes the shorter form.
func (t Types) MarshalJSONTo(enc *jsontext.Encoder) error {
	if len(t) == 1 {
		return json.MarshalEncode(enc, t[0])
	}
	return json.MarshalEncode(enc, []string(t))
}
