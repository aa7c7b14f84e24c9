package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"github.com/spicectl/spicectl/cmd/internal/verbcli"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/schema"
)

// verbCmd is the command of any verb, laid out from its schema.
type verbCmd struct {
	kong.Plugins
	JSON  bool `help:"Print the result as JSON."`
	Reach `group:"Session"`

	verb   *schema.Verb
	params *verbcli.Params
	file   struct {
		Output string `short:"o" placeholder:"FILE" help:"Save the picture here; - is standard output."`
	}
}

// verbCommands lays out a command for each of the names that is a session's verb.
func verbCommands(names ...string) (commands []kong.Option) {
	for _, name := range names {
		if v, err := schema.LoadVerb(schema.FS, name); err == nil && v.Effect != schema.Connection {
			commands = append(commands, verbCommand(v))
		}
	}
	return commands
}

func verbCommand(v *schema.Verb) kong.Option {
	c := &verbCmd{verb: v, params: verbcli.NewParams(v, "layout")} // Reach has --layout
	c.Plugins = kong.Plugins{c.params.Grammar()}
	if v.Result.Payload() != "" {
		c.Plugins = append(c.Plugins, &c.file)
	}
	summary, _, _ := strings.Cut(v.Description, ". ")
	if v.Outcome != nil {
		summary, _, _ = strings.Cut(summary, ", and replies")
	}
	var aliases []string
	if verbcli.Name(v.Name) != v.Name {
		aliases = []string{fmt.Sprintf("aliases:%q", v.Name)}
	}
	return kong.DynamicCommand(verbcli.Name(v.Name), strings.TrimSuffix(summary, ".")+".", "Verbs", c, aliases...)
}

// Help is the long help, for kong.
func (c *verbCmd) Help() string {
	if c.verb.Outcome != nil {
		return "The command returns when that is done."
	}
	_, rest, _ := strings.Cut(c.verb.Description, ". ")
	return rest
}

func (c *verbCmd) Run(ctx context.Context, log *slog.Logger) error {
	var params map[string]any
	err := readingInput(ctx, func() (err error) {
		if err = c.check(log); err == nil {
			params, err = c.request()
		}
		return usage(err)
	})
	if err != nil {
		return err
	}
	began := time.Now()
	client, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	// The params stay out of the log, since they may be typed text.
	log.Debug("reached the server", "name", client.Server.ServerName, "protocol", client.Server.ProtocolVersion, "took", time.Since(began))
	defer func(began time.Time) { log.Debug("the call ended", "verb", c.verb.Name, "took", time.Since(began)) }(time.Now())
	if field := c.verb.Result.Payload(); field != "" && (c.file.Output != "" || !c.JSON) {
		return c.save(ctx, client, params, field)
	}
	var result jsontext.Value
	if err := client.Call(ctx, c.verb.Name, params, &result); err != nil {
		return err
	}
	return c.print(result)
}

// readingInput runs f, which may be stuck on standard input, but still obeys Ctrl-C. The
// terminal then gets back the echo that a hidden prompt took.
func readingInput(ctx context.Context, f func() error) error {
	terminal, _ := term.GetState(syscall.Stdin)
	done := make(chan error, 1)
	go func() { done <- f() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		if terminal != nil {
			_ = term.Restore(syscall.Stdin, terminal)
		}
		return ctx.Err()
	}
}

// request gathers the params, and refuses what could not work before anything is started.
func (c *verbCmd) request() (map[string]any, error) {
	params, err := c.params.Values(os.Stdin)
	if err != nil {
		return nil, err
	}
	if c.Layout != "" && c.verb.Params.Properties.Get("layout") != nil {
		params["layout"] = c.Layout
	}
	if format := c.verb.Params.Properties.Get("format"); format != nil && params["format"] == nil {
		named := strings.Replace(strings.ToLower(strings.TrimPrefix(filepath.Ext(c.file.Output), ".")), "jpg", "jpeg", 1)
		if slices.Contains(format.Choices(), named) {
			params["format"] = named
		} else if slices.Contains([]string{"jpeg", "bmp", "gif", "ppm", "tif", "tiff", "webp"}, named) {
			return nil, fmt.Errorf("-o: this command writes %s, not %s", strings.Join(format.Choices(), " or "), named)
		}
	}
	switch {
	case params["state"] == "down" && c.fleeting():
		return nil, errors.New("a lone down would be released as this command ends; use press, click or drag, or a --target with a daemon")
	case c.verb.Result.Payload() != "" && c.file.Output == "" && !c.JSON && term.IsTerminal(int(os.Stdout.Fd())):
		return nil, errors.New("name a file with -o, or redirect standard output")
	}
	return params, nil
}

// save writes the result's bytes to the output, and prints the rest if that is a file.
func (c *verbCmd) save(ctx context.Context, client *control.Client, params any, field string) error {
	result := reflect.New(reflect.StructOf([]reflect.StructField{
		{Name: "Data", Type: reflect.TypeFor[[]byte](), Tag: reflect.StructTag(fmt.Sprintf("json:%q", field))},
		{Name: "Rest", Type: reflect.TypeFor[jsontext.Value](), Tag: `json:",embed"`},
	}))
	if err := client.Call(ctx, c.verb.Name, params, result.Interface()); err != nil {
		return err
	}
	data, rest := result.Elem().Field(0).Bytes(), result.Elem().Field(1).Bytes()
	if c.file.Output == "" || c.file.Output == "-" {
		_, err := os.Stdout.Write(data)
		return err
	}
	if err := os.WriteFile(c.file.Output, data, 0o666); err != nil {
		return err
	}
	return c.print(rest)
}

func (c *verbCmd) print(result jsontext.Value) error {
	fields := c.verb.Result.Properties
	switch {
	case c.JSON:
		return show(string(result) + "\n")
	case len(fields) == 1 && fields[0].Value.Kind() == "string": // so that it can be piped
		var lone map[string]string
		return errors.Join(json.Unmarshal(result, &lone), show(lone[fields[0].Name]))
	case c.verb.Effect == schema.Input && fields.Get("frame") != nil: // it worked, which is all there is to say
		return nil
	}
	return show(verbcli.Lines(result))
}

// show prints text exactly, except at a terminal, which a guest's text must not drive.
func show(text string) error {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		text = printable(text)
	}
	_, err := os.Stdout.WriteString(text)
	return err
}
