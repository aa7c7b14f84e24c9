package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/spicectl/spicectl/schema"
)

// reference is the protocol's page in docs/.
func reference(m *model) ([]byte, error) {
	return render("protocol.md.tmpl", template.FuncMap{
		"fields": fieldTable,
		"wrap":   func(text string) string { return wrap("", 110, text) },
		"since":  func(v string) string { return cmp.Or(v, "spicectl") },
		"json": func(v any) (string, error) {
			text, err := json.Marshal(v, jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
			return string(text), err
		},
	}, m)
}

// fieldTable lists an object's fields, each followed by those inside it.
func fieldTable(heading string, object *schema.Node) string {
	if len(object.Properties) == 0 {
		return "No " + strings.ToLower(heading) + " fields."
	}
	return fmt.Sprintf("| %s | Type | Meaning |\n|---|---|---|", heading) + fieldRows("", object)
}

func fieldRows(prefix string, object *schema.Node) string {
	var rows strings.Builder
	for _, p := range object.Properties {
		name, n := prefix+p.Name, p.Value
		facts := typeText(n)
		switch {
		case n.Default != nil:
			facts += fmt.Sprintf("; default `%s`", n.Default)
		case !object.Requires(p.Name):
			facts += "; optional"
		case n.Nullable():
			facts += ", or null"
		}
		fmt.Fprintf(&rows, "\n| `%s` | %s | %s |", name, facts, strings.ReplaceAll(n.Description, "|", `\|`))
		switch {
		case n.Items != nil:
			rows.WriteString(fieldRows(name+"[].", n.Items))
		case n.Values != nil:
			rows.WriteString(fieldRows(name+".*.", n.Values))
		default:
			rows.WriteString(fieldRows(name+".", n))
		}
	}
	return rows.String()
}

func typeText(n *schema.Node) string {
	switch {
	case n.Enum != nil:
		return "`" + strings.Join(n.Choices(), "`, `") + "`"
	case n.IsBytes():
		return "base64"
	case n.Kind() == "id":
		return "string or integer"
	case n.Items != nil && n.MaxItems != nil && n.MinItems != nil:
		counts := slices.Compact([]string{fmt.Sprint(*n.MinItems), fmt.Sprint(*n.MaxItems)})
		return fmt.Sprintf("list (%s) of %s", strings.Join(counts, " to "), typeText(n.Items))
	case n.Items != nil && n.MaxItems != nil:
		return fmt.Sprintf("list (up to %d) of %s", *n.MaxItems, typeText(n.Items))
	case n.Items != nil:
		return "list of " + typeText(n.Items)
	case n.Values != nil:
		return "map of " + typeText(n.Values)
	case n.MaxLength != nil:
		return fmt.Sprintf("string of up to %d characters", *n.MaxLength)
	case strings.HasPrefix(goType(n), "uint"):
		return "u" + strings.TrimPrefix(goType(n), "uint")
	case n.Minimum != nil && n.Maximum != nil:
		return fmt.Sprintf("%s, %s to %s", n.Kind(), n.Minimum, n.Maximum)
	}
	return n.Kind()
}
