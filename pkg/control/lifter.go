package control

import (
	"bytes"
	"sync"

	"github.com/segmentio/asm/base64"
)

const (
	payloadField = "data_base64"
	// head is how much JSON is worth the lifting, and how far into it a picture may start.
	head      = 16 << 10
	blockSize = 96 << 10
)

var (
	payloadOpening = []byte(`"` + payloadField + `":"`)
	blocks         = sync.Pool{New: func() any { return new([blockSize]byte) }}
)

// A lifter gathers JSON as it comes, but decodes a large picture in it at once, and leaves an empty
// string. Holding that as text would take several times as long. Whatever is unusual stays in.
type lifter struct {
	text    bytes.Buffer
	looked  bool
	start   int      // of the picture's string in text, while its end is still to come
	decoded [][]byte // in blocks
}

func (l *lifter) Write(p []byte) (int, error) {
	l.text.Write(p)
	if !l.looked && l.text.Len() >= head {
		l.looked = true
		if at := bytes.Index(l.text.Bytes()[:head], payloadOpening); at >= 0 {
			l.start = at + len(payloadOpening)
		}
	}
	if l.start > 0 {
		l.lift()
	}
	return len(p), nil
}

func (l *lifter) lift() {
	rest := l.text.Bytes()[l.start:]
	n := bytes.IndexByte(rest, '"')
	ended := n >= 0
	if !ended { // the last group, which may have padding, waits for the quote
		n = max(len(rest)-1, 0) / 4 * 4
	}
	done := l.decode(rest[:n], ended)
	l.text.Truncate(l.start)
	if done < n {
		rest = bytes.Clone(rest)
		l.text.WriteString(base64.StdEncoding.EncodeToString(l.payload()))
	}
	if l.text.Write(rest[done:]); ended || done < n {
		l.start = 0
	}
}

// decode returns how much of text it took, which is less than all if that is not plain base64.
func (l *lifter) decode(text []byte, mayPad bool) (done int) {
	for done < len(text) {
		if len(l.decoded) == 0 || len(l.decoded[len(l.decoded)-1]) == blockSize {
			l.decoded = append(l.decoded, blocks.Get().(*[blockSize]byte)[:0])
		}
		block := &l.decoded[len(l.decoded)-1]
		room := (*block)[len(*block):blockSize]
		part := text[done:min(len(text), done+len(room)/3*4)]
		last := mayPad && done+len(part) == len(text)
		if len(part)%4 != 0 {
			break
		}
		n, err := base64.StdEncoding.Decode(room, part)
		if err != nil || n != len(part)/4*3 && !last {
			break
		}
		*block, done = (*block)[:len(*block)+n], done+len(part)
	}
	return done
}

// payload takes the lifted bytes, which are nil if there are none.
func (l *lifter) payload() (data []byte) {
	if len(l.decoded) > 0 {
		data = bytes.Join(l.decoded, nil)
	}
	for _, block := range l.decoded {
		blocks.Put((*[blockSize]byte)(block[:blockSize]))
	}
	l.decoded = nil
	return data
}
