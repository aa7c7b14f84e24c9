package main

import (
	"slices"

	"github.com/spicectl/spicectl/schema"
)

// ReplyTypes returns the objects that a server sends, each of which needs a writer.
func (m *model) ReplyTypes() []namedType {
	roots := map[string]*schema.Node{}
	for _, v := range m.Verbs {
		roots[v.Name+"_result"] = v.Result
	}
	for _, e := range m.Events {
		roots[e.Name+"_event"] = e.Data
	}
	return m.objectsUnder(roots)
}

// objectsUnder returns the types of the roots, given by name, and of the objects inside them.
func (m *model) objectsUnder(roots map[string]*schema.Node) []namedType {
	used := map[string]bool{}
	for name, root := range roots {
		used[name] = true
		root.Walk("", func(_ string, n *schema.Node) { used[n.Title] = true })
	}
	return slices.DeleteFunc(slices.Clone(m.Types), func(t namedType) bool { return !used[t.Name] || t.Node.Enum != nil })
}

// appendFunction is a Go function that appends a value as JSON.
func appendFunction(n *schema.Node) string {
	switch {
	case n.IsBytes():
		return "appendBytes"
	case n.Kind() == "string":
		return "appendString[" + qualified(n) + "]"
	case n.Kind() == "integer":
		return "appendInteger[" + goType(n) + "]"
	case n.Items != nil:
		return "listOf(" + appendFunction(n.Items) + ")"
	case n.Values != nil:
		return "mapOf(" + appendFunction(n.Values) + ")"
	}
	return "append" + camel(goType(n))
}
