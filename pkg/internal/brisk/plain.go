//go:build !linux || race

package brisk

import "syscall"

// Only Linux promises its system calls' numbers, and the race detector learns from these
// functions that a read follows the write that it saw.

func read(fd uintptr, p []byte) (int, error)  { return syscall.Read(int(fd), p) }
func write(fd uintptr, p []byte) (int, error) { return syscall.Write(int(fd), p) }

func yield() {}
