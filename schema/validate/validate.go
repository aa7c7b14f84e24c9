// Package validate judges JSON against the schema files. It knows only package schema.
package validate

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// Validator judges values against a schema folder. It is safe for concurrent use.
type Validator struct {
	mu       sync.Mutex // guards compiler
	compiler *jsonschema.Compiler
	compiled sync.Map // by ref; compiling them all would add milliseconds to start-up
}

const base = "schema:///"

// New returns a Validator for a schema folder, such as schema.FS.
func New(fsys fs.FS) *Validator {
	c := jsonschema.NewCompiler()
	c.LoadURL = func(url string) (io.ReadCloser, error) { return fsys.Open(strings.TrimPrefix(url, base)) }
	return &Validator{compiler: c}
}

// Fault is one broken rule.
type Fault struct {
	Path    []string // the names and indices that lead to the value
	Keyword string
	Message string
}

// Field names the value as people write it: "path.0.x".
func (f Fault) Field() string { return strings.Join(f.Path, ".") }

// Faults is every rule that a value breaks, in a stable order.
type Faults []Fault

func (fs Faults) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		lines[i] = strings.TrimPrefix(f.Field()+": "+f.Message, ": ")
	}
	return strings.Join(lines, "; ")
}

// JSON judges text against the schema at ref, such as "events/latency.json". Text that is
// JSON but invalid gives [Faults].
func (v *Validator) JSON(ref string, text []byte) error {
	value, err := parse(text)
	if err != nil {
		return err
	}
	s, err := v.compile(ref)
	if err != nil {
		return err
	}
	err = s.Validate(value)
	if root, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		faults := leaves(nil, root)
		slices.SortFunc(faults, func(a, b Fault) int {
			return cmp.Or(slices.Compare(a.Path, b.Path), cmp.Compare(a.Keyword, b.Keyword))
		})
		return faults
	}
	return err
}

func (v *Validator) compile(ref string) (*jsonschema.Schema, error) {
	if s, ok := v.compiled.Load(ref); ok {
		return s.(*jsonschema.Schema), nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	s, err := v.compiler.Compile(base + ref)
	if err == nil {
		v.compiled.Store(ref, s)
	}
	return s, err
}

func leaves(faults Faults, e *jsonschema.ValidationError) Faults {
	if len(e.Causes) == 0 {
		return append(faults, Fault{
			Path:    strings.Split(e.InstanceLocation, "/")[1:],
			Keyword: e.KeywordLocation[strings.LastIndex(e.KeywordLocation, "/")+1:],
			Message: e.Message,
		})
	}
	for _, cause := range e.Causes {
		faults = leaves(faults, cause)
	}
	return faults
}
