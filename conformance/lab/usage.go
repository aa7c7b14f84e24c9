package lab

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Memory is what a process holds, in MiB.
type Memory struct {
	Resident float64
	Private  float64 // resident, and backed by no file
	Peak     float64 // the most that has been resident
}

// Memory works on Linux only.
func (p *Process) Memory() (m Memory, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid()))
	if err != nil {
		return m, err
	}
	for name, figure := range map[string]*float64{"VmRSS:": &m.Resident, "RssAnon:": &m.Private, "VmHWM:": &m.Peak} {
		_, rest, _ := strings.Cut(string(status), name)
		if _, err := fmt.Sscan(rest, figure); err != nil {
			return Memory{}, fmt.Errorf("%s %w", name, err)
		}
		*figure /= 1024
	}
	return m, nil
}

// CPUTime reads the process's own clock, which is finer than the ticks in /proc. It works on
// Linux only.
func (p *Process) CPUTime() (time.Duration, error) {
	var t unix.Timespec
	err := unix.ClockGettime(int32(^p.Pid()<<3|2), &t) // what clock_getcpuclockid gives
	return time.Duration(t.Nano()), err
}

// Descriptors returns how many files the test's own process has open.
func Descriptors(t testing.TB) int {
	t.Helper()
	dir := Must(os.Open("/dev/fd"))(t)
	defer dir.Close()
	return len(Must(dir.Readdirnames(0))(t))
}
