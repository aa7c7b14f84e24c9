package latency

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/inproc"
	"github.com/spicectl/spicectl/pkg/session/target"
)

// Listed is a target as a user gave it.
type Listed struct {
	Text  string // may hold a password
	Where string // such as "line 3", which errors say instead
}

// ReadList reads one target a line, skipping blank lines and those that start with #.
func ReadList(r io.Reader) (list []Listed, err error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	n := 0
	for lines.Scan() {
		for line := range strings.SplitSeq(strings.TrimRight(lines.Text(), "\r"), "\r") {
			n++
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				list = append(list, Listed{line, fmt.Sprint("line ", n)})
			}
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("line %d: %w", n+1, err)
	}
	return list, nil
}

// InProcess makes each listed console a session of this process. It connects to none yet.
func InProcess(list []Listed, overrides target.Overrides, o inproc.Options) ([]Target, error) {
	var targets []Target
	places, names := map[string]string{}, map[string]int{}
	for _, l := range list {
		source, err := target.Parse(l.Text, overrides)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", l.Where, err)
		}
		// An unreadable source is left to fail by itself, later, like any other dead target.
		if id, err := source.Identity(nil); err == nil {
			if first, seen := places[id.Place]; seen {
				return nil, fmt.Errorf("%s repeats %s, and two sessions of one console would evict each other", l.Where, first)
			}
			places[id.Place] = l.Where
		}
		name := source.String()
		if names[name]++; names[name] > 1 { // what tells them apart is secret
			name += " (" + l.Where + ")"
		}
		options := o
		if log := o.Session.Logger; log != nil {
			options.Session.Logger = log.With("console", name)
		}
		targets = append(targets, Target{name, func(ctx context.Context) (*control.Client, error) {
			return inproc.Dial(ctx, source, options)
		}})
	}
	return targets, nil
}
