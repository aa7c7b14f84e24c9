package httpapi

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
)

const (
	maxHistory = 4096 // events of a feed, and as many again that may not be dropped
	linger     = time.Minute
	maxIdle    = 16 // feeds that linger with no reader; the one idle longest goes first
)

// feed is one subscription and its history. It outlives its stream by a minute, and goes on
// recording, so that the stream can be resumed. A cursor is the feed's id and a serial.
type feed struct {
	id    string // random, so that no earlier daemon's cursor can match
	names []string
	stop  func()

	readers int // guarded by feeds.mu, as is expiry
	expiry  *time.Timer

	mu      sync.Mutex
	last    uint64
	history [2][]entry // droppable and reliable events apart, so a flood of one spares the other
	grown   chan struct{}
}

type entry struct {
	serial uint64
	event  control.Event
}

func (f *feed) cursor(serial uint64) string { return f.id + "-" + strconv.FormatUint(serial, 10) }

func (f *feed) record(e control.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	list := &f.history[0]
	if control.Reliable(e) {
		list = &f.history[1]
	}
	f.last++
	*list = append((*list)[max(0, len(*list)+1-maxHistory):], entry{f.last, e})
	if f.grown != nil {
		close(f.grown)
		f.grown = nil
	}
}

// after returns the events since a serial, how many of them are no longer held, and a
// channel that is closed when there are more.
func (f *feed) after(serial uint64) (entries []entry, lost uint64, more <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, list := range f.history {
		i, _ := slices.BinarySearchFunc(list, serial+1, func(e entry, s uint64) int { return cmp.Compare(e.serial, s) })
		entries = append(entries, list[i:]...)
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.serial, b.serial) })
	if f.grown == nil {
		f.grown = make(chan struct{})
	}
	return entries, f.last - serial - uint64(len(entries)), f.grown // a serial from the future wraps to a loss
}

// feeds is every feed that has a reader or may get one back.
type feeds struct {
	mu   sync.Mutex
	byID map[string]*feed
	idle []*feed
}

func (fs *feeds) open(b dispatch.Backend, names []string) *feed {
	f := &feed{id: rand.Text(), names: names, readers: 1}
	caller := dispatch.NewCaller(b)
	unwatch, _ := caller.Watch(context.Background(), names, f.record, func(error) {}) // it cannot fail
	f.stop = func() {
		unwatch()
		caller.Close(control.ErrClosed)
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.byID == nil {
		fs.byID = map[string]*feed{}
	}
	fs.byID[f.id] = f
	return f
}

// resume finds a cursor's feed, if that has every event of the names since the cursor.
func (fs *feeds) resume(cursor string, names []string) (*feed, uint64, error) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	id, number, _ := strings.Cut(cursor, "-")
	serial, err := strconv.ParseUint(number, 10, 63)
	f := fs.byID[id]
	why := ""
	if err != nil || f == nil {
		why = "has expired, or is another daemon's"
	} else if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(f.names, name) }) {
		why = "is from a stream that lacked some of these events"
	} else if _, lost, _ := f.after(serial); lost > 0 {
		why = "is older than the history"
	}
	if why != "" {
		return nil, 0, control.Errorf(control.ErrCursorExpired, "the cursor %s; call status and subscribe again", why)
	}
	f.readers++
	fs.wake(f)
	return f, serial, nil
}

func (fs *feeds) leave(f *feed) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f.readers--; f.readers > 0 || fs.byID[f.id] == nil {
		return
	}
	if fs.idle = append(fs.idle, f); len(fs.idle) > maxIdle {
		fs.drop(fs.idle[0])
	}
	var timer *time.Timer
	timer = time.AfterFunc(linger, func() {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		if f.expiry == timer {
			fs.drop(f)
		}
	})
	f.expiry = timer
}

func (fs *feeds) wake(f *feed) {
	if f.expiry != nil {
		f.expiry.Stop()
		f.expiry = nil
	}
	fs.idle = slices.DeleteFunc(fs.idle, func(g *feed) bool { return g == f })
}

func (fs *feeds) drop(f *feed) {
	fs.wake(f)
	delete(fs.byID, f.id)
	f.stop()
}

func (fs *feeds) close() {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, f := range fs.byID {
		fs.drop(f)
	}
}
