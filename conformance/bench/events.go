//go:build linux

package main

import (
	"errors"
	"image"
	"image/color"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/spicectl/spicectl/pkg/session/guest"
)

const (
	draws      = 250
	quietDraws = "Draw to event"
	busyDraws  = "Draw to event during screenshots"
)

// A drawer makes draw i, and notes in sent when it is about to go on the wire.
type drawer struct {
	draw func(i int)
	sent *atomic.Pointer[time.Time]
}

// events uses the built-in guest, since only there is the moment of a draw known exactly.
func (b *bench) events() error {
	size := image.Pt(1920, 1080)
	d, err := startDesktop("desktop", size, b.Photo)
	if err != nil {
		return err
	}
	scene, err := d.truth()
	if d.Stop(); err != nil {
		return err
	}
	var sent atomic.Pointer[time.Time]
	g, err := guest.Start(guest.Options{
		Width: size.X, Height: size.Y, NoEcho: true, OnWrite: func() { sent.Store(new(time.Now())) },
	})
	if err != nil {
		return err
	}
	defer g.Close()
	g.Display(0).Draw(image.Point{}, scene.picture)
	fills := drawer{sent: &sent, draw: func(i int) {
		g.Display(0).Fill(image.Rect(0, 0, 8, 16).Add(image.Pt(i*8%1600, 300)), color.Gray{Y: uint8(i)})
	}}

	measure := func(s *server) error {
		if err := s.painted(); err != nil {
			return err
		}
		// The first screenshot makes the whole picture, which is another row's work.
		for _, call := range [][2]string{{"screenshot", "{}"}, {"subscribe", `{"events":["surface_drawn"]}`}} {
			if _, _, err := s.call(call[0], call[1]); err != nil {
				return err
			}
		}
		if err := b.timeDraws(s, fills, quietDraws); err != nil {
			return err
		}
		return b.timeDraws(s, fills, busyDraws)
	}
	for range briefTurns * b.Rounds {
		err = errors.Join(err, b.relayDraws())
		for _, c := range b.servers {
			err = errors.Join(err, c.with(g.Port(), measure))
		}
	}
	return err
}

// relayDraws times the floor, which passes a ready-made event from a TCP port to its client.
func (b *bench) relayDraws() error {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer l.Close()
	return b.floor("{port}").with(l.Addr().(*net.TCPAddr).Port, func(s *server) error {
		conn, err := l.Accept()
		if err != nil {
			return err
		}
		defer conn.Close()
		sent := new(atomic.Pointer[time.Time])
		return b.timeDraws(s, drawer{sent: sent, draw: func(int) {
			go func() { // as the guest does, so that the two wake the same threads
				sent.Store(new(time.Now()))
				_, _ = io.WriteString(conn, `{"event":"surface_drawn","data":{}}`+"\n") // the read would fail too
			}()
		}}, quietDraws)
	})
}

// timeDraws makes one small draw at a time, and times it to the reading of its event.
func (b *bench) timeDraws(s *server, d drawer, name string) error {
	read, failed := make(chan time.Time, draws), make(chan error, 1)
	go func() {
		var err error
		for events, asked := 0, false; err == nil && (events < draws || asked); {
			if name == busyDraws && !asked {
				_, _ = io.WriteString(s.conn, request("screenshot", "{}"))
				asked = true
			}
			var line []byte
			if line, err = s.in.ReadSlice('\n'); isEvent(line) {
				read <- time.Now()
				events++
			} else {
				asked = false
			}
		}
		failed <- err
	}()
	for i := range draws {
		time.Sleep(time.Duration(1000+i*37%1000) * time.Microsecond) // so that every process goes idle
		d.draw(i)
		select {
		case at := <-read:
			took := us(at.Sub(*d.sent.Load()))
			b.table.add(row{name: name + ", median, µs"}, s.name, took)
			b.table.add(row{name: name + ", p99, µs", goal: 2, quantile: 0.99}, s.name, took)
		case err := <-failed:
			if len(read) == 0 {
				return err
			}
			failed <- err // the last event was read, and the reader has ended
		}
	}
	return <-failed
}
