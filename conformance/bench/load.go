//go:build linux

package main

import (
	"errors"
	"fmt"
	"image"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
)

const (
	loadTime = 4 * time.Second
	// afterConnecting lets a client finish tidying up, which is no part of idling.
	afterConnecting = 9 * time.Second
)

var (
	loadSize     = image.Pt(1920, 1080)
	surfaceBytes = 4 * loadSize.X * loadSize.Y
)

// load measures CPU and memory, on a still screen, a scrolling terminal and a video.
func (b *bench) load() error {
	x, err := startX(loadSize, "XSPICE_STREAMING_VIDEO=filter")
	if err != nil {
		return err
	}
	defer x.Stop()
	d := &desktop{X: x}
	pipe := filepath.Join(x.Dir, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		return err
	}
	log, err := os.OpenFile(pipe, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	if _, err := d.show(terminal(image.Rectangle{Max: loadSize}, "gray80/black", "cat "+pipe)...); err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(1, 1))
	_, _ = io.WriteString(log, logLines(rng, 200, 80))
	// Twelve crops of the photograph make a pan at 640×360.
	if _, err := x.Run("convert", b.Photo, "-resize", "1000x", "-duplicate", "11", "-distort", "SRT", "%[fx:t*12],0 1 0 0,0",
		"-crop", "640x360+0+100", "+repage", "-depth", "8", "video.miff"); err != nil {
		return err
	}

	activities := []activity{
		{"Idle CPU, ms a second", 0, func() error { time.Sleep(loadTime); return nil }},
		{"CPU for a scrolling terminal, ms a second", 2, func() error {
			for tick, start := time.Tick(10*time.Millisecond), time.Now(); time.Since(start) < loadTime; <-tick {
				_, _ = io.WriteString(log, logLines(rng, 200, 1))
			}
			return nil
		}},
		{"CPU for video, ms a second", 2, func() error {
			player, err := x.Start("animate", "-delay", "4", "-geometry", "+100+100", "video.miff")
			if err == nil {
				time.Sleep(loadTime)
				player.Stop()
			}
			return err
		}},
	}
	for range b.Rounds {
		for _, c := range b.servers {
			err = errors.Join(err, c.with(x.Port, func(s *server) error { return b.underLoad(s, activities) }))
		}
		err = errors.Join(err, b.spicyStats(x.URL(), activities), b.floor("0", strconv.Itoa(surfaceBytes)).with(0, b.holding))
	}
	return err
}

type activity struct {
	name string
	goal float64
	run  func() error
}

func (b *bench) underLoad(s *server, activities []activity) error {
	if err := s.painted(); err != nil {
		return err
	}
	// A server may begin to keep the picture only once it has been asked for it.
	if _, _, err := s.call("screenshot", "{}"); err != nil {
		return err
	}
	if err := b.watch(s.name, s.Process, activities); err != nil {
		return err
	}
	peak, scrolled := peakMemory(s.Process), make(chan error, 1)
	go func() { scrolled <- activities[1].run() }()
	var err error
	for i := 0; err == nil && len(scrolled) == 0; i++ {
		_, _, err = s.call("screenshot", []string{`{}`, `{"format":"rgba"}`}[i%2])
	}
	b.addMemory(s.name, "scrolling with screenshots", peak())
	return errors.Join(err, <-scrolled)
}

// holding measures the floor, which only holds a surface.
func (b *bench) holding(s *server) error {
	memory, err := s.Memory()
	b.addMemory(s.name, "idle", memory)
	return err
}

func (b *bench) spicyStats(url string, activities []activity) error {
	p, err := lab.StartProcess(exec.Command("spicy-stats", "--uri="+url))
	if err != nil {
		return err
	}
	defer p.Stop()
	time.Sleep(time.Second) // it does not say when it has connected
	return b.watch("spice-gtk", p, activities)
}

// watch takes a process through each activity. The first is idling.
func (b *bench) watch(name string, p *lab.Process, activities []activity) error {
	time.Sleep(afterConnecting)
	for i, a := range activities {
		if err := settle(p); err != nil {
			return err
		}
		peak := peakMemory(p)
		used, err := cpuDuring(p, func() error { return errors.Join(a.run(), settle(p)) })
		b.table.add(row{name: a.name, goal: a.goal}, name, ms(used)/loadTime.Seconds())
		memory := peak()
		if i == 0 && err == nil {
			memory, err = p.Memory()
		}
		b.addMemory(name, []string{"idle", "scrolling", "video"}[i], memory)
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) addMemory(name, state string, m lab.Memory) {
	surface := float64(surfaceBytes) / (1 << 20)
	b.table.add(row{name: fmt.Sprintf("Private memory less the surface, MiB: %s", state), goal: 2}, name, m.Private-surface)
	b.table.add(row{name: fmt.Sprintf("Resident memory, MiB: %s", state), goal: 1}, name, m.Resident)
}
