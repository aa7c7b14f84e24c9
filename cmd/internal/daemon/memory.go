package daemon

import (
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

const (
	// gcPercent is low because the heap is mostly pixels, which cost the collector nothing
	// to scan but would double the room that it leaves for garbage.
	gcPercent = 20
	// startPercent puts off collections, so that none delays the first picture.
	startPercent = 500
	// firstPicture is what it takes to receive, decode and keep a 1024×768 screen.
	firstPicture = 8 << 20
	// worthTrimming is the least allocation since the last trim that calls for another.
	worthTrimming = 256 << 10
)

// ballast is never touched, so it takes no memory. It raises the collector's threshold, which
// a small screen would leave so low that every few hundred requests brought a collection.
var ballast []byte //nolint:unused // it works by being held

// trimAfter is the pauses between the collections of a trim. A pooled buffer goes only if it
// lies unused from the first to the second, and the third finds an expired PNG cache.
var trimAfter = []time.Duration{time.Second, time.Second, 5 * time.Second}

// keepSmall makes the process give memory back soon after a burst of work. The runtime would
// hold on to the buffers of a first frame, which outweigh the surface, for minutes.
var keepSmall = sync.OnceFunc(func() {
	tuned := os.Getenv("GOGC") == ""
	if tuned {
		debug.SetGCPercent(startPercent)
		ballast = make([]byte, 8<<20)
	}
	go func() {
		warmUp()
		collected := make(chan struct{}, 1)
		signalCollections(collected)
		pauses := slices.Clone(trimAfter)
		select {
		case <-collected:
		case <-time.After(pauses[0]):
			pauses[0] = 0
		}
		if tuned {
			debug.SetGCPercent(gcPercent)
		}
		for trimmedAt := trim(pauses); ; <-collected {
			if allocated, _, _ := heap(); allocated-trimmedAt >= worthTrimming {
				trimmedAt = trim(trimAfter)
			}
		}
	}()
})

// warmUp leaves the heap with pages that the kernel has already supplied. Faulting them in would be
// half of the work on a first picture, and until that comes we only wait for the server's keys.
func warmUp() {
	pages := make([]byte, firstPicture)
	for i := 0; i < len(pages); i += os.Getpagesize() {
		pages[i] = 1
	}
	runtime.GC()
}

// heap returns the bytes ever allocated, and those now unused that are kept and given back.
func heap() (allocated, kept, returned uint64) {
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return m.TotalAlloc, m.HeapIdle - m.HeapReleased, m.HeapReleased
}

// trim returns how much had been allocated by its end.
func trim(pauses []time.Duration) (allocated uint64) {
	for _, pause := range pauses {
		time.Sleep(pause)
		release()
	}
	allocated, _, _ = heap()
	return allocated
}

// release gives unused memory back. Go 1.26 often misses megabytes of it: its background scavenger
// starts where the last cycle's garbage ended, and then marks that whole chunk as done. Freeing
// anything in the chunk clears the mark, so the unused memory is taken and freed again.
func release() {
	debug.FreeOSMemory()
	if runtime.GOOS != "linux" { // taking what has been given back would fault it in, to zero it
		return
	}
	var taken [][]byte
	_, kept, returned := heap()
	for most := (kept + returned) / worthTrimming; kept >= worthTrimming && most > 0; most-- {
		taken = append(taken, make([]byte, worthTrimming))
		_, kept, _ = heap()
	}
	if runtime.KeepAlive(taken); len(taken) > 0 {
		debug.FreeOSMemory()
	}
}

// signalCollections learns of each collection from the death of an object, so nothing polls.
func signalCollections(collected chan<- struct{}) {
	runtime.AddCleanup(new(*byte), func(struct{}) {
		select {
		case collected <- struct{}{}:
		default:
		}
		signalCollections(collected)
	}, struct{}{})
}
