// Package digest reads and paints the visual digest: a QR code in which a test guest reports
// what it has seen. The format is shakenfist/visual-digest-rust's, version 2. The package
// knows pixels and the screen, but no SPICE messages and no control protocol.
package digest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
)

// Digest is one report from the guest.
type Digest struct {
	Frame  uint32  // rises with each new report
	Hash   uint32  // the guest's CRC-32C of the rest of its screen
	Events []Event // the latest, oldest first
}

// Event is something that happened in the guest.
type Event struct {
	Kind        Kind
	TimestampMs uint64
	Fields      [4]uint32 // as its kind lists them
}

// Kind is an event's tag.
type Kind uint8

// The kinds of event, and their fields.
const (
	Keypress           Kind = 1 + iota // character, scancode
	LineRendered                       // row
	SceneTransition                    // from, to: indices into Phases
	BootloaderDecision                 // index into Choices, attempt
	PasteReceived                      // length, whether it was correct
	BootloaderTimeout                  //
	ModeSwitch                         // requested width and height, applied width and height
	ModeCycle                          // count, whether it was interrupted
)

// The names of the values in a scene transition and a bootloader decision.
var (
	Phases  = [...]string{"awaiting", "booting", "parked", "stream_exercise"}
	Choices = [...]string{"retry", "ignore", "abort"}
)

// A field is a little-endian number of so many bytes, below a limit.
type field struct {
	size  int
	limit uint64
}

var (
	flag, u16, u32 = field{1, 1 << 8}, field{2, 1 << 16}, field{4, 1 << 32}
	phase, choice  = field{1, uint64(len(Phases))}, field{1, uint64(len(Choices))}

	layouts = [...][]field{
		Keypress: {u16, u16}, LineRendered: {u16}, SceneTransition: {phase, phase}, BootloaderDecision: {choice, u32},
		PasteReceived: {u16, flag}, BootloaderTimeout: {}, ModeSwitch: {u16, u16, u16, u16}, ModeCycle: {u32, flag},
	}
)

func (k Kind) known() bool { return k >= Keypress && k <= ModeCycle }

const (
	magic = "SXDG\x02" // with the version

	// After the header comes a running hash for each kind of event, which we do not report.
	headerSize, hashes, firstHashTag, hashSize = 10, 8, 0x11, 6

	eventsAt    = headerSize + hashes*hashSize
	trailerSize = 4
	capacity    = 106
)

var le = binary.LittleEndian

// parse skips events of unknown kinds. Any other fault refuses the whole payload.
func parse(payload []byte) (Digest, error) {
	if len(payload) < eventsAt+trailerSize || string(payload[:len(magic)]) != magic || payload[headerSize-1] < hashes {
		return Digest{}, errors.New("not a digest of version 2")
	}
	for i := range hashes {
		if record := payload[headerSize+i*hashSize:]; record[0] != byte(firstHashTag+i) || record[1] != hashSize-2 {
			return Digest{}, fmt.Errorf("running hash %d has the wrong tag or length", i)
		}
	}
	end := len(payload) - trailerSize
	d := Digest{Frame: le.Uint32(payload[len(magic):]), Hash: le.Uint32(payload[end:])}
	for rest := payload[eventsAt:end]; len(rest) > 0; {
		if len(rest) < 2 || int(rest[1]) > len(rest)-2 {
			return Digest{}, errors.New("an event runs into the trailer")
		}
		kind, value := Kind(rest[0]), rest[2:][:rest[1]]
		if rest = rest[2+len(value):]; !kind.known() {
			continue
		}
		e, err := parseEvent(kind, value)
		if err != nil {
			return Digest{}, err
		}
		d.Events = append(d.Events, e)
	}
	return d, nil
}

func parseEvent(kind Kind, value []byte) (Event, error) {
	missing := 0
	number := func(size int) uint64 {
		var b [8]byte
		n := copy(b[:size], value)
		value, missing = value[n:], missing+size-n
		return le.Uint64(b[:])
	}
	e := Event{Kind: kind, TimestampMs: number(8)}
	for i, f := range layouts[kind] {
		e.Fields[i] = uint32(number(f.size))
	}
	if missing > 0 || len(value) > 0 {
		return e, fmt.Errorf("an event of kind %d has the wrong length", kind)
	}
	return e, e.check()
}

func (e Event) check() error {
	if !e.Kind.known() {
		return fmt.Errorf("no event is of kind %d", e.Kind)
	}
	for i, f := range layouts[e.Kind] {
		if uint64(e.Fields[i]) >= f.limit {
			return fmt.Errorf("field %d of an event of kind %d is %d, and must be below %d", i, e.Kind, e.Fields[i], f.limit)
		}
	}
	return nil
}

func (e Event) record() []byte {
	b := le.AppendUint64([]byte{byte(e.Kind), 0}, e.TimestampMs)
	for i, f := range layouts[e.Kind] {
		b = le.AppendUint32(b, e.Fields[i])[:len(b)+f.size]
	}
	b[1] = byte(len(b) - 2)
	return b
}

// encode keeps as many of the latest events as fit. The running hashes cover them all.
func (d Digest) encode() ([]byte, error) {
	var (
		running [hashes]uint32
		records [][]byte
		size    = eventsAt + trailerSize
	)
	for _, e := range d.Events {
		if err := e.check(); err != nil {
			return nil, err
		}
		record := e.record()
		running[e.Kind-1] = crc32.Update(running[e.Kind-1], crc32.MakeTable(crc32.Castagnoli), record)
		for records, size = append(records, record), size+len(record); size > capacity; records = records[1:] {
			size -= len(records[0])
		}
	}
	b := append(le.AppendUint32([]byte(magic), d.Frame), byte(hashes+len(records)))
	for i, hash := range running {
		b = le.AppendUint32(append(b, byte(firstHashTag+i), hashSize-2), hash)
	}
	return le.AppendUint32(append(b, slices.Concat(records...)...), d.Hash), nil
}
