//go:build linux

package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
)

func (b *bench) requests() error {
	vm, err := lab.StartKeys(lab.Options{})
	if err != nil {
		return err
	}
	defer vm.Stop()
	for range briefTurns * b.Rounds {
		for _, c := range append([]contestant{b.floor()}, b.servers...) {
			if err := c.with(vm.Port, b.timeRequests); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) timeRequests(s *server) error {
	if s.name != floor {
		if err := s.painted(); err != nil {
			return err
		}
	}
	for range 1000 {
		_, took, err := s.call("status", "{}")
		if err != nil {
			return err
		}
		b.table.add(row{name: "`status` round trip, µs", goal: 1}, s.name, us(took))
	}
	for range 20 {
		time.Sleep(12 * time.Millisecond) // so that each key is really sent, and not just queued
		_, took, err := s.call("send_key", `{"scancode":42,"state":"up"}`)
		if err != nil {
			return err
		}
		b.table.add(row{name: "`send_key` round trip from idle, µs", goal: 1}, s.name, us(took))
	}

	const pipelined = 20_000
	batch, start := strings.Repeat(request("status", "{}"), pipelined), time.Now()
	go io.WriteString(s.conn, batch) //nolint:errcheck // the read below would fail too
	for range pipelined {
		if reply, err := s.in.ReadSlice('\n'); err != nil || refused(reply) {
			return fmt.Errorf("pipelined status gave %q: %w", reply, err)
		}
	}
	b.table.add(row{name: "Pipelined `status`, µs each", goal: 2}, s.name, us(time.Since(start))/pipelined)
	return nil
}
