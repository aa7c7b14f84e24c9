package main

import (
	"bytes"
	"embed"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var initialisms = []string{"id", "rtt", "tls", "png", "rgba", "jpeg", "mjpeg", "dx", "dy"}

// camel turns "surface_id" into "SurfaceID".
func camel(name string) string {
	var b strings.Builder
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' || r == '-' }) {
		if slices.Contains(initialisms, word) {
			b.WriteString(strings.ToUpper(word))
		} else {
			b.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return b.String()
}

// wrap breaks text into lines of at most width characters, each starting with prefix.
func wrap(prefix string, width int, text string) string {
	lines := []string{prefix}
	for word := range strings.FieldsSeq(text) {
		switch last := &lines[len(lines)-1]; {
		case *last == prefix:
			*last += word
		case len(*last)+1+len(word) > width:
			lines = append(lines, prefix+word)
		default:
			*last += " " + word
		}
	}
	return strings.Join(lines, "\n")
}

func quoted(words []string) string {
	list := make([]string, len(words))
	for i, word := range words {
		list[i] = strconv.Quote(word)
	}
	return strings.Join(list, ", ")
}

func indented(v any) ([]byte, error) {
	text, err := json.Marshal(v, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(text, '\n'), err
}

//go:embed templates
var templates embed.FS

// render runs templates/NAME on the model.
func render(name string, funcs template.FuncMap, m *model) ([]byte, error) {
	t, err := template.New(name).Funcs(funcs).ParseFS(templates, "templates/"+name)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = t.Execute(&text, m)
	return text.Bytes(), err
}
