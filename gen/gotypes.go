package main

import (
	"bytes"
	"errors"
	"go/format"
	"strings"

	"github.com/atombender/go-jsonschema/pkg/generator"
	"github.com/atombender/go-jsonschema/pkg/schemas"

	"github.com/spicectl/spicectl/schema"
)

// goTypes has go-jsonschema write the data types. It is given one bundle with no null,
// default or bound in it, and with each scalar's Go type spelt out: on the plain schemas
// it would turn an explicit 0 into the default, and a request id into a string.
func goTypes(m *model) ([]byte, error) {
	bundle := &schemas.Schema{ObjectAsType: &schemas.ObjectAsType{}, Definitions: schemas.Definitions{}}
	for _, t := range m.Types {
		bundle.Definitions[t.Name] = definition(t)
	}
	var warnings error
	g, err := generator.New(generator.Config{
		DefaultPackageName: "control",
		DefaultOutputName:  "types",
		Capitalizations:    strings.Fields(strings.ToUpper(strings.Join(initialisms, " "))),
		Tags:               []string{"json"},
		OnlyModels:         true,
		DisableOmitEmpty:   true, // it would drop an explicit empty string
		Warner:             func(w string) { warnings = errors.Join(warnings, errors.New(w)) },
	})
	if err != nil {
		return nil, err
	}
	if err := g.AddFile("bundle.json", bundle); err != nil {
		return nil, err
	}
	sources, err := g.Sources()
	if err := errors.Join(err, warnings); err != nil {
		return nil, err
	}
	_, body, _ := bytes.Cut(sources["types"], []byte("\n"))
	return format.Source(append([]byte(goHeader), body...))
}

func definition(t namedType) *schemas.Type {
	def := &schemas.Type{
		Type:        schemas.TypeList{t.Node.Kind()},
		Description: camel(t.Name) + ": " + t.Description,
		Required:    t.Node.Required,
		Properties:  map[string]*schemas.Type{},
	}
	for _, choice := range t.Node.Choices() {
		def.Enum = append(def.Enum, choice)
	}
	for _, p := range t.Node.Properties {
		def.Properties[p.Name] = &schemas.Type{
			Description: p.Value.Description,
			GoJSONSchemaExtension: &schemas.GoJSONSchemaExtension{
				Identifier: new(goField(p.Name)),
				Type:       new(goType(p.Value)),
				Pointer:    new(isPointer(t.Node, p)),
			},
		}
	}
	return def
}

// goField names a field. In Go, bytes are already decoded.
func goField(name string) string { return camel(strings.TrimSuffix(name, "_base64")) }

// isPointer reports whether a field needs a pointer to tell absence from zero.
func isPointer(object *schema.Node, p schema.Member[*schema.Node]) bool {
	nillable := p.Value.Kind() == "array" || p.Value.IsBytes() || p.Value.Values != nil
	return !nillable && (!object.Requires(p.Name) || p.Value.Nullable())
}

// unsigned gives the type of an integer from 0 whose maximum is a type's own.
var unsigned = map[string]string{
	"255": "uint8", "65535": "uint16", "4294967295": "uint32", "18446744073709551615": "uint64",
}

func goType(n *schema.Node) string {
	switch {
	case named(n), n.Kind() == "id":
		return camel(n.Title)
	case n.IsBytes():
		return "[]byte"
	case n.Items != nil:
		return "[]" + goType(n.Items)
	case n.Values != nil:
		return "map[string]" + goType(n.Values)
	case n.Kind() == "integer" && string(n.Minimum) == "0" && unsigned[string(n.Maximum)] != "":
		return unsigned[string(n.Maximum)]
	}
	return map[string]string{"integer": "int", "number": "float64", "boolean": "bool", "string": "string"}[n.Kind()]
}
