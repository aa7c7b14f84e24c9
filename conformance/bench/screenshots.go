//go:build linux

package main

import (
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
)

// stage is a guest whose screen can be changed without its SPICE client.
type stage interface {
	change(whole bool) error
	truth() (*truth, error)
}

func (b *bench) screenshots() error {
	for _, text := range b.Sizes {
		size, err := parseSize(text)
		if err != nil {
			return err
		}
		for _, scene := range b.Scenes {
			d, err := startDesktop(scene, size, b.Photo)
			if err != nil {
				return err
			}
			err = b.inTurns(d.Port, func(s *server) error { return b.shoot(s, d, scene+" "+text, nil) })
			if d.Stop(); err != nil {
				return err
			}
		}
	}
	return nil
}

// shoot times each kind of screenshot. beside, if not nil, times another program's after each PNG.
func (b *bench) shoot(s *server, guest stage, name string, beside func(row) error) error {
	// The first screenshot is not timed: a server may set itself up then.
	if err := s.painted(); err != nil {
		return err
	}
	if _, _, err := s.call("screenshot", "{}"); err != nil {
		return err
	}
	for range 3 {
		for _, step := range []struct {
			row            row
			changes, whole bool
			format         string
		}{
			{row{name: "PNG, all changed, ms: " + name, goal: 2}, true, true, "png"},
			{row{name: "PNG, small change, ms: " + name, goal: 10}, true, false, "png"},
			{row{name: "PNG, no change, ms: " + name, goal: 10}, false, false, "png"},
			{row{name: "RGBA, ms: " + name, goal: 2}, false, false, "rgba"},
		} {
			if step.changes {
				if err := guest.change(step.whole); err != nil {
					return err
				}
			}
			took, size, err := b.timeShot(s, guest, step.row, step.format, step.changes)
			if size > 0 {
				b.table.add(step.row, s.name, ms(took))
			}
			if size > 0 && step.whole {
				b.table.add(row{name: "PNG, KiB: " + name, goal: 1}, s.name, float64(size)/1024)
			}
			if err == nil && beside != nil && step.format == "png" {
				err = beside(step.row)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// timeShot gives a size of 0 for a wrong picture.
func (b *bench) timeShot(s *server, guest stage, r row, format string, changed bool) (time.Duration, int, error) {
	want, err := guest.truth()
	if err == nil && changed {
		err = s.drawn()
	}
	if err != nil {
		return 0, 0, err
	}
	params := `{"format":"` + format + `"}`
	reply, took, err := s.call("screenshot", params)
	if err != nil {
		return 0, 0, err
	}
	v := want.judge(reply)
	if v.fault == nil {
		return took, v.size, nil
	}
	b.table.addWrong(s.name)
	time.Sleep(2 * time.Second)
	reply, _, err = s.call("screenshot", params)
	fmt.Fprintf(os.Stderr, "%s was wrong in %q: %v\ntwo seconds later: %v\n", s.name, r.name, v.fault, want.judge(reply).fault)
	return 0, 0, err
}

// drawn waits until a change has reached the server: it has been idle, twice running.
func (s *server) drawn() error { return errors.Join(settle(s.Process), settle(s.Process)) }

// console is Linux's text console in QEMU, which can take a screenshot by itself.
type console struct {
	*lab.VM
	now *truth
}

func (c *console) change(whole bool) error {
	keys := "spc x"
	if whole {
		keys = "ctrl-u up ret" // the command in qemu, again
	}
	c.now = nil
	return c.SendKeys(strings.Fields(keys)...)
}

func (c *console) truth() (*truth, error) {
	if c.now != nil {
		return c.now, nil
	}
	picture, err := steady(func() (image.Image, error) {
		time.Sleep(300 * time.Millisecond) // an emulated guest is slow to start drawing
		return c.Picture()
	})
	c.now = &truth{picture: picture}
	return c.now, err
}

func (b *bench) qemu() error {
	vm, err := lab.StartLinux(lab.Options{VGA: "std"})
	if err != nil {
		return err
	}
	defer vm.Stop()
	// od -N 900 /dev/urandom fills the screen.
	if err := vm.SendKeys(strings.Fields("o d spc minus shift-n spc 9 0 0 spc slash d e v slash u r a n d o m ret")...); err != nil {
		return err
	}
	c := &console{VM: vm}
	first, err := c.truth()
	if err != nil {
		return err
	}
	size, file := first.picture.Bounds().Size(), filepath.Join(vm.Dir, "dump.png")
	screendump := func(r row) error {
		start := time.Now()
		if _, err := vm.QMP("screendump", map[string]any{"filename": file, "format": "png"}); err != nil {
			return err
		}
		_, err := os.ReadFile(file)
		b.table.add(r, "QMP", ms(time.Since(start)))
		return err
	}
	return b.inTurns(vm.Port, func(s *server) error {
		return b.shoot(s, c, fmt.Sprintf("QEMU's console %dx%d", size.X, size.Y), screendump)
	})
}
