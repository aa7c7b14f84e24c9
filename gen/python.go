package main

import (
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/spicectl/spicectl/schema"
)

const pyWidth = 100

// python emits the module that holds the types, errors and methods of both Python clients.
func python(m *model) ([]byte, error) {
	return render("python.py.tmpl", template.FuncMap{
		"class":      pyClass,
		"errorClass": pyErrorClass,
		"name":       pyName,
		"doc":        pyDoc,
		"hint":       pyHint,
		"literal":    pyLiteral,
		"read":       pyRead,
		"write":      pyWrite,
		"isTuple":    isTuple,
		"isPicture":  isPicture,
		"fields":     requiredFirst,
		"isEvent":    func(t namedType) *schema.Event { return eventOf(m, t) },
		"received":   func(t namedType) bool { return received(m, t) },
		"sent":       func(t namedType) bool { return sent(m, t) },
		"types":      func() []namedType { return pyTypes(m) },
		"methods":    func(async bool) []pyMethod { return pyMethods(m, async) },
		"exports":    func() []string { return pyExports(m) },
	}, m)
}

type pyField = schema.Member[*schema.Node]

// pyTypes leaves out params, which are a method's arguments.
func pyTypes(m *model) []namedType {
	return slices.DeleteFunc(slices.Clone(m.Types), func(t namedType) bool {
		return slices.ContainsFunc(m.Verbs, func(v *schema.Verb) bool { return v.Params == t.Node })
	})
}

func pyExports(m *model) []string {
	names := []string{"PROTOCOL_VERSION"}
	for _, t := range pyTypes(m) {
		names = append(names, pyClass(t.Name))
	}
	for _, c := range m.Codes {
		names = append(names, pyErrorClass(c.Name))
	}
	slices.Sort(names[1:])
	return names
}

func eventOf(m *model, t namedType) *schema.Event {
	if i := slices.IndexFunc(m.Events, func(e *schema.Event) bool { return e.Data == t.Node }); i >= 0 {
		return m.Events[i]
	}
	return nil
}

func holds(root *schema.Node, t namedType) (found bool) {
	root.Walk("", func(_ string, n *schema.Node) { found = found || n == t.Node || n != root && n.Title == t.Name })
	return found
}

func sent(m *model, t namedType) bool {
	return slices.ContainsFunc(m.Verbs, func(v *schema.Verb) bool { return holds(v.Params, t) })
}

func received(m *model, t namedType) bool {
	return slices.ContainsFunc(m.Verbs, func(v *schema.Verb) bool { return holds(v.Result, t) }) ||
		slices.ContainsFunc(m.Events, func(e *schema.Event) bool { return holds(e.Data, t) })
}

func pyClass(name string) string {
	words := strings.Split(name, "_")
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}

func pyErrorClass(code string) string { return pyClass(strings.TrimSuffix(code, "_error")) + "Error" }

// pyReserved is Python's keywords, and the names that generated classes and methods use.
var pyReserved = strings.Fields(`and as assert async await break class continue def del elif else except
	finally for from global if import in is lambda nonlocal not or pass raise return try while with yield
	self event`)

// pyName names a field. Bytes are plain bytes in Python, so they lose the suffix.
func pyName(field string) string {
	field = strings.TrimSuffix(field, "_base64")
	if slices.Contains(pyReserved, field) {
		return field + "_"
	}
	return field
}

// pyDoc wraps prose for a docstring. The first line starts with first, and later ones with rest.
func pyDoc(first, rest, text string) string {
	text = strings.NewReplacer(`\`, `\\`, `"""`, `\"\"\"`).Replace(text)
	pad := strings.Repeat("\x00", max(len(first)-len(rest), 0))
	return first + strings.TrimPrefix(wrap(rest, pyWidth, pad+text), rest+pad)
}

// isTuple reports whether an object is nothing but coordinates, which read best as a tuple.
func isTuple(n *schema.Node) bool {
	return n.Title != "" && len(n.Properties) > 0 &&
		!slices.ContainsFunc(n.Properties, func(p pyField) bool { return p.Value.Axis == "" || !n.Requires(p.Name) })
}

// isPicture reports whether an object has what the hand-written Picture class needs.
func isPicture(n *schema.Node) bool {
	return n.Requires("width") && n.Requires("height") && n.Requires("format") && n.Requires("data_base64")
}

// requiredFirst orders an object's fields as Python needs its arguments.
func requiredFirst(n *schema.Node) []pyField {
	var required, optional []pyField
	for _, p := range n.Properties {
		if n.Requires(p.Name) {
			required = append(required, p)
		} else {
			optional = append(optional, p)
		}
	}
	return append(required, optional...)
}

func pyLiteral(n *schema.Node) string {
	return "Literal[" + quoted(n.Choices()) + "]"
}

// pyHint is the type of a value. Arguments take more forms than results give.
func pyHint(n *schema.Node, argument, optional bool) string {
	var hint string
	switch {
	case n.IsBytes() && argument:
		hint = "Binary"
	case n.IsBytes():
		hint = "bytes"
	case isTuple(n) && argument:
		hint = fmt.Sprintf("%s | tuple[int%s]", pyClass(n.Title), strings.Repeat(", int", len(n.Properties)-1))
	case named(n):
		hint = pyClass(n.Title)
	case n.Values != nil:
		hint = "dict[str, " + pyHint(n.Values, false, false) + "]"
	case n.Items != nil && argument:
		item := pyHint(n.Items, true, false)
		if hint = "Iterable[" + item + "]"; n.Items.Kind() == "string" && item != "str" {
			hint = item + " | " + hint
		}
	case n.Items != nil:
		hint = "list[" + pyHint(n.Items, false, false) + "]"
	default:
		hint = map[string]string{"string": "str", "integer": "int", "number": "float", "boolean": "bool", "id": "int | str"}[n.Kind()]
	}
	if optional || n.Nullable() {
		hint += " | None"
	}
	return hint
}

// pyRead is the expression for a field of the decoded JSON object d.
func pyRead(object *schema.Node, p pyField) string {
	value := fmt.Sprintf("d[%q]", p.Name)
	maybe := value
	if !object.Requires(p.Name) {
		maybe = fmt.Sprintf("d.get(%q)", p.Name)
	}
	switch converted := fromJSON(p.Value, value); {
	case converted == value:
		return maybe
	case maybe != value || p.Value.Nullable():
		return fmt.Sprintf("None if %s is None else %s", maybe, converted)
	default:
		return converted
	}
}

func fromJSON(n *schema.Node, value string) string {
	switch {
	case n.IsBytes():
		return "decode(" + value + ")"
	case n.Items != nil && fromJSON(n.Items, "v") != "v":
		return fmt.Sprintf("[%s for v in %s]", fromJSON(n.Items, "v"), value)
	case n.Values != nil && fromJSON(n.Values, "v") != "v":
		return fmt.Sprintf("{k: %s for k, v in %s.items()}", fromJSON(n.Values, "v"), value)
	case named(n) && n.Enum == nil:
		return fmt.Sprintf("_read_%s(%s)", n.Title, value)
	}
	return value
}

// pyWrite is the expression that turns the Python value into what JSON can hold.
func pyWrite(n *schema.Node, value string) string {
	var converted string
	switch {
	case n.IsBytes():
		converted = "encode(" + value + ")"
	case n.Items != nil && pyWrite(n.Items, "v") == "v":
		converted = "listed(" + value + ")"
	case n.Items != nil:
		converted = fmt.Sprintf("[%s for v in %s]", pyWrite(n.Items, "v"), value)
	case isTuple(n):
		converted = fmt.Sprintf("%s(*%s)._asdict()", pyClass(n.Title), value)
	case named(n) && n.Enum == nil:
		converted = fmt.Sprintf("_write_%s(%s)", n.Title, value)
	default:
		return value
	}
	if n.Nullable() {
		return fmt.Sprintf("None if %s is None else %s", value, converted)
	}
	return converted
}
