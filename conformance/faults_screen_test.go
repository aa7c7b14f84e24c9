package conformance

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/draw"
	"image/png"
	"slices"

	"github.com/spicectl/spicectl/conformance/internal/match"
)

// repaints changes the pixels of each PNG or RGBA picture, which f gets as R, G, B, A bytes.
func repaints(f func(pix []byte)) mutation {
	return edits(`"data_base64"`, func(result map[string]any) {
		data, _ := base64.StdEncoding.DecodeString(result["data_base64"].(string))
		if file, err := png.Decode(bytes.NewReader(data)); err == nil {
			m := image.NewNRGBA(file.Bounds())
			draw.Draw(m, m.Rect, file, image.Point{}, draw.Src)
			f(m.Pix)
			var out bytes.Buffer
			_ = (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&out, m)
			data = out.Bytes()
		} else {
			f(data)
		}
		result["data_base64"] = base64.StdEncoding.EncodeToString(data)
	})
}

func stalePictures(m *mutant) {
	var first any
	edits(`"data_base64"`, func(result map[string]any) {
		if first == nil {
			first = result["data_base64"]
		}
		result["data_base64"] = first
	})(m)
}

var _ = []bool{
	faulty("status-surfaces", "keeps the first size", hangs("until"), replies(`"width":200`, `"width":328`)),
	faulty("status-agent", "always has an agent", replies(`"agent_connected":false`, `"agent_connected":true`)),
	faulty("status-connected", "is always connected", replies(`"spice_connected":false`, `"spice_connected":true`)),
	faulty("status-first-display", "counts from 1", replies(`"channel_id":0`, `"channel_id":1`)),
	faulty("status-primary-first", "lists an off-screen surface first", edits(`"surfaces":\[\{`, func(result map[string]any) {
		offScreen, _, _ := match.Decode(`{"channel_id":0,"surface_id":1,"width":8,"height":8}`)
		result["surfaces"] = slices.Insert(result["surfaces"].([]any), 0, offScreen)
	})),
	faulty("status-painted", "lists an unpainted surface", replies(`"surfaces":\[\]`, `"surfaces":[{"channel_id":0,"surface_id":0,"width":200,"height":120}]`)),

	faulty("screenshot-formats", "swaps red and blue", hangs("guest screenshot"), repaints(func(pix []byte) {
		for i := 0; i < len(pix); i += 4 {
			pix[i], pix[i+2] = pix[i+2], pix[i]
		}
	})),
	faulty("screenshot-formats", "breaks its base64", replies(`("data_base64":".{76})`, `$1\n`)),
	faulty("screenshot-formats/png", "gives raw pixels by default", requests(`"screenshot","params":\{\}`, `"screenshot","params":{"format":"rgba"}`)),
	faulty("screenshot-exact", "is one level out in the last pixel", hangs("guest screenshot"), repaints(func(pix []byte) { pix[len(pix)-2] ^= 1 })),
	faulty("screenshot-exact/rgba", "is not opaque", hangs("guest screenshot"), repaints(func(pix []byte) { pix[3] = 0 })),
	faulty("screenshot-errors", "ignores the surface's id", requests(`4000000000`, `0`)),
	faulty("screenshot-format-first", "checks the surface first", requests(`"bmp"`, `"png"`)),
	faulty("screenshot-fresh", "serves an old picture", stalePictures),
	faulty("screenshot-unpainted", "serves black", repaints(func(pix []byte) { clear(pix) })),
}
