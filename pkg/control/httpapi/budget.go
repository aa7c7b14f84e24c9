package httpapi

import (
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
)

// What the requests in flight may hold together, so that many clients cost little more than one.
const (
	maxBodies   = 2 * dispatch.MaxRequest // bytes, beyond freeBody of each
	freeBody    = 64 << 10                // so that large requests never keep out a key
	maxPictures = 8                       // further requests for one wait their turn
	// stall is how long a client may leave a body unsent or a result unread.
	stall = 30 * time.Second
)

// body reads a request's body, and counts it against what all requests share.
type body struct {
	io.Reader
	shared        *atomic.Int64
	size, charged int64
}

var errBodies = control.Errorf(control.ErrQueueFull, "the requests in flight already hold %d bytes", maxBodies)

func (b *body) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.size += int64(n); b.size > freeBody {
		if b.charged += int64(n); b.shared.Add(int64(n)) > maxBodies {
			return n, errBodies
		}
	}
	return n, err
}

func (b *body) free() {
	b.shared.Add(-b.charged)
	b.charged = 0
}

// readAll gives up on a client that stalls.
func (b *body) readAll(w http.ResponseWriter) ([]byte, error) {
	conn := http.NewResponseController(w)
	_ = conn.SetReadDeadline(time.Now().Add(stall))
	text, err := io.ReadAll(b)
	if err != nil {
		// A client that is cut off while it sends would never see the refusal.
		b.free()
		_, _ = io.Copy(io.Discard, b.Reader)
		return nil, err
	}
	_ = conn.SetReadDeadline(time.Time{}) // it would end a long wait
	return text, nil
}
