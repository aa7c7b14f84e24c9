package session_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/guest"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

func BenchmarkStartToFirstPicture(b *testing.B) {
	vm := lab.Keys(b, lab.Options{})
	for b.Loop() {
		s := begin(b, targetOf(vm.Endpoint), session.Options{})
		p, err := s.Screen().Capture(lab.Context(b), screen.ID{}, screen.CaptureOptions{})
		lab.Check(b, err)
		b.StopTimer()
		p.Close()
		lab.Check(b, s.Ready(lab.Context(b)))
		s.Close()
		b.StartTimer()
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	s := connect(b, targetOf(lab.Keys(b, lab.Options{}).Endpoint), session.Options{})
	for b.Loop() {
		_, err := s.RoundTrip(b.Context())
		lab.Check(b, err)
	}
}

func BenchmarkClipboard(b *testing.B) {
	x := lab.Xspice(b, lab.XOptions{Agent: true})
	s := connect(b, targetOf(x.Endpoint), session.Options{})
	copies := make(chan int, 10)
	s.OnCopy(func(bytes int) { copies <- bytes })
	for _, size := range []int{1 << 20, session.MaxClipboard} {
		text := filler(size, "text")
		b.Run(fmt.Sprint("to the guest/", size), func(b *testing.B) {
			b.SetBytes(int64(size))
			lab.Check(b, s.SetClipboard(b.Context(), text))
			expectPaste(b, x, text)
			for b.Loop() {
				expectPaste(b, x, text)
			}
		})
		b.Run(fmt.Sprint("from the guest/", size), func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				lab.Check(b, x.Copy(text))
				receive(b, copies)
			}
		})
	}
}

// BenchmarkIdleSessions gives the memory of each of 200 sessions in one process. The guests'
// side of each connection is counted too, so the figure is an upper bound.
func BenchmarkIdleSessions(b *testing.B) {
	const sessions = 200
	held := func() float64 {
		runtime.GC() // pooled buffers go in two cycles
		debug.FreeOSMemory()
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		return float64(m.Sys-m.HeapReleased) / (1 << 20)
	}
	var guests []*guest.Guest
	for range sessions {
		guests = append(guests, guest.New(b, guest.Options{}))
	}
	for b.Loop() {
		before, goroutines := held(), runtime.NumGoroutine()
		var open []*watched
		for _, g := range guests {
			open = append(open, connect(b, at(g.Port()), session.Options{}))
			lab.Check(b, g.Display(0).Sync(lab.Context(b)))
		}
		b.ReportMetric((held()-before)/sessions, "MiB/session")
		b.ReportMetric(float64(runtime.NumGoroutine()-goroutines)/sessions, "goroutines/session")
		for _, s := range open {
			s.Close()
		}
	}
}
