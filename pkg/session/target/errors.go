package target

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// printable keeps text from a file or a server from steering a terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, s)
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

func permanent(format string, args ...any) error {
	return permanentError{fmt.Errorf(format, args...)}
}

// Permanent reports whether an error from Dial or Resolve is a refusal that
// trying again cannot cure, such as an expired ticket or a wrong certificate.
func Permanent(err error) bool { return errors.As(err, new(permanentError)) }
