package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spicectl/spicectl/schema"
)

// ParamTypes returns the objects that clients send, each of which needs a reader.
func (m *model) ParamTypes() []namedType {
	roots := map[string]*schema.Node{}
	for _, v := range m.Verbs {
		roots[v.Name+"_params"] = v.Params
	}
	return m.objectsUnder(roots)
}

// fieldList gives reader.object its arguments: how many names are required, then all, those first.
func fieldList(object *schema.Node) string {
	names := slices.Clone(object.Required)
	for _, p := range object.Properties {
		if !object.Requires(p.Name) {
			names = append(names, p.Name)
		}
	}
	return fmt.Sprintf("%d, %s", len(object.Required), quoted(names))
}

// readExpression reads a value with every check that its schema asks for.
func readExpression(n *schema.Node) string {
	switch {
	case n.Enum != nil:
		return fmt.Sprintf("enum[%s](r, control.Err%s, %s)", qualified(n), camel(n.Code("enum")), quoted(n.Choices()))
	case named(n):
		return fmt.Sprintf("read%s(r)", camel(n.Title))
	case n.Items != nil:
		return fmt.Sprintf("list(r, %s, func(r *reader) %s { return %s })",
			sizes(n.MinItems, n.MaxItems), qualified(n.Items), readExpression(n.Items))
	case n.IsBytes():
		return fmt.Sprintf("r.bytes(%s)", sizes(n.MinLength, n.MaxLength))
	case n.Pattern != "":
		return fmt.Sprintf("r.matching(%#q, r.string(%s))", n.Pattern, sizes(n.MinLength, n.MaxLength))
	case n.Kind() == "string":
		return fmt.Sprintf("r.string(%s)", sizes(n.MinLength, n.MaxLength))
	case n.Kind() == "boolean":
		return "r.boolean()"
	case n.Kind() == "number":
		return fmt.Sprintf("r.number(%s, %s)", cmp.Or(string(n.Minimum), "-math.MaxFloat64"), cmp.Or(string(n.Maximum), "math.MaxFloat64"))
	}
	ranges := n.AnyOf
	if ranges == nil {
		ranges = []*schema.Node{n}
	}
	var ends []string
	for _, r := range ranges {
		ends = append(ends, string(r.Minimum), string(r.Maximum))
	}
	return fmt.Sprintf("integer[%s](r, %s)", goType(n), strings.Join(ends, ", "))
}

func sizes(least, most *int) string {
	upper := "math.MaxInt"
	if most != nil {
		upper = strconv.Itoa(*most)
	}
	return fmt.Sprintf("%d, %s", *cmp.Or(least, new(0)), upper)
}

// qualified is a value's Go type, as another package writes it.
func qualified(n *schema.Node) string {
	switch {
	case n.Items != nil:
		return "[]" + qualified(n.Items)
	case named(n):
		return "control." + goType(n)
	}
	return goType(n)
}
