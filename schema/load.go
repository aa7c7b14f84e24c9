package schema

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Load reads every verb, event and error code of a schema folder, such as FS.
func Load(fsys fs.FS) (*Protocol, error) {
	var errorFile struct {
		Node
		Codes Ordered[Code] `json:"x-codes"`
	}
	verbs, verbErr := loadAll(fsys, "verbs", LoadVerb)
	events, eventErr := loadAll(fsys, "events", loadEvent)
	if err := errors.Join(verbErr, eventErr, read(fsys, "errors.json", &errorFile)); err != nil {
		return nil, err
	}
	p := &Protocol{Verbs: verbs, Events: events, Codes: errorFile.Codes}
	for _, v := range verbs {
		p.Version = max(p.Version, v.Since)
	}
	for _, e := range events {
		p.Version = max(p.Version, e.Since)
	}
	const last = "~" // sorts after every version
	slices.SortStableFunc(verbs, func(a, b *Verb) int { return cmp.Compare(cmp.Or(a.Since, last), cmp.Or(b.Since, last)) })
	slices.SortStableFunc(events, func(a, b *Event) int { return cmp.Compare(cmp.Or(a.Since, last), cmp.Or(b.Since, last)) })
	return p, nil
}

func loadAll[T any](fsys fs.FS, dir string, load func(fs.FS, string) (T, error)) ([]T, error) {
	files, err := fs.ReadDir(fsys, dir)
	var all []T
	for _, file := range files {
		one, fault := load(fsys, strings.TrimSuffix(file.Name(), ".json"))
		all, err = append(all, one), errors.Join(err, fault)
	}
	return all, err
}

// LoadVerb reads one verb.
func LoadVerb(fsys fs.FS, name string) (*Verb, error) {
	var f struct {
		Node
		Since    string          `json:"x-since"`
		Effect   Effect          `json:"x-effect"`
		Waits    bool            `json:"x-waits"`
		Outcome  *Outcome        `json:"x-outcome"`
		Codes    Ordered[string] `json:"x-errors"`
		Examples []Exchange      `json:"examples"`
	}
	if err := readTitled(fsys, "verbs", name, &f, &f.Node); err != nil {
		return nil, err
	}
	v := &Verb{
		Name: name, Description: f.Description, Since: f.Since, Effect: f.Effect, Waits: f.Waits, Outcome: f.Outcome,
		Params: f.Properties.Get("params"), Result: f.Properties.Get("result"), Errors: f.Codes, Examples: f.Examples,
	}
	if v.Params == nil || v.Result == nil {
		return nil, fmt.Errorf("%s: a verb needs the properties params and result", v.File())
	}
	return v, nil
}

func loadEvent(fsys fs.FS, name string) (*Event, error) {
	var f struct {
		Node
		Since    string           `json:"x-since"`
		Optional bool             `json:"x-optional"`
		Delivery Delivery         `json:"x-delivery"`
		Examples []jsontext.Value `json:"examples"`
	}
	if err := readTitled(fsys, "events", name, &f, &f.Node); err != nil {
		return nil, err
	}
	data := f.Node
	data.Title, data.Description = "", ""
	return &Event{
		Name: name, Description: f.Description, Since: f.Since, Optional: f.Optional,
		Delivery: f.Delivery, Data: &data, Examples: f.Examples,
	}, nil
}

// readTitled reads a file whose title is its name into v, and resolves v's root node.
func readTitled(fsys fs.FS, dir, name string, v any, root *Node) error {
	file := dir + "/" + name + ".json"
	if err := read(fsys, file, v); err != nil {
		return err
	}
	if root.Title != name {
		return fmt.Errorf("%s: the title is %q, not the file's name", file, root.Title)
	}
	return resolve(fsys, []string{file}, root)
}

// read refuses unknown keywords, which a validator would pass over in silence.
func read(fsys fs.FS, file string, v any) error {
	text, err := fs.ReadFile(fsys, file)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, v, json.RejectUnknownMembers(true)); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// resolve replaces each $ref under n with its target. The last of files holds n.
func resolve(fsys fs.FS, files []string, n *Node) (err error) {
	n.Dialect = ""
	n.Walk("", func(_ string, n *Node) {
		if err == nil {
			err = inline(fsys, files, n)
		}
	})
	return err
}

func inline(fsys fs.FS, files []string, n *Node) error {
	ref, orNull := n.Ref, false
	if len(n.AnyOf) == 2 && n.AnyOf[0].Ref != "" && n.AnyOf[1].Nullable() {
		ref, orNull = n.AnyOf[0].Ref, true
	}
	if ref == "" {
		return nil
	}
	from := files[len(files)-1]
	file := path.Join(path.Dir(from), ref)
	if slices.Contains(files, file) {
		return fmt.Errorf("%s: $ref %q leads back to itself", from, ref)
	}
	var target Node
	if err := read(fsys, file, &target); err != nil {
		return fmt.Errorf("%s: $ref %q: %w", from, ref, err)
	}
	if err := resolve(fsys, append(files, file), &target); err != nil {
		return err
	}
	if orNull && !target.Nullable() {
		target.Type = append(target.Type, "null")
		if target.Enum != nil {
			target.Enum = append(target.Enum, nil)
		}
	}
	// Keywords beside the $ref, such as a description or a default, lie over the target's.
	n.Ref, n.AnyOf = "", nil
	own, err := json.Marshal(n)
	*n = target
	return errors.Join(err, json.Unmarshal(own, n))
}
