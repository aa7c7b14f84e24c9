package main

import (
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
