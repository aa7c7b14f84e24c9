package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"strings"
	"testing"
)

// Check fails the test on an error. A missing tool skips it instead, unless CI=true.
func Check(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrMissing) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually fails the test unless check returns nil within [Patience].
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	Check(t, Poll(check))
}

// Must is [Check] for a call that also gives a value: Must(os.Open(name))(t).
func Must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return v
	}
}

// Context bounds a test's wait by [Patience].
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	return ctx
}

// ExpectError fails the test unless there is an error that holds all the words, and that wraps
// kind unless that is nil.
func ExpectError(t testing.TB, err, kind error, words ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got %v, want %v with %q", err, kind, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("got %q, want it to hold %q", err, word)
		}
	}
}

// ExpectKeys waits until the keys guest has received exactly want since it booted.
func (vm *VM) ExpectKeys(t testing.TB, want ...byte) {
	t.Helper()
	if got := vm.settle(vm.Keys, want); !bytes.Equal(got, want) {
		t.Fatalf("the guest received\n% X, want\n% X", got, want)
	}
}

// ExpectSerial waits until the Linux guest has written exactly want since it booted.
func (vm *VM) ExpectSerial(t testing.TB, want string) {
	t.Helper()
	if got := vm.settle(func() []byte { return []byte(vm.Serial()) }, []byte(want)); string(got) != want {
		t.Fatalf("the guest wrote\n%q, want\n%q", got, want)
	}
}

// settle returns a growing record once it is want, or can no longer become it.
func (vm *VM) settle(read func() []byte, want []byte) (got []byte) {
	_ = vm.await(func() error { // the caller reports the difference
		if got = read(); len(got) < len(want) && bytes.HasPrefix(want, got) {
			return errors.New("incomplete")
		}
		return nil
	})
	return got
}

// ExpectPicture waits until got gives the same picture as truth, which is usually a server's
// Picture method. Both are asked again each time, since the screen may still be settling.
func ExpectPicture(t testing.TB, truth, got func() (image.Image, error), ignore ...image.Rectangle) {
	t.Helper()
	Eventually(t, func() error {
		want, err := truth()
		if err != nil {
			return fmt.Errorf("the server's picture: %w", err)
		}
		ours, err := got()
		if err != nil {
			return err
		}
		return Diff(ours, want, ignore...)
	})
}
