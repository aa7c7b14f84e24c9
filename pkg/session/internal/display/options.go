package display

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// Options says what to ask of the server. The zero value asks for exact pixels.
type Options struct {
	// Lossy behaves as an ordinary viewer does: the server may send JPEG images and MJPEG video.
	Lossy bool
	// Compression replaces the usual preference, unless it is zero.
	Compression wire.Compression
}

// compressionNames is in the order of the wire's numbers, from one.
var compressionNames = []string{"off", "auto-glz", "auto-lz", "quic", "glz", "lz", "lz4"}

// ParseCompression reads a compression's name, as viewers spell it. An empty name gives zero.
func ParseCompression(name string) (wire.Compression, error) {
	i := slices.Index(compressionNames, name)
	if i < 0 && name != "" {
		return 0, fmt.Errorf("unknown compression %q; use one of %s", name, strings.Join(compressionNames, ", "))
	}
	return wire.Compression(i + 1), nil
}

// Caps returns the capabilities to announce when linking a display channel.
func Caps(o Options) []uint {
	// MULTI_CODEC with no codec is what stops a server from turning video into lossy streams.
	caps := []uint{wire.DisplayCapMonitorsConfig, wire.DisplayCapLZ4, wire.DisplayCapPrefCompression, wire.DisplayCapMultiCodec}
	if o.Lossy {
		caps = append(caps, wire.DisplayCapMJPEG, wire.DisplayCapSizedStream)
	}
	return caps
}

// preferences returns the compressions to ask for, in order. A server uses JPEG only where it
// would use QUIC, so LZ and LZ4 are exact; one without LZ4 ignores it, and stays with LZ.
func (o Options) preferences() []wire.Compression {
	switch {
	case o.Compression == 0 && o.Lossy:
		return []wire.Compression{wire.CompressionAutoGLZ}
	case o.Compression == 0 || o.Compression == wire.CompressionLZ4:
		return []wire.Compression{wire.CompressionLZ, wire.CompressionLZ4}
	}
	return []wire.Compression{o.Compression}
}

// What the server may have us keep, in pixels.
const (
	cachePixels      = 2 << 20 // room for a 1920×1080 wallpaper, which a guest would else send for each repaint
	lossyCachePixels = 16 << 20
	windowPixels     = 4 << 20
)

// Greeting returns what a display channel must send first: the preferences, so that they govern
// the first picture, and DISPLAY_INIT.
func (o Options) Greeting(peerHas func(capability uint) bool) (messages []wire.Message) {
	window := int32(1) // no image fits, so the server uses LZ in place of GLZ
	for _, c := range o.preferences() {
		if c == wire.CompressionGLZ || c == wire.CompressionAutoGLZ {
			window = windowPixels
		}
		if peerHas(wire.DisplayCapPrefCompression) {
			messages = append(messages, wire.Message{Type: wire.DisplayPreferredCompression, Body: []byte{byte(c)}})
		}
	}
	cache := uint64(cachePixels)
	if o.Lossy {
		cache = lossyCachePixels
	}
	const shared = 1 // every channel names the same cache and the same window
	return append(messages, wire.Message{Type: wire.DisplayInit, Body: wire.Body{}.U8(shared).U64(cache).U8(shared).I32(window)})
}
