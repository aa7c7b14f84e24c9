package main

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/spicectl/spicectl/schema"
)

// model is the protocol with a name for each type, which every language shares.
type model struct {
	*schema.Protocol
	Types []namedType // each after those that it holds
}

// namedType is an object or an enum. Params and results with no fields have no type.
type namedType struct {
	Name        string // in snake_case: "send_key_params", "latency_event", "region"
	Description string
	Node        *schema.Node
}

// named reports whether a nested value is a type of its own, named by its title.
func named(n *schema.Node) bool {
	return n.Enum != nil || n.Kind() == "object" && n.Values == nil
}

func lower(p *schema.Protocol) (*model, error) {
	m := &model{Protocol: p}
	var err error
	for _, v := range p.Verbs {
		err = errors.Join(err,
			m.addRoot(v.File(), v.Name+"_params", "The params of `"+v.Name+"`.", v.Params),
			m.addRoot(v.File(), v.Name+"_result", "The result of `"+v.Name+"`.", v.Result))
	}
	for _, e := range p.Events {
		err = errors.Join(err, m.addRoot(e.File(), e.Name+"_event", e.Description, e.Data))
	}
	return m, err
}

func (m *model) addRoot(file, name, description string, root *schema.Node) error {
	var types []namedType
	root.Walk("", func(_ string, n *schema.Node) {
		switch {
		case n == root && len(n.Properties) > 0:
			types = append(types, namedType{name, description, n})
		case n != root && named(n):
			types = append(types, namedType{n.Title, n.Description, n})
		}
	})
	for _, t := range slices.Backward(types) {
		i := slices.IndexFunc(m.Types, func(u namedType) bool { return u.Name == t.Name })
		if i < 0 {
			m.Types = append(m.Types, t)
		} else if !sameShape(m.Types[i].Node, t.Node) {
			return fmt.Errorf("%s: the title %s already names another type", file, t.Name)
		}
	}
	return nil
}

func sameShape(a, b *schema.Node) bool {
	return slices.Equal(a.Choices(), b.Choices()) && slices.Equal(a.Required, b.Required) &&
		reflect.DeepEqual(a.Properties, b.Properties)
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
