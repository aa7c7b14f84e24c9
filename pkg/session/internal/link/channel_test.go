package link

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

func mini(kind uint16, body []byte) wire.Body {
	return wire.Body{}.U16(kind).U32(uint32(len(body))).Bytes(body)
}

func channelOver(conn net.Conn, miniHeaders bool) *Channel {
	return &Channel{framer: NewFramer(conn, miniHeaders, messageLimit(wire.ChannelDisplay))}
}

// drain describes each message as serial:type:body.
func drain(ch *Channel) (seen []string, err error) {
	for {
		m, err := ch.Read()
		if err != nil {
			return seen, err
		}
		seen = append(seen, fmt.Sprintf("%d:%d:%s", m.Serial, m.Type, m.Body))
	}
}

func TestMessagesSurviveAnySplit(t *testing.T) {
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 0))
		short := seed%2 == 0
		sender := &script{}
		out := NewFramer(sender, short, 0)
		var bodies [][]byte
		for range 30 {
			size := []int{0, rng.IntN(100), idleSize - rng.IntN(24), burstSize - rng.IntN(24), rng.IntN(1 << rng.IntN(22))}[rng.IntN(5)]
			body := noise[rng.IntN(1<<20):][:size]
			bodies = append(bodies, body)
			if err := out.Send(101, body); err != nil {
				t.Fatal(err)
			}
		}
		in := NewFramer(&script{in: sender.out.Bytes(), run: func() int { return 1 + rng.IntN(1<<rng.IntN(23)) }}, short, len(noise))
		for i, want := range bodies {
			if m, err := in.Read(); err != nil || m.Type != 101 || m.Serial != uint64(i+1) || !bytes.Equal(m.Body, want) {
				t.Fatalf("seed %d: message %d has serial %d and %d bytes, want %d: %v", seed, i, m.Serial, len(m.Body), len(want), err)
			}
		}
		if _, err := in.Read(); !errors.Is(err, io.EOF) {
			t.Fatalf("seed %d: the end is %v", seed, err)
		}
	}
}

func TestSharedMessages(t *testing.T) {
	ping := wire.Body{}.U32(5).U64(77)
	conn := &script{in: slices.Concat(
		mini(101, []byte("a")),
		mini(wire.MsgSetAck, wire.Body{}.U32(1).U32(3)),
		mini(101, []byte("b")), mini(wire.MsgPing, ping.Bytes(make([]byte, 250<<10))), mini(101, []byte("c")),
		mini(101, []byte("d")), mini(101, []byte("e")),
		mini(wire.MsgSetAck, wire.Body{}.U32(2).U32(3)), // the two before it no longer count
		mini(wire.MsgNotify, wire.Body(make([]byte, 20)).U32(2).Bytes([]byte("hi\x00"))),
		mini(wire.MsgWaitForChannels, []byte("w")),
	)}
	seen, err := drain(channelOver(conn, true))
	if want := []string{"1:101:a", "3:101:b", "5:101:c", "6:101:d", "7:101:e", "10:5:w"}; !slices.Equal(seen, want) {
		t.Errorf("read %v, then %v", seen, err)
	}
	want := slices.Concat(mini(wire.MsgcAckSync, wire.Body{}.U32(1)), mini(wire.MsgcPong, ping), mini(wire.MsgcAck, nil), mini(wire.MsgcAckSync, wire.Body{}.U32(2)))
	if !bytes.Equal(conn.out.Bytes(), want) {
		t.Errorf("sent %x, want %x", conn.out.Bytes(), want)
	}
}

var (
	listed  = mini(wire.MsgList, wire.Body{}.U16(2).U32(17).U32(10).Bytes(mini(105, []byte("y"))).Bytes(mini(5, []byte("x"))))
	carried = wire.Body{}.U64(9).U16(304).U32(14).U32(8).U8('d').Bytes(mini(105, []byte("y"))).U16(1).U32(1)
)

func TestListsAreUnpacked(t *testing.T) {
	if seen, err := drain(channelOver(&script{in: listed}, true)); !slices.Equal(seen, []string{"0:5:x", "0:105:y"}) {
		t.Errorf("a LIST gave %q, then %v", seen, err)
	}
	if seen, err := drain(channelOver(&script{in: carried}, false)); !slices.Equal(seen, []string{"8:105:y", "9:304:" + string(carried[18:])}) {
		t.Errorf("a full header gave %q, then %v", seen, err)
	}
}

var faults = []struct {
	server []byte
	kind   error
	words  string
}{
	{mini(wire.MsgSetAck, []byte{1}), wire.ErrMalformed, "SET_ACK"},
	{mini(wire.MsgPing, nil), wire.ErrMalformed, "PING"},
	{mini(wire.MsgNotify, wire.Body(make([]byte, 20)).U32(1<<31)), wire.ErrMalformed, "NOTIFY"},
	{mini(wire.MsgMigrate, nil), wire.ErrUnsupported, "MIGRATE"},
	{mini(wire.MsgDisconnecting, wire.Body{}.U64(0).U32(1)), ErrHangUp, "DISCONNECTING"},
	{mini(wire.MsgList, wire.Body{}.U16(1).U32(99)), wire.ErrMalformed, "LIST"},
	{mini(wire.MsgList, wire.Body{}.U16(1).U32(6).Bytes(mini(wire.MsgList, nil))), wire.ErrMalformed, "within"},
	{mini(wire.MsgList, wire.Body{}.U16(2).U32(10).U32(10).Bytes(mini(101, make([]byte, 99)))), wire.ErrMalformed, "overlap"},
	{wire.Body{}.U16(304).U32(1 << 31), wire.ErrUnsupported, "message 304 has 2147483648 bytes"},
	{mini(101, []byte("abc"))[:8], ErrHangUp, "in the middle of a message"},
}

func TestFaultsAreNamed(t *testing.T) {
	for _, c := range faults {
		_, err := channelOver(&script{in: c.server}, true).Read()
		lab.ExpectError(t, err, c.kind, c.words)
	}
}

func TestAClaimedSizeCostsNothing(t *testing.T) {
	ch := channelOver(&script{in: wire.Body{}.U16(304).U32(4 * wire.MaxPixels).Bytes(make([]byte, 100<<10))}, true)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := ch.Read()
	runtime.ReadMemStats(&after)
	lab.ExpectError(t, err, ErrHangUp, "middle")
	if spent := after.TotalAlloc - before.TotalAlloc; spent > 1<<20 {
		t.Errorf("100 KiB of a 256 MiB message took %d bytes", spent)
	}
}

func TestABurstTakesFewReadsAndLeavesNoBuffer(t *testing.T) {
	conn := &script{in: bytes.Repeat(mini(101, make([]byte, 994)), 1000)}
	ch := channelOver(conn, true)
	if seen, _ := drain(ch); len(seen) != 1000 || conn.reads > 6 {
		t.Errorf("%d messages in %d reads", len(seen), conn.reads)
	}
	if ch.framer.in.borrowed != nil {
		t.Error("the drained channel still holds a large buffer")
	}
}

func TestStalls(t *testing.T) {
	open := func(t *testing.T) (*Channel, net.Conn) {
		ours, theirs := net.Pipe()
		t.Cleanup(func() { theirs.Close() })
		ch := channelOver(ours, true)
		ch.framer.in.stall = time.Minute
		return ch, theirs
	}
	synctest.Test(t, func(t *testing.T) {
		ch, server := open(t)
		go func() {
			for _, b := range mini(101, []byte("slow")) {
				_, _ = server.Write([]byte{b})
				time.Sleep(59 * time.Second)
			}
			time.Sleep(time.Hour) // between messages there is no limit
			_, _ = server.Write(mini(101, []byte("late")).U8(1))
		}()
		seen, err := drain(ch)
		if !slices.Equal(seen, []string{"1:101:slow", "2:101:late"}) {
			t.Errorf("read %v", seen)
		}
		lab.ExpectError(t, err, ErrSilent, "1m0s in the middle of a message")
	})
	for pings, want := range map[int]string{2: "closed the connection", 3: "1m0s although it used to ping"} {
		synctest.Test(t, func(t *testing.T) {
			ch, server := open(t)
			ch.id.Type = wire.ChannelDisplay
			defer time.AfterFunc(time.Hour, func() { server.Close() }).Stop()
			go func() {
				for range pings {
					time.Sleep(15 * time.Second)
					_, _ = server.Write(mini(wire.MsgPing, make([]byte, wire.PingSize)))
					_, _ = server.Read(make([]byte, 100))
				}
			}()
			_, err := ch.Read()
			lab.ExpectError(t, err, nil, want)
		})
	}
	synctest.Test(t, func(t *testing.T) {
		ch, _ := open(t)
		lab.ExpectError(t, ch.Send(101, nil), ErrSilent, "stopped reading")
		_, err := ch.Read()
		lab.ExpectError(t, err, ErrSilent, "stopped reading")
	})
}

func TestBusyFromAHeaderUntilTheNextRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, server := net.Pipe()
		defer server.Close()
		ch := channelOver(ours, true)
		go func() { _, _ = drain(ch) }()
		message := mini(101, []byte("ab"))
		for i, part := range [][]byte{message[:7], message[7:]} {
			_, _ = server.Write(part)
			synctest.Wait()
			if ch.Busy() != (i == 0) {
				t.Errorf("after part %d Busy is %v", i, ch.Busy())
			}
		}
	})
}

func FuzzChannel(f *testing.F) {
	f.Add([]byte(listed), true)
	f.Add([]byte(carried), false)
	for _, c := range faults {
		f.Add(c.server, true)
	}
	f.Fuzz(func(t *testing.T, server []byte, short bool) {
		whole, trickled := &script{in: server}, &script{in: server, run: func() int { return 1 }}
		a, errA := drain(channelOver(whole, short))
		b, errB := drain(channelOver(trickled, short))
		if !slices.Equal(a, b) || errA.Error() != errB.Error() || whole.out.String() != trickled.out.String() {
			t.Errorf("whole: %q, %v; trickled: %q, %v", a, errA, b, errB)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, size := range []int{100, 4 << 10, 3 << 20} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			burst := bytes.Repeat(mini(304, make([]byte, size)), 1+(1<<20)/size)
			conn := &script{}
			ch := channelOver(conn, true)
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				if len(conn.in) == 0 {
					conn.in = burst
				}
				if _, err := ch.Read(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
