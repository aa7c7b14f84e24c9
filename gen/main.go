// Command gen lints the schemas and writes everything that follows from them.
// Run it with `go generate ./...`. It knows package schema, and nothing that it writes.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spicectl/spicectl/schema"
)

// outputs gives each generated file, from the project's root, and its emitter.
var outputs = map[string]func(*model) ([]byte, error){
	"schema/catalogue.json":                     catalogue,
	"docs/protocol.md":                          reference,
	"clients/python/src/spicectl/_generated.py": python,
	"pkg/control/httpapi/openapi.gen.json":      openAPI,
	"pkg/control/types.gen.go":                  goTypes,
	"pkg/control/api.gen.go":                    goFile("api"),
	"pkg/control/client.gen.go":                 goFile("client"),
	"pkg/control/dispatch/replies.gen.go":       goFile("replies"),
	"pkg/control/dispatch/types.gen_test.go":    goFile("types_test"),
	"pkg/control/dispatch/params.gen.go":        goFile("params"),
	"pkg/control/dispatch/table.gen.go":         goFile("table"),
}

func main() {
	root := flag.String("root", ".", "the project's root")
	flag.Parse()
	if err := run(*root); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(root string) error {
	files, err := generate(os.DirFS(filepath.Join(root, "schema")))
	if err != nil {
		return err
	}
	for name, text := range files {
		path := filepath.Join(root, name)
		if old, _ := os.ReadFile(path); bytes.Equal(old, text) {
			continue
		}
		if err := os.WriteFile(path, text, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns the text of every output for a schema folder.
func generate(fsys fs.FS) (map[string][]byte, error) {
	protocol, err := schema.Load(fsys)
	if err != nil {
		return nil, err
	}
	if err := lint(fsys, protocol); err != nil {
		return nil, err
	}
	m, err := lower(protocol)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for name, emit := range outputs {
		if files[name], err = emit(m); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return files, nil
}
