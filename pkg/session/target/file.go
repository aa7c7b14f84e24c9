package target

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"sync"
)

const hostAndPort = `^[^/]+:\d+$`

// file is a console file on disk or from standard input.
type file struct {
	in *input
	o  *overrides

	mu   sync.Mutex
	last Secret // the text behind the last Target
}

func (f *file) String() string {
	if f.in.path == "-" {
		return "the console file on standard input"
	}
	return "console file " + printable(f.in.path)
}

// text reads the file. Once it is gone its last text serves, since the ticket may still be good.
func (f *file) text() (string, error) {
	text, err := f.in.read()
	if err == nil {
		return text, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%v: %w", f, err)
	}
	if last := f.lastText(); last != "" {
		return last, nil
	}
	if regexp.MustCompile(hostAndPort).MatchString(f.in.path) {
		return "", fmt.Errorf("%v: %w; for a host and port, put spice:// in front", f, err)
	}
	return "", fmt.Errorf("%v: %w; check the path, or download it again if it was a one-time file", f, err)
}

func (f *file) lastText() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.last.Reveal()
}

func (f *file) Resolve(context.Context) (*Target, error) {
	text, err := f.text()
	if err != nil {
		return nil, err
	}
	t, err := f.o.open(f, text)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last = NewSecret(text)
	return t, nil
}

func (f *file) Accepted() {
	used := f.lastText()
	if c, _ := parseConsole(used); !c.oneTime() || !f.in.repeatable() {
		return
	}
	// A newer download may have taken the name, and its ticket is unused.
	if now, err := f.in.read(); err == nil && now == used {
		_ = os.Remove(f.in.path) // a read-only folder is no reason to end the session
	}
}

func (f *file) Reopenable() bool {
	if !f.in.repeatable() || !f.o.reopenable() {
		return false
	}
	text, _ := f.in.read()
	c, err := parseConsole(text)
	return err == nil && !c.oneTime()
}

func (f *file) Identity(key []byte) (Identity, error) {
	id := Identity{Place: digest(key, "file", absolute(f.in.path))}
	text, err := f.text()
	if err != nil {
		return id, err
	}
	t, err := f.o.open(f, text)
	if err != nil {
		return Identity{}, err
	}
	id.Content = digest(key, t.fingerprint()...)
	if f.in.path == "-" {
		id.Place = id.Content // standard input is not one place
	}
	return id, nil
}
