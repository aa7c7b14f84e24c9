package session_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/guest"
)

// withoutLeaks tries the faults all at once, since most of a trial is waiting for a timeout. Then it
// looks for goroutines and descriptors that they left.
func withoutLeaks(t *testing.T, faults []fault, try func(*testing.T, fault)) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a finalizer would close a lost socket
	before := lab.Descriptors(t)
	var trials sync.WaitGroup
	for _, f := range faults {
		trials.Go(func() { t.Run(fmt.Sprintf("%+v", f), func(t *testing.T) { try(t, f) }) })
	}
	trials.Wait()
	goleak.VerifyNone(t, goleak.IgnoreAnyFunction("testing.tRunner"), goleak.IgnoreAnyFunction("testing.(*M).Run"))
	if after := lab.Descriptors(t); after > before {
		t.Errorf("%d descriptors became %d", before, after)
	}
}

var clearError = regexp.MustCompile(`(main|display|inputs|cursor) channel: ([A-Z_]+: )?the server (closed|has said nothing|no longer knows)`)

// fault is one thing that goes wrong with one of the first connection's four sockets.
type fault struct {
	socket int
	up     bool // towards the server
	shape  lab.Shape
}

func (f fault) plan(n int) (up, down lab.Shape) {
	switch {
	case n != f.socket:
	case f.up:
		up = f.shape
	default:
		down = f.shape
	}
	return up, down
}

// timeout is short only where the fault needs it to run out.
func (f fault) timeout() time.Duration {
	if f.shape.Fault == lab.Stall {
		return 3 * time.Second
	}
	return lab.Patience
}

// The bytes that are sure to pass before a session works. In the direction of the server,
// that is the handshake: a stall after it is for TCP to find.
const (
	handshakeUp   = 160
	handshakeDown = 200
)

var passing = [4]int64{250, 2000, handshakeDown + 8, handshakeDown + 8}

func seededFaults() (faults []fault) {
	rng := rand.New(rand.NewPCG(9, 2))
	for socket := range 4 {
		for _, kind := range []lab.Fault{lab.Cut, lab.Stall} {
			faults = append(faults,
				fault{socket, true, lab.Shape{Fault: kind, After: rng.Int64N(handshakeUp)}},
				fault{socket, false, lab.Shape{Fault: kind, After: rng.Int64N(handshakeDown)}},
				fault{socket, false, lab.Shape{Fault: kind, After: handshakeDown + rng.Int64N(passing[socket]-handshakeDown)}})
		}
	}
	return faults
}

// trouble returns what the session says is wrong, if anything.
func trouble(s *watched) error {
	status := s.Status()
	for _, c := range status.Channels {
		if c.Err != nil {
			return c.Err
		}
	}
	return status.Reason
}

func TestCutsAndStallsEndInAClearError(t *testing.T) {
	withoutLeaks(t, seededFaults(), func(t *testing.T, f fault) {
		g := smallGuest(t, guest.Options{})
		s := begin(t, at(lab.NewRelay(t, g.Addr(), f.plan).Port), session.Options{Timeout: f.timeout()})
		lab.Eventually(t, func() error {
			if trouble(s) == nil {
				return fmt.Errorf("nothing is reported; channels: %s", channelsOf(s))
			}
			return nil
		})
		if err := trouble(s); !clearError.MatchString(err.Error()) {
			t.Errorf("the error is %q", err)
		}
		if got, err := s.picture(); err == nil {
			lab.Check(t, lab.Diff(got, g.Display(0).Picture()))
		}
	})
}

func TestCutsAndStallsOfASideChannelAreMended(t *testing.T) {
	// A first connection whose main channel fails is not tried again.
	faults := slices.DeleteFunc(seededFaults(), func(f fault) bool { return f.socket == 0 })
	withoutLeaks(t, faults, func(t *testing.T, f fault) {
		g := smallGuest(t, guest.Options{})
		s := begin(t, at(lab.NewRelay(t, g.Addr(), f.plan).Port), session.Options{Reconnect: true, Timeout: f.timeout()})
		s.expectUp()
		s.expectReconnecting("channel: the server")
		s.expectUp()
		expectGuestWorking(s, g)
	})
}

func TestATrickleChangesNothing(t *testing.T) {
	var faults []fault
	for socket := range 4 {
		faults = append(faults, fault{socket, true, lab.Shape{Chunk: 1}}, fault{socket, false, lab.Shape{Chunk: 1}})
	}
	faults[3].shape.Chunk = 61 // a screenful, byte by byte, would take too long
	withoutLeaks(t, faults, func(t *testing.T, f fault) {
		g := smallGuest(t, guest.Options{Agent: true})
		s := connect(t, at(lab.NewRelay(t, g.Addr(), f.plan).Port), session.Options{Timeout: f.timeout()})
		expectGuestWorking(s, g)
		text := filler(5000, "slow")
		lab.Check(t, s.SetClipboard(t.Context(), text))
		if got, err := g.Paste(lab.Context(t)); got != text || trouble(s) != nil {
			t.Errorf("pasted %d bytes, %v; the session reports %v", len(got), err, trouble(s))
		}
	})
}
