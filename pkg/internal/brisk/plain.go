//go:build !linux || race

package brisk

import (
	"errors"
	"syscall"
)

// Only Linux promises its system calls' numbers, and the race detector learns from these
// functions that a read follows the write that it saw.

func read(fd uintptr, p []byte) (int, error)  { return call(syscall.Read, fd, p) }
func write(fd uintptr, p []byte) (int, error) { return call(syscall.Write, fd, p) }

// call tries again after a signal, as a net.Conn does.
func call(f func(int, []byte) (int, error), fd uintptr, p []byte) (int, error) {
	for {
		if n, err := f(int(fd), p); !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}

func yield() {}
