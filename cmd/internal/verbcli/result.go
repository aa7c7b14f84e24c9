package verbcli

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/spicectl/spicectl/schema"
)

// Lines gives a JSON object to people: a field a line, and a list's items indented below it.
func Lines(object jsontext.Value) string {
	var b strings.Builder
	writeLines(&b, "", object)
	return b.String()
}

func writeLines(b *strings.Builder, indent string, object jsontext.Value) {
	for _, f := range members(object) {
		b.WriteString(indent + f.Name + ":")
		switch items := elements(f.Value); {
		case f.Value.Kind() == '{':
			b.WriteString("\n")
			writeLines(b, indent+"  ", f.Value)
		case len(items) > 0 && items[0].Kind() == '{':
			b.WriteString("\n")
			for _, item := range items {
				b.WriteString(indent + "  " + Line(item) + "\n")
			}
		default:
			b.WriteString(" " + plain(f.Value) + "\n")
		}
	}
}

// Line gives a JSON object on one line, as name=value.
func Line(object jsontext.Value) string {
	var pairs []string
	for _, f := range members(object) {
		text := plain(f.Value)
		if strings.ContainsAny(text, " \n") {
			text = string(f.Value)
		}
		pairs = append(pairs, f.Name+"="+text)
	}
	return strings.Join(pairs, " ")
}

func members(object jsontext.Value) (fields schema.Ordered[jsontext.Value]) {
	_ = json.Unmarshal(object, &fields)
	return fields
}

func elements(list jsontext.Value) (items []jsontext.Value) {
	_ = json.Unmarshal(list, &items)
	return items
}

func plain(v jsontext.Value) string {
	if text, err := jsontext.AppendUnquote(nil, v); err == nil {
		return string(text)
	}
	return string(v)
}
