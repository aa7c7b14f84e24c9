//go:build linux

package main

import (
	"errors"
	"image"
	"image/color"
	"io"
	"time"

	"github.com/spicectl/spicectl/pkg/session/guest"
)

const (
	draws      = 1000
	quietDraws = "Draw to event, p99, µs"
)

func drawRow(name string) row { return row{name: name, goal: 2, quantile: 0.99} }

// pause lets every process go idle between two samples.
func pause(i int) { time.Sleep(time.Duration(1000+i*37%1000) * time.Microsecond) }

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
	g, err := guest.Start(guest.Options{Width: size.X, Height: size.Y, NoEcho: true})
	if err != nil {
		return err
	}
	defer g.Close()
	g.Display(0).Draw(image.Point{}, scene.picture)

	// A draw wakes the server and its event wakes the client, just as an echo does.
	for range b.Rounds {
		err = errors.Join(err, b.echo.with(0, func(s *server) error {
			for i := range draws {
				pause(i)
				_, took, err := s.call("status", "{}")
				if err != nil {
					return err
				}
				b.table.add(drawRow(quietDraws), s.name, us(took))
			}
			return nil
		}))
	}
	if err != nil {
		return err
	}
	return b.inTurns(g.Port(), func(s *server) error {
		if err := s.painted(); err != nil {
			return err
		}
		if _, _, err := s.call("subscribe", `{"events":["surface_drawn"]}`); err != nil {
			return err
		}
		if err := b.timeDraws(s, g.Display(0), quietDraws, false); err != nil {
			return err
		}
		return b.timeDraws(s, g.Display(0), "Draw to event during screenshots, p99, µs", true)
	})
}

// timeDraws makes one small draw at a time, and times it to the reading of its event.
func (b *bench) timeDraws(s *server, display *guest.Display, name string, shooting bool) error {
	read, failed := make(chan time.Time, draws), make(chan error, 1)
	go func() {
		var err error
		for events, asked := 0, false; err == nil && (events < draws || asked); {
			if shooting && !asked {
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
		pause(i)
		start := time.Now()
		display.Fill(image.Rect(0, 0, 8, 16).Add(image.Pt(i*8%1600, 300)), color.Gray{Y: uint8(i)})
		select {
		case at := <-read:
			b.table.add(drawRow(name), s.name, us(at.Sub(start)))
		case err := <-failed:
			if len(read) == 0 {
				return err
			}
			failed <- err // the last event was read, and the reader has ended
		}
	}
	return <-failed
}
