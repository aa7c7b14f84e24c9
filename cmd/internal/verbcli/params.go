// Package verbcli turns a verb's schema into a command line, and its result into text.
// It knows the schemas and kong's tags, but no verb by name.
package verbcli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/schema"
)

// Name is a verb's or a param's name on the command line.
func Name(name string) string {
	return strings.ReplaceAll(strings.TrimSuffix(name, "_base64"), "_", "-")
}

// Params is a verb's params as arguments and flags.
type Params struct {
	verb   *schema.Verb
	fields []schema.Member[*schema.Node]
	values reflect.Value // a pointer to a struct with a []string for each field
}

// NewParams lays out a verb's params, less those that the command has flags for already.
// Required ones are arguments, in order, and so is a position where nothing is required.
func NewParams(v *schema.Verb, taken ...string) *Params {
	p := &Params{verb: v}
	var fields []reflect.StructField
	for _, f := range v.Params.Properties {
		if slices.Contains(taken, f.Name) {
			continue
		}
		help, tag, kind := helpText(f.Value), "", reflect.TypeFor[[]string]()
		switch position := len(v.Params.Required) == 0 && (f.Name == "x" || f.Name == "y"); {
		case p.isText(f):
			tag, help = `arg:"" optional:""`, help+" Without it, or as -, it is read from standard input. Put -- before words that start with a dash."
		case v.Params.Requires(f.Name) && f.Value.Items != nil:
			tag = `arg:""`
		case v.Params.Requires(f.Name):
			tag, kind = `arg:""`, reflect.TypeFor[*string]()
		case position:
			tag, kind = `arg:"" optional:""`, reflect.TypeFor[*string]()
		case f.Value.Kind() == "boolean":
			tag, kind = `negatable:""`, reflect.TypeFor[*bool]()
		case f.Value.Items == nil:
			kind = reflect.TypeFor[*string]()
		}
		tag += fmt.Sprintf(` name:%q sep:"none" placeholder:%q help:%q`, Name(f.Name), placeholder(f.Value), help)
		fields = append(fields, reflect.StructField{Name: "P" + f.Name, Type: kind, Tag: reflect.StructTag(tag)})
		p.fields = append(p.fields, f)
	}
	p.values = reflect.New(reflect.StructOf(fields))
	return p
}

// isText reports whether a param is the free text that ends the command line.
func (p *Params) isText(f schema.Member[*schema.Node]) bool {
	required, n := p.verb.Params.Required, f.Value
	return len(required) > 0 && f.Name == required[len(required)-1] && n.Kind() == "string" && n.Enum == nil && !n.IsBytes()
}

// Grammar returns the struct for kong to fill.
func (p *Params) Grammar() any { return p.values.Interface() }

func helpText(n *schema.Node) string {
	help := strings.ReplaceAll(n.Description, "$", "$$") // kong's escape
	switch {
	case n.IsBytes():
		help = "A file. " + help
	case n.Items != nil && n.Items.Properties != nil:
		help += " Each is " + placeholder(n) + "."
	case n.Enum != nil:
		help += " One of " + strings.Join(n.Choices(), ", ") + "."
	}
	if n.Default != nil {
		help += fmt.Sprintf(" Default: %s.", n.Default)
	}
	return help
}

func placeholder(n *schema.Node) string {
	switch {
	case n.Items != nil:
		return placeholder(n.Items)
	case n.Properties != nil:
		var names []string
		for _, f := range n.Properties {
			names = append(names, strings.ToUpper(f.Name))
		}
		return strings.Join(names, ",")
	case n.Kind() == "string":
		return "NAME"
	}
	return "N"
}

// guard marks a negative number, which kong would take for a flag. No argument holds a NUL.
const guard = "\x00"

// GuardNumbers lets a verb's command take a negative number, as in "scroll -3".
func GuardNumbers(args []string) []string {
	args = slices.Clone(args)
	negative := regexp.MustCompile(`^-[0-9]+$`)
	for i, arg := range args {
		if negative.MatchString(arg) {
			args[i] = guard + arg
		}
	}
	return args
}

// Values returns the params that were given. It leaves their rules to the server.
func (p *Params) Values(stdin *os.File) (map[string]any, error) {
	params := map[string]any{}
	for i, f := range p.fields {
		var words []string
		switch given := p.values.Elem().Field(i).Interface().(type) {
		case *bool:
			if given != nil {
				params[f.Name] = *given
			}
		case *string:
			if given != nil {
				words = []string{*given}
			}
		case []string:
			words = given
		}
		for i := range words {
			words[i] = strings.TrimPrefix(words[i], guard)
		}
		var err error
		if p.isText(f) {
			params[f.Name], err = text(words, stdin)
		} else if len(words) > 0 {
			params[f.Name], err = value(f.Value, words)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", Name(f.Name), err)
		}
	}
	return params, nil
}

// text joins words as echo does, or reads standard input, which keeps a secret out of the
// process list. At a terminal it reads one line, unseen.
func text(words []string, stdin *os.File) (string, error) {
	if len(words) > 1 || len(words) == 1 && words[0] != "-" {
		return strings.Join(words, " "), nil
	}
	if fd := int(stdin.Fd()); term.IsTerminal(fd) {
		fmt.Fprint(os.Stderr, "Text (not shown): ")
		defer fmt.Fprintln(os.Stderr)
		line, err := term.ReadPassword(fd)
		return string(line), err
	}
	// A byte-order mark says how the text was saved, and is no part of it.
	data, err := readAll(transform.NewReader(stdin, unicode.BOMOverride(transform.Nop)))
	if err == nil && len(data) == 0 {
		err = errors.New("give it as an argument or on standard input")
	} else if err == nil && !utf8.Valid(data) {
		err = errors.New("standard input is not UTF-8; convert it first, as with `iconv -f windows-1252 -t utf-8`")
	}
	return string(data), err
}

func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, dispatch.MaxRequest+1))
	if len(data) > dispatch.MaxRequest {
		err = fmt.Errorf("it is longer than %d bytes", dispatch.MaxRequest)
	}
	return data, err
}

func value(n *schema.Node, words []string) (any, error) {
	switch word := words[0]; {
	case n.Items != nil:
		if n.Items.Properties == nil {
			words = strings.Split(strings.Join(words, ","), ",")
		}
		list := make([]any, len(words))
		for i := range words {
			var err error
			if list[i], err = value(n.Items, words[i:]); err != nil {
				return nil, err
			}
		}
		return list, nil
	case n.Properties != nil:
		parts := strings.Split(word, ",")
		if len(parts) != len(n.Properties) {
			return nil, fmt.Errorf("%q is not %s", word, placeholder(n))
		}
		object := map[string]any{}
		for i, f := range n.Properties {
			var err error
			if object[f.Name], err = value(f.Value, parts[i:]); err != nil {
				return nil, err
			}
		}
		return object, nil
	case n.IsBytes():
		file, err := os.Open(word)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return readAll(file)
	case n.Kind() == "string":
		return word, nil
	default:
		return number(strings.TrimSpace(word))
	}
}

// number also takes +3, 010 as ten, and hexadecimal, in which scancodes are written.
func number(word string) (any, error) {
	digits, base := word, 10
	if hex, ok := strings.CutPrefix(strings.ToLower(word), "0x"); ok {
		digits, base = hex, 16
	}
	if n, err := strconv.ParseInt(digits, base, 64); err == nil {
		return n, nil
	}
	if v := jsontext.Value(word); v.IsValid() && v.Kind() == '0' {
		return v, nil
	}
	return nil, fmt.Errorf("%q is not a number", word)
}
