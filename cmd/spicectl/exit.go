package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/spicectl/spicectl/pkg/control"
)

// The exit statuses besides 0.
const (
	exitFailure = 1
	exitUsage   = 2
	exitTimeout = 3
)

// usageError is a fault in the command line itself.
type usageError struct{ error }

func usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// report prints a command's error, and returns its exit status.
func report(err error) int {
	if err == nil {
		return 0
	}
	if err.Error() == context.Canceled.Error() { // kong wraps it, and a longer message has more to say
		err = errors.New("interrupted")
	}
	fmt.Fprintln(os.Stderr, "spicectl:", printable(err.Error()))
	if errors.As(err, new(usageError)) || errors.Is(err, control.ErrBadParams) {
		return exitUsage
	}
	if errors.Is(err, control.ErrTimeout) {
		return exitTimeout
	}
	return exitFailure
}

// printable keeps text from a server or a guest from driving the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// withoutSecrets cuts a parser's message at a URL, which may hold a password.
func withoutSecrets(message string) string {
	if before, _, found := strings.Cut(message, "://"); found {
		return before + "://..."
	}
	return message
}
