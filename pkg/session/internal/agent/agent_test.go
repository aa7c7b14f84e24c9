package agent

import (
	"bytes"
	"fmt"
	"image"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is an Agent whose main channel is a record.
type rig struct {
	*Agent
	t      testing.TB
	logged bytes.Buffer
	copies []int
	chunks int
	stream stream
	sent   []string
}

func newRig(t testing.TB, monitors int, tokens uint32) *rig {
	r := &rig{t: t}
	r.Agent = New(monitors, slog.New(slog.NewTextHandler(&r.logged, nil)))
	r.Copied.Listen(func(n int) { r.copies = append(r.copies, n) })
	r.Attach(r, tokens)
	t.Cleanup(r.Detach)
	return r
}

func show(kind uint32, body []byte) string { return fmt.Sprintf("%s %q", wire.AgentName(kind), body) }

func (r *rig) Send(kind uint16, body []byte) error {
	if kind == wire.MsgcMainAgentStart {
		r.sent = append(r.sent, "START")
		return nil
	}
	r.chunks++
	err := r.stream.feed(body, func(m assembled) { r.sent = append(r.sent, show(m.Type, m.Body)) })
	if err != nil || len(body) > wire.AgentChunkSize {
		r.t.Errorf("a chunk of %d bytes: %v", len(body), err)
	}
	return nil
}

// taken returns what has been sent since the last call.
func (r *rig) taken() (sent []string) {
	r.out.done.Wait()
	sent, r.sent = r.sent, nil
	return sent
}

func (r *rig) expect(want ...string) {
	r.t.Helper()
	if got := r.taken(); !slices.Equal(got, want) {
		r.t.Fatalf("sent %.200q\nwant %.200q", got, want)
	}
}

func message(kind uint32, body []byte) []byte { return wire.AgentHeader(kind, len(body)).Bytes(body) }

func (r *rig) hear(kind uint32, body []byte) {
	r.t.Helper()
	for chunk := range slices.Chunk(message(kind, body), wire.AgentChunkSize) {
		if err := r.Receive(chunk); err != nil {
			r.t.Fatal(err)
		}
	}
}

func words(values ...uint32) (b wire.Body) {
	for _, v := range values {
		b = b.U32(v)
	}
	return b
}

const (
	linux   = 0b1100111 // with selections
	windows = 0b0100111
)

var (
	greeting = show(wire.AgentAnnounce, words(1, linux))
	grab     = show(wire.AgentClipboardGrab, words(0, 1))
	confirm  = show(wire.AgentClipboardRequest, words(0, 0))
	fetch    = show(wire.AgentClipboardRequest, words(0, 1))
)

func text(s string) wire.Body { return append(words(0, 1), s...) }

func (r *rig) meet(caps uint32) {
	r.t.Helper()
	r.Arrive(nil)
	r.expect("START", greeting)
	r.hear(wire.AgentAnnounce, words(0, caps))
}

func (r *rig) expectClipboard(want string, known bool) {
	r.t.Helper()
	if got, ok := r.Clipboard(); got != want || ok != known {
		r.t.Fatalf("clipboard = %.40q, %v; want %.40q, %v", got, ok, want, known)
	}
}

func TestWishesAreHeldForEachAgent(t *testing.T) {
	r := newRig(t, 2, 100)
	var presence []bool
	r.Presence.Listen(func(p bool) { presence = append(presence, p) })
	r.SetClipboard("old")
	r.SetClipboard("new")
	r.Resize(image.Pt(640, 480))
	r.Resize(image.Pt(800, 600))
	r.expect()
	config := show(wire.AgentMonitorsConfig, words(2, 1, 600, 800, 32, 0, 0, 600, 800, 32, 800, 0))
	for range 2 {
		r.meet(linux)
		r.expect(config, grab)
		r.hear(wire.AgentClipboardRequest, words(0, 1))
		r.expect(show(wire.AgentClipboard, text("new")))
		r.hear(wire.AgentAnnounce, words(1, linux)) // it restarted behind the same port
		r.expect(show(wire.AgentAnnounce, words(0, linux)), config, grab)
		r.Leave()
		r.Leave()
	}
	if !slices.Equal(presence, []bool{true, false, true, false}) {
		t.Errorf("presence = %v", presence)
	}
}

func TestSeveralMonitorsAreAskedForAtOnce(t *testing.T) {
	r := newRig(t, 2, 100)
	r.meet(linux)
	r.expect(show(wire.AgentMonitorsConfig, words(2, 1, 768, 1024, 32, 0, 0, 768, 1024, 32, 1024, 0)))
}

func TestOnlyWhatTheAgentAnnouncedIsUsed(t *testing.T) {
	r := newRig(t, 1, 100)
	r.SetClipboard("x")
	r.meet(windows)
	r.expect(show(wire.AgentClipboardGrab, words(1)))
	r.hear(wire.AgentClipboardGrab, words(2, 1))
	r.expect(show(wire.AgentClipboardRequest, words(1)))
	r.hear(wire.AgentClipboard, append(words(1), "a\r\nb\x00"...))
	r.expectClipboard("a\r\nb", true)

	r.meet(1)
	r.SetClipboard("y")
	r.Resize(image.Pt(800, 600))
	r.expect()
}

func TestCopies(t *testing.T) {
	r := newRig(t, 1, 100)
	r.meet(linux)
	r.expectClipboard("", false)
	r.hear(wire.AgentClipboardGrab, words(1, 1)) // X11's PRIMARY
	r.hear(wire.AgentClipboardGrab, words(0, 2)) // a picture
	r.expect()
	for _, copied := range []string{"é", "é", "a\xffb"} {
		r.hear(wire.AgentClipboardGrab, words(0, 2, 1))
		r.expect(fetch)
		r.hear(wire.AgentClipboard, text(copied))
	}
	r.expectClipboard("a\uFFFDb", true)

	r.hear(wire.AgentClipboardGrab, words(0, 1))
	r.expect(fetch)
	r.SetClipboard("set later")
	r.hear(wire.AgentClipboard, text("copied earlier"))
	r.expect(grab, confirm)
	r.expectClipboard("set later", true)
	if !slices.Equal(r.copies, []int{2, 2, 5}) {
		t.Errorf("copies = %v", r.copies)
	}
}

func TestAnOfferIsConfirmed(t *testing.T) {
	r := newRig(t, 1, 100)
	if r.SetClipboard("") != nil || r.SetClipboard("held") != nil {
		t.Error("there is no agent to wait for")
	}
	r.meet(linux)
	r.expect(grab)
	offered := r.SetClipboard("x")
	r.expect(grab, confirm)
	select {
	case <-offered:
		t.Fatal("confirmed before the agent answered")
	default:
	}
	r.hear(wire.AgentClipboard, words(0, 0))
	<-offered
	r.expectClipboard("x", true)
}

func TestEmptyTextOnlyWithdrawsOurOffer(t *testing.T) {
	r := newRig(t, 1, 100)
	r.meet(linux)
	r.SetClipboard("")
	r.expect()
	r.expectClipboard("", true)
	r.SetClipboard("secret")
	r.expect(grab, confirm)
	r.SetClipboard("")
	r.expect(show(wire.AgentClipboardRelease, words(0)))
}

func TestEveryPasteIsAnswered(t *testing.T) {
	r := newRig(t, 1, 100)
	r.meet(linux)
	r.hear(wire.AgentClipboardRequest, words(0, 1))
	r.expect(show(wire.AgentClipboard, words(0, 0)))
	r.SetClipboard("x")
	r.hear(wire.AgentClipboardRequest, words(1, 1))
	r.hear(wire.AgentClipboardRequest, words(0, 2))
	r.expect(grab, confirm, show(wire.AgentClipboard, words(1, 0)), show(wire.AgentClipboard, words(0, 0)))
}

func TestTheLimitOfACopy(t *testing.T) {
	r := newRig(t, 1, 100)
	r.meet(linux)
	full := strings.Repeat("x", MaxClipboard)
	for _, excess := range []int{1, 5000} {
		r.hear(wire.AgentClipboard, text(full))
		r.expectClipboard(full, true)
		r.hear(wire.AgentClipboard, text(full+full[:excess]))
		r.expectClipboard("", false)
	}
	if n := strings.Count(r.logged.String(), "more than 16777216 bytes"); n != 2 || len(r.copies) != 2 {
		t.Errorf("%d copies, and the log has %s", len(r.copies), &r.logged)
	}
}

func TestAStartedMessageIsFinishedForTheNextAgent(t *testing.T) {
	r := newRig(t, 1, 5)
	r.meet(linux)
	long := strings.Repeat("x", 5*wire.AgentChunkSize)
	r.SetClipboard(long)
	r.hear(wire.AgentClipboardRequest, words(0, 1))
	r.expect(grab, confirm)
	r.Grant(1)
	r.expect()
	if r.chunks != 6 {
		t.Fatalf("%d chunks for 6 tokens", r.chunks)
	}
	r.Leave()
	r.Arrive(new(uint32(10)))
	r.expect("START", show(wire.AgentClipboard, text(long)), greeting)
}

func TestTheEndOfAnEarlierClientsMessageIsPassedOver(t *testing.T) {
	r := newRig(t, 1, 100)
	r.Arrive(nil)
	r.expect("START", greeting)
	for chunk := range slices.Chunk(bytes.Repeat([]byte("x"), wire.AgentChunkSize+3), wire.AgentChunkSize) {
		if err := r.Receive(chunk); err != nil {
			t.Fatal(err)
		}
	}
	r.hear(wire.AgentAnnounce, words(0, linux))
	r.hear(wire.AgentClipboardGrab, words(0, 1))
	r.expect(fetch)
}

func TestAGuestThatDoesNotReadCostsNothing(t *testing.T) {
	r := newRig(t, 1, 1)
	r.meet(linux)
	for range 1000 {
		r.hear(wire.AgentClipboardGrab, words(0, 1))
		r.hear(wire.AgentClipboardRequest, words(0, 1))
	}
	r.Grant(10000)
	if n := len(r.taken()); n != 2*maxOwed {
		t.Errorf("%d messages were owed", n)
	}
	if lines := strings.Count(r.logged.String(), "\n"); lines != maxComplaints {
		t.Errorf("%d lines were logged", lines)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	r := newRig(t, 1, 100)
	r.meet(linux)
	for _, kind := range []uint32{wire.AgentAnnounce, wire.AgentReply, wire.AgentClipboard, wire.AgentClipboardGrab, wire.AgentClipboardRequest} {
		r.hear(kind, []byte("12345"))
		if want := "main channel: the guest agent's " + wire.AgentName(kind) + ": malformed"; !strings.Contains(r.logged.String(), want) {
			t.Errorf("the log lacks %q: %s", want, &r.logged)
		}
	}
	r.expect()
	if err := r.Receive(words(2, 0, 0, 0, 0)); err == nil || !strings.Contains(err.Error(), "agent protocol 2") {
		t.Errorf("a broken header gave %v", err)
	}
}

func FuzzReceive(f *testing.F) {
	announce := message(wire.AgentAnnounce, words(1, linux))
	f.Add(slices.Concat(announce, message(wire.AgentClipboardGrab, words(0, 1)), message(wire.AgentClipboard, text("hi"))), uint8(3))
	f.Add(slices.Concat(announce, message(wire.AgentClipboardRequest, words(0, 1)), message(wire.AgentReply, words(2, 2))), uint8(200))
	f.Add([]byte(wire.AgentHeader(wire.AgentClipboard, 1<<31).U32(0)), uint8(0))
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		feed := func(size int) string {
			r := newRig(t, 1, 0)
			r.SetClipboard("ours")
			r.Arrive(nil)
			r.hear(wire.AgentClipboardRelease, nil) // the first header must be whole
			var err error
			for chunk := range slices.Chunk(data, size) {
				if err = r.Receive(chunk); err != nil {
					break
				}
			}
			r.Grant(1 << 20)
			text, known := r.Clipboard()
			return fmt.Sprint(err, text, known, r.copies, r.taken())
		}
		if whole, split := feed(len(data)+1), feed(int(size)+1); whole != split {
			t.Errorf("whole: %q\nsplit: %q", whole, split)
		}
	})
}
