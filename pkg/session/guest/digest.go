package guest

import (
	"fmt"
	"image"

	"github.com/spicectl/spicectl/pkg/internal/digest"
)

type (
	// Digest is a report that a test guest paints as a QR code: a frame counter, a hash and events.
	Digest = digest.Digest
	// DigestEvent is a kind, a timestamp, and the fields that the kind lists.
	DigestEvent = digest.Event
	// DigestKind is the tag of a [DigestEvent].
	DigestKind = digest.Kind
)

// The kinds of [DigestEvent], and their fields.
const (
	DigestKeypress           = digest.Keypress           // character, scancode
	DigestLineRendered       = digest.LineRendered       // row
	DigestSceneTransition    = digest.SceneTransition    // from, to: 0 awaiting, 1 booting, 2 parked, 3 stream exercise
	DigestBootloaderDecision = digest.BootloaderDecision // 0 retry, 1 ignore or 2 abort; attempt
	DigestPasteReceived      = digest.PasteReceived      // length, 1 if correct
	DigestBootloaderTimeout  = digest.BootloaderTimeout
	DigestModeSwitch         = digest.ModeSwitch // requested width and height, applied width and height
	DigestModeCycle          = digest.ModeCycle  // count, 1 if interrupted
)

// PaintDigest paints report in the usual corner, with as many of its latest events as fit.
// It takes many draws, so a client sees the code half painted, as it does with a real guest.
func (d *Display) PaintDigest(report Digest) error {
	code, err := report.Image()
	if err != nil {
		return err
	}
	defer d.guest.change()()
	corner := digest.Corner(d.screen.bounds.Size())
	if !corner.In(d.screen.bounds) {
		return fmt.Errorf("a screen of %d×%d pixels has no room for a digest", d.screen.bounds.Dx(), d.screen.bounds.Dy())
	}
	const rows = 4
	for y := 0; y < corner.Dy(); y += rows {
		d.draw(corner.Min.Add(image.Pt(0, y)), code.SubImage(image.Rect(0, y, corner.Dx(), y+rows)))
	}
	return nil
}
