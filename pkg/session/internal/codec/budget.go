package codec

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
	"github.com/spicectl/spicectl/pkg/session/pixel"
)

// DefaultBudget has room for the largest surface, an image of that size, and the caches.
const DefaultBudget = 1 << 30

// Budget bounds the memory that a server can make us hold in decoders, caches and surfaces.
// It is safe for concurrent use.
type Budget struct {
	limit int64
	used  atomic.Int64
}

// NewBudget returns a budget of so many bytes.
func NewBudget(limit int) *Budget { return &Budget{limit: int64(limit)} }

// Used returns the number of bytes taken.
func (b *Budget) Used() int { return int(b.used.Load()) }

// Take sets n bytes aside, or refuses them as unsupported.
func (b *Budget) Take(n int) error {
	for {
		used := b.used.Load()
		if int64(n) > b.limit-used {
			return wire.Unsupported("%d more bytes of pictures would pass the memory budget of %d, of which %d are in use",
				n, b.limit, used)
		}
		if b.used.CompareAndSwap(used, used+int64(n)) {
			return nil
		}
	}
}

// Give returns n bytes that were taken.
func (b *Budget) Give(n int) { b.used.Add(-int64(n)) }

// NewImage checks a size and returns a black picture that counts until Free.
func (b *Budget) NewImage(width, height int) (*pixel.Image, error) {
	if err := wire.CheckSize(width, height); err != nil {
		return nil, err
	}
	if err := b.Take(4 * width * height); err != nil {
		return nil, err
	}
	return pixel.New(width, height), nil
}

// Clone returns a copy of m that counts until Free.
func (b *Budget) Clone(m *pixel.Image) (*pixel.Image, error) {
	c, err := b.NewImage(m.Width, m.Height)
	if err != nil {
		return nil, err
	}
	c.Alpha = m.Alpha
	for y := range m.Height {
		copy(c.Row(y), m.Row(y))
	}
	return c, nil
}

// Free stops counting a picture from NewImage or Clone. Its pixels stay readable.
func (b *Budget) Free(m *pixel.Image) { b.Give(4 * m.Width * m.Height) }

// slack is the spare capacity of every buffer, which lets short copies move whole blocks.
const slack = 64

// buffer is memory on loan from the pools. It goes back when its last user releases it.
type buffer struct {
	bytes  []byte
	budget *Budget
	users  atomic.Int32
}

// pools holds idle buffers by size class. The collector empties it, so an idle session
// does not keep a buffer the size of its first frame.
var pools [4 * bits.UintSize]sync.Pool

// sizeClass rounds n up by less than a quarter.
func sizeClass(n int) (class, size int) {
	n = max(n, 256) - 1
	shift := bits.Len(uint(n)) - 3
	return 4*shift + n>>shift&3, (n>>shift + 1) << shift
}

// borrow lends n arbitrary bytes.
func (b *Budget) borrow(n int) (*buffer, error) {
	class, size := sizeClass(n + slack)
	if err := b.Take(size); err != nil {
		return nil, err
	}
	buf, ok := pools[class].Get().(*buffer)
	if !ok {
		buf = &buffer{bytes: make([]byte, size)}
	}
	buf.bytes, buf.budget = buf.bytes[:n], b
	buf.users.Store(1)
	return buf, nil
}

func (b *buffer) retain() { b.users.Add(1) }

func (b *buffer) release() {
	if b.users.Add(-1) == 0 {
		class, size := sizeClass(cap(b.bytes))
		b.budget.Give(size)
		pools[class].Put(b)
	}
}
