package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/spicectl/spicectl/schema"
)

type schemaCmd struct {
	Name string `arg:"" optional:"" help:"A verb or an event; the whole catalogue by default."`
}

func (c *schemaCmd) Run() error {
	protocol, err := schema.Load(schema.FS)
	if err != nil {
		return err
	}
	entries := map[string]any{"": protocol}
	for _, v := range protocol.Verbs {
		entries[v.Name] = v
	}
	for _, e := range protocol.Events {
		entries[e.Name] = e
	}
	entry, ok := entries[strings.ReplaceAll(c.Name, "-", "_")]
	if !ok {
		return usage(fmt.Errorf("there is no verb or event %q", c.Name))
	}
	text, err := json.Marshal(entry, json.Deterministic(true), jsontext.WithIndent("  "))
	return errors.Join(err, show(string(text)+"\n"))
}
