package display

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"image"
	"os"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/session/guest"
	"github.com/spicectl/spicectl/pkg/session/internal/wire"
)

var moreScenes = flag.Int("scenes", 0, "compare this many more scenes with spice-gtk")

const keptScenes, sceneCells, sceneSums = 4, sheetSide * 19, "testdata/spice-gtk.sha256"

func sceneSum(seed uint64, m image.Image) string {
	return fmt.Sprintf("%x  scene %d\n", sha256.Sum256(toRGBA(m).Pix), seed)
}

// serve starts a guest that says messages to each client's display channel.
func serve(t testing.TB, messages []wire.Message) *guest.Guest {
	return guest.New(t, guest.Options{Blank: true, OnChannel: func(ch *guest.Channel) {
		if ch.ID == guest.DisplayChannel(0) {
			for _, m := range messages {
				ch.Send(m.Type, m.Body)
			}
		}
	}})
}

func TestScenesEqualSpiceGTK(t *testing.T) {
	lab.Need(t, "spicy-screenshot")
	var sums string
	for seed := range uint64(keptScenes + *moreScenes) {
		messages := buildScene(seed, sceneCells)
		g := serve(t, messages)
		want := toRGBA(lab.Must(lab.SpicyScreenshot(g.URL()))(t))
		g.Close()
		got := toRGBA(play(t, messages...).shown(t))
		for i := 0; i < sceneCells && !bytes.Equal(got.Pix, want.Pix); i++ {
			at, kind, format := sceneCell(i)
			if err := lab.Diff(got.SubImage(at), want.SubImage(at)); err != nil {
				t.Errorf("scene %d, cell %d, %s on format %d: %v", seed, i, wire.DisplayName(kind), format, err)
			}
		}
		if seed < keptScenes {
			sums += sceneSum(seed, want)
		}
	}
	if *update {
		lab.Check(t, os.WriteFile(sceneSums, []byte(sums), 0o644))
	}
}

func TestScenesEqualSpiceGTKAsRecorded(t *testing.T) {
	var sums string
	for seed := range uint64(keptScenes) {
		sums += sceneSum(seed, play(t, buildScene(seed, sceneCells)...).shown(t))
	}
	if want := string(lab.Must(os.ReadFile(sceneSums))(t)); sums != want {
		t.Errorf("our pictures hash to\n%sand spice-gtk's to\n%s", sums, want)
	}
}
