package daemon

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// gcPercent is low because the heap is mostly pixels, which cost the collector nothing
	// to scan but would double the room that it leaves for garbage.
	gcPercent = 20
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
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
		ballast = make([]byte, 8<<20)
	}
	collected := make(chan struct{}, 1)
	signalCollections(collected)
	go func() {
		allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		for trimmedAt := uint64(0); ; <-collected {
			if metrics.Read(allocated); allocated[0].Value.Uint64()-trimmedAt < worthTrimming {
				continue
			}
			for _, pause := range trimAfter {
				time.Sleep(pause)
				metrics.Read(allocated)
				trimmedAt = allocated[0].Value.Uint64()
				debug.FreeOSMemory()
			}
		}
	}()
})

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
