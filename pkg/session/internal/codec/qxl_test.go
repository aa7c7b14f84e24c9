package codec

import (
	"bufio"
	"encoding/base64"
	"encoding/json" //nolint:depguard // QEMU's monitor speaks JSON
	"fmt"
	"image"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/internal/link"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// qxl has QEMU's SPICE server encode any bitmap. It plays a guest's display driver through
// QEMU's qtest socket, with the layouts of spice/qxl_dev.h, and is also the server's client.
type qxl struct {
	t       testing.TB
	qtest   *bufio.ReadWriter
	display *link.Channel

	ram, ports, header uint64 // guest addresses
	free               uint64 // the next unused offset in ram
	commands           uint64
}

const (
	qxlNotify, qxlAddSlot, qxlCreatePrimary = 0, 8, 12         // ports
	qxlRing, qxlSlot, qxlSurface            = 4108, 5276, 5292 // offsets in the header
	qxlInSlot                               = 1 << 56          // makes an offset in ram an address
	qxlWidth, qxlHeight                     = 1920, 1080
)

func dial(t testing.TB, network, address string) net.Conn {
	conn := lab.Must(net.Dial(network, address))(t)
	t.Cleanup(func() { conn.Close() })
	lab.Check(t, conn.SetDeadline(time.Now().Add(5*lab.Patience)))
	return conn
}

func startQXL(t testing.TB, s setting) *qxl {
	socket := lab.SocketPath(t)
	vm := lab.Keys(t, lab.Options{
		Spice: []string{"jpeg-wan-compression=" + s.jpeg, "zlib-glz-wan-compression=" + s.zlib},
		Args:  []string{"-qtest", "unix:" + socket + ",server=on,wait=off", "-qtest-log", "none"},
	})
	conn := dial(t, "unix", socket)
	q := &qxl{t: t, qtest: bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn)), free: 4 * qxlWidth * qxlHeight}

	var buses []struct {
		Devices []struct {
			ID      struct{ Vendor int }
			Regions []struct{ Address int64 }
		}
	}
	lab.Check(t, json.Unmarshal(lab.Must(vm.QMP("query-pci", nil))(t), &buses))
	for _, device := range buses[0].Devices {
		if bars := device.Regions; device.ID.Vendor == 0x1b36 {
			q.ram, q.ports = uint64(bars[0].Address), uint64(bars[3].Address)
			q.header = q.ram + q.do("readl %d", bars[2].Address+44)
		}
	}
	q.write(q.header+qxlSlot, wire.Body{}.U64(q.ram).U64(q.header))
	q.do("outb %d 1", q.ports+qxlAddSlot)
	q.write(q.header+qxlSurface, wire.Body{}.U32(qxlWidth).U32(qxlHeight).I32(4*qxlWidth).U32(wire.SurfaceXRGB).
		U32(0).U32(0).U32(0).U32(0).U64(qxlInSlot))
	q.do("outb %d 0", q.ports+qxlCreatePrimary)

	main := lab.Must(link.Open(t.Context(), dial(t, "tcp", vm.Addr()), link.Options{Channel: wire.ChannelID{Type: wire.ChannelMain}}))(t)
	session := lab.Must(wire.ParseMainInit(q.await(main, wire.MsgMainInit)))(t).Session
	q.display = lab.Must(link.Open(t.Context(), dial(t, "tcp", vm.Addr()), link.Options{
		Channel: wire.ChannelID{Type: wire.ChannelDisplay}, Session: session,
		Caps: []uint{wire.DisplayCapLZ4, wire.DisplayCapPrefCompression},
	}))(t)
	lab.Check(t, q.display.Send(wire.DisplayPreferredCompression, []byte{byte(s.compression)}))
	lab.Check(t, q.display.Send(wire.DisplayInit, wire.Body{}.U8(1).U64(1<<20).U8(1).U32(glzWindow)))
	q.await(q.display, wire.DisplayMark)
	return q
}

func (q *qxl) await(ch *link.Channel, kind uint16) []byte {
	for {
		if m := lab.Must(ch.Read())(q.t); m.Type == kind {
			return slices.Clone(m.Body)
		}
	}
}

// do runs a qtest command, and returns the number in its reply, if any.
func (q *qxl) do(format string, args ...any) uint64 {
	fmt.Fprintf(q.qtest, format+"\n", args...)
	lab.Check(q.t, q.qtest.Flush())
	reply := lab.Must(q.qtest.ReadString('\n'))(q.t)
	value, ok := strings.CutPrefix(reply, "OK")
	if !ok {
		q.t.Fatalf("qtest answered %q", reply)
	}
	n, _ := strconv.ParseUint(strings.TrimSpace(value), 0, 64)
	return n
}

func (q *qxl) write(address uint64, data []byte) {
	for chunk := range slices.Chunk(data, 1<<15) {
		q.do("b64write %d %d %s", address, len(chunk), base64.StdEncoding.EncodeToString(chunk))
		address += uint64(len(chunk))
	}
}

// store never reuses memory, because the GLZ encoder keeps reading old bitmaps.
func (q *qxl) store(data []byte) uint64 {
	offset := q.free
	if q.free += uint64(len(data)+7) &^ 7; q.ram+q.free > q.header {
		q.t.Fatal("the adapter's memory is full")
	}
	q.write(q.ram+offset, data)
	return qxlInSlot | offset
}

// encode draws b and returns the DRAW_COPY message that the server makes of it. The rows
// go in chunks, as Linux's driver gives them, so that LZ4 makes several blocks.
func (q *qxl) encode(b Bitmap) []byte {
	var rows, palette uint64
	for _, chunk := range slices.Backward(slices.Collect(slices.Chunk(b.Data, b.Stride*(b.Height/3+1)))) {
		rows = q.store(wire.Body{}.U32(uint32(len(chunk))).U64(0).U64(rows).Bytes(chunk))
	}
	if b.Palette != nil {
		entries := wire.Body{}.U64(0).U16(uint16(len(b.Palette)))
		for _, c := range b.Palette {
			entries = entries.U32(c)
		}
		palette = q.store(entries)
	}
	var flags uint8
	if b.TopDown {
		flags = 4
	}
	box := image.Rect(0, 0, b.Width, b.Height)
	source := q.store(wire.Body{}.U64(0).U8(0).U8(0).Point(box.Max).
		U8(uint8(b.Format)).U8(flags).Point(box.Max).U32(uint32(b.Stride)).U64(palette).U64(rows))
	const opaque, drawCopy, commandDraw = 1, 3, 1
	drawable := q.store(wire.Body{}.U64(source).U32(0).U8(opaque).U8(drawCopy).U8(0).Rect(image.Rectangle{}).Rect(box).
		Bytes(make([]byte, 16)).I32(-1).I32(-1).I32(-1).Bytes(make([]byte, 48)).
		U64(source).Rect(box).U16(wire.RopPut).Bytes(make([]byte, 64)))
	q.write(q.header+qxlRing+20+q.commands%32*16, wire.Body{}.U64(drawable).U32(commandDraw))
	q.commands++
	q.do("writel %d %d", q.header+qxlRing+4, q.commands)
	q.do("outb %d 0", q.ports+qxlNotify)
	return q.await(q.display, wire.DisplayDrawCopy)
}
