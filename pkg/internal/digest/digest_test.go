package digest

import (
	"bytes"
	"encoding/hex"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// payloadOf writes a payload out by the format's tables, around events given in hex.
func payloadOf(events string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll("53584447 02 07010000 09"+
		"110400000000 120400000000 130400000000 140400000000 150400000000 160400000000 170400000000 180400000000"+
		events+"78563412", " ", ""))
	if err != nil {
		panic(err)
	}
	return b
}

const at1200 = "b004000000000000"

var examples = map[string]Event{
	"010c" + at1200 + "e900 1c00":           {Keypress, 1200, [4]uint32{'é', 28}},
	"020a" + at1200 + "0301":                {LineRendered, 1200, [4]uint32{259}},
	"030a" + at1200 + "00 03":               {SceneTransition, 1200, [4]uint32{0, 3}},
	"040d" + at1200 + "02 01000001":         {BootloaderDecision, 1200, [4]uint32{2, 1<<24 + 1}},
	"050b" + at1200 + "1700 01":             {PasteReceived, 1200, [4]uint32{23, 1}},
	"0608 ffffffffffffffff":                 {BootloaderTimeout, 1<<64 - 1, [4]uint32{}},
	"0710" + at1200 + "0004 0003 2003 5802": {ModeSwitch, 1200, [4]uint32{1024, 768, 800, 600}},
	"080d" + at1200 + "05000000 01":         {ModeCycle, 1200, [4]uint32{5, 1}},
}

func TestEveryKindOfEvent(t *testing.T) {
	for record, event := range examples {
		payload, want := payloadOf(record), Digest{263, 0x12345678, []Event{event}}
		if got, err := parse(payload); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", record, got, err)
		}
		le.PutUint32(payload[6+6*event.Kind:], crc32.Checksum(payload[58:len(payload)-4], crc32.MakeTable(crc32.Castagnoli)))
		if got, err := want.encode(); err != nil || !bytes.Equal(got, payload) {
			t.Errorf("%s: encoded as %x, %v", record, got, err)
		}
	}
}

func TestUnknownEventsAreSkipped(t *testing.T) {
	got, err := parse(payloadOf("0902 ffff 0000 0608" + at1200))
	if err != nil || !slices.Equal(got.Events, []Event{{Kind: BootloaderTimeout, TimestampMs: 1200}}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestFaultsRefuseThePayload(t *testing.T) {
	with := func(at int, b byte) []byte { p := payloadOf(""); p[at] = b; return p }
	for name, payload := range map[string][]byte{
		"short":          payloadOf("")[:61],
		"magic":          with(0, 's'),
		"version":        with(4, 1),
		"count":          with(9, 7),
		"hash tag":       with(52, 0x17),
		"hash length":    with(11, 5),
		"stray byte":     payloadOf("09"),
		"into trailer":   payloadOf("0902 00"),
		"short event":    payloadOf("0209" + at1200 + "03"),
		"long event":     payloadOf("0609" + at1200 + "00"),
		"unknown phase":  payloadOf("030a" + at1200 + "0004"),
		"unknown choice": payloadOf("040d" + at1200 + "03 01000000"),
	} {
		if d, err := parse(payload); err == nil {
			t.Errorf("%s: got %v", name, d)
		}
	}
}

func TestTheLatestEventsThatFitAreKept(t *testing.T) {
	var d Digest
	for row := range uint32(10) {
		d.Events = append(d.Events, Event{Kind: LineRendered, Fields: [4]uint32{row}})
	}
	payload, _ := d.encode()
	if got, err := parse(payload); err != nil || !slices.Equal(got.Events, d.Events[7:]) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, e := range []Event{{}, {Kind: LineRendered, Fields: [4]uint32{1 << 16}}} {
		if _, err := (Digest{Events: []Event{e}}).Image(); err == nil {
			t.Errorf("%v was painted", e)
		}
	}
}

func FuzzParse(f *testing.F) {
	for record := range examples {
		f.Add(payloadOf(record))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		d, err := parse(payload)
		if err != nil || len(payload) > capacity {
			return
		}
		again, _ := d.encode()
		if got, err := parse(again); err != nil || !reflect.DeepEqual(got, d) {
			t.Errorf("%v came back as %v, %v", d, got, err)
		}
	})
}
