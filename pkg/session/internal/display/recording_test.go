package display

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

// A recording is a real server's display messages, each as a type, a size and a body, followed
// by that server's own picture as a PNG in a message of type 0. The whole is gzipped.

func recordingPath(name string) string { return filepath.Join("testdata", name+".rec.gz") }

func saveRecording(t *testing.T, name string, messages []wire.Message, truth image.Image) {
	var picture, out bytes.Buffer
	lab.Check(t, (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&picture, toRGBA(truth)))
	z := lab.Must(gzip.NewWriterLevel(&out, gzip.BestCompression))(t)
	for _, m := range slices.Concat(messages, []wire.Message{{Body: picture.Bytes()}}) {
		lab.Must(z.Write(wire.Body{}.U16(m.Type).U32(uint32(len(m.Body))).Bytes(m.Body)))(t)
	}
	lab.Check(t, z.Close())
	lab.Check(t, os.WriteFile(recordingPath(name), out.Bytes(), 0o644))
}

func loadRecording(t testing.TB, name string) (messages []wire.Message, truth image.Image) {
	z := lab.Must(gzip.NewReader(bytes.NewReader(lab.Must(os.ReadFile(recordingPath(name)))(t))))(t)
	r := wire.NewReader(lab.Must(io.ReadAll(z))(t))
	for r.Len() > 0 {
		messages = append(messages, wire.Message{Type: r.U16(), Body: r.Bytes(int(r.U32()))})
	}
	lab.Check(t, r.Err())
	last := len(messages) - 1
	return messages[:last], lab.Must(png.Decode(bytes.NewReader(messages[last].Body)))(t)
}

// resembles is the check for lossy pictures: no 8×8 block is off by more than 12 in 255 on average.
func resembles(got, want image.Image) error {
	if got.Bounds() != want.Bounds() {
		return fmt.Errorf("a picture of %v, want %v", got.Bounds(), want.Bounds())
	}
	a, b := toRGBA(got), toRGBA(want)
	errs := map[image.Point]int{}
	for i, v := range a.Pix {
		if d := int(v) - int(b.Pix[i]); d != 0 {
			block := image.Pt(i%a.Stride/4, i/a.Stride).Div(8)
			if errs[block] += max(d, -d); errs[block] > 12*8*8*3 {
				return fmt.Errorf("the block at %v is far from the truth", block.Mul(8))
			}
		}
	}
	return nil
}

func expectImages(t *testing.T, s *Set, encodings ...string) {
	t.Helper()
	for _, name := range encodings {
		if images := s.Stats().Images; images[name] == 0 {
			t.Errorf("the server sent no %s image, only %v", name, images)
		}
	}
}

func TestRecordings(t *testing.T) {
	for _, c := range slices.Concat(desktopCases, qemuCases, []desktopCase{videoCase}) {
		t.Run(c.name, func(t *testing.T) {
			messages, truth := loadRecording(t, c.name)
			s := play(t, messages...)
			lab.Check(t, c.compare(s.shown(t), truth))
			expectImages(t, s, c.sends...)
			if c.name == "mjpeg" && (s.Stats().Frames == 0 || lab.Diff(s.shown(t), truth) == nil) {
				t.Error("the recording does not end on a frame of video")
			}
			if s.shared.clear(); s.budget.Used() != 0 {
				t.Errorf("%d bytes of the budget were not given back", s.budget.Used())
			}
		})
	}
}
