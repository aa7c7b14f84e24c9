package target

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFile bounds console, password and CA files. A whole system's roots take a fifth of it.
const maxFile = 1 << 20

// input is a file that is read again for each connection. A pipe can be read
// only once, so its text is kept.
type input struct {
	path  string
	stdin io.Reader
	keep  func(text string)

	mu   sync.Mutex
	kept *Secret
}

func (o Overrides) input(path string) *input {
	in := &input{path: path, stdin: o.Stdin}
	if text, ok := o.Piped[path]; ok {
		in.kept = new(NewSecret(text))
	}
	in.keep = func(text string) {
		if in.kept = new(NewSecret(text)); o.Piped != nil {
			o.Piped[path] = text
		}
	}
	return in
}

func (in *input) read() (string, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.kept != nil {
		return in.kept.Reveal(), nil
	}
	r := in.stdin
	if in.path != "-" {
		f, err := os.Open(in.path)
		if err != nil {
			return "", withoutPath(err)
		}
		defer f.Close()
		r = f
	}
	text, err := readText(r)
	if err == nil && !in.repeatable() {
		in.keep(text)
	}
	return text, withoutPath(err)
}

// ReadPassword reads a file as [Overrides.PasswordFile] is read.
func ReadPassword(path string) (Secret, error) {
	return Overrides{Stdin: os.Stdin}.input(path).secret()
}

func (in *input) secret() (Secret, error) {
	text, err := in.read()
	if err != nil {
		// The path is left out, since people pass the password itself by mistake.
		return Secret{}, fmt.Errorf("cannot read the file that --password-file names: %w", err)
	}
	return NewSecret(strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")), nil
}

// repeatable reports whether another process could read the same text.
func (in *input) repeatable() bool {
	if in.path == "-" || strings.HasPrefix(in.path, "/dev/fd/") || in.path == "/dev/stdin" {
		return false
	}
	info, err := os.Stat(in.path)
	return err == nil && info.Mode().IsRegular()
}

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// readText reads a small text file, honouring a byte-order mark.
func readText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFile+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFile {
		return "", permanent("it is larger than %d MiB: check that it is the right file", maxFile>>20)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(data), err
}
