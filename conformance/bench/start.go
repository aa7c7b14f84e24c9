//go:build linux

package main

import (
	"errors"
	"image"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
)

// start times each contestant from its exec to a right picture.
func (b *bench) start() error {
	d, err := startDesktop("desktop", image.Pt(1024, 768), b.Photo)
	if err != nil {
		return err
	}
	defer d.Stop()
	want, err := d.truth()
	if err != nil {
		return err
	}
	// The two goals differ, so each peer has a row.
	servers, viewer := row{name: "Start to first screenshot, ms", goal: 1}, row{name: "The same, against `spicy-screenshot`", goal: 2}
	for round := range 1 + 20*b.Rounds { // the time that a server takes over a key varies widely
		record := func(r row, name string, took time.Duration) {
			if round > 0 { // the first fills the page cache, and truth's verdicts
				b.table.add(r, name, ms(took))
			}
		}
		for i, c := range b.servers {
			err = errors.Join(err, c.with(d.Port, func(s *server) error {
				took, err := firstPicture(s, want)
				if record(servers, s.name, took); i == 0 {
					record(viewer, s.name, took)
				}
				return err
			}))
			time.Sleep(100 * time.Millisecond) // for the guest to notice that its client has gone
		}
		file, begun := filepath.Join(d.Dir, "spicy.ppm"), time.Now()
		err = errors.Join(err, exec.Command("spicy-screenshot", "--uri="+d.URL(), "--out-file="+file).Run())
		took := time.Since(begun)
		if got, readErr := lab.ReadPPM(file); readErr != nil || lab.Diff(got, want.picture, want.ignore) != nil {
			b.table.addWrong("spice-gtk")
		} else {
			record(viewer, "spice-gtk", took)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func firstPicture(s *server, want *truth) (time.Duration, error) {
	for time.Since(s.Started) < 10*time.Second {
		reply, _, err := s.call("screenshot", "{}")
		took := time.Since(s.Started)
		if err != nil && !errors.Is(err, errRefused) || err == nil && want.judge(reply).fault == nil {
			return took, err
		}
		time.Sleep(time.Millisecond)
	}
	return 0, errors.New("it gave no right picture")
}
