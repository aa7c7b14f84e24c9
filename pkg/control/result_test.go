package control_test

import (
	"bytes"
	"encoding/base64"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/spicectl/spicectl/pkg/control"
)

func TestReadResultEqualsAPlainDecoder(t *testing.T) {
	const blockText = 128 << 10 // fills one of the lifter's blocks
	picture := make([]byte, 250_001)
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture)
	large := base64.StdEncoding.EncodeToString(picture)
	for _, text := range []string{
		`{"width":1,"data_base64":"` + large + `","height":2}`,
		`{"data_base64": "` + large + `"}`,
		`{"data_base64":"` + strings.ReplaceAll(large, "/", `\/`) + `"}`,
		`{"data_base64":"","format":"` + large + `"}`,
		`{"format":"\"data_base64\":\"` + large + `"}`,
		`{"data_base64":"?` + large + `"}`,
		`{"data_base64":"` + large,
		`{"data_base64":"` + large[:200_001] + `\u0041` + large[200_002:] + `"}`,
		`{"data_base64":"` + large[:200_000] + `AA==` + large[200_000:] + `"}`,
		`{"data_base64":"` + large[:len(large)-1] + `"}`,
		`{"data_base64":"` + large[:blockText] + `"}`,
		`{"x":{"data_base64":"` + large + `"}}`,
	} {
		for _, kind := range []reflect.Type{reflect.TypeFor[control.ScreenshotResult](), reflect.TypeFor[map[string]any]()} {
			want := reflect.New(kind).Interface()
			plainErr := json.Unmarshal([]byte(text), want)
			for _, most := range []int{7, 50_000, 10_000_000} {
				var parts []io.Reader
				for part := range slices.Chunk([]byte(text), most) {
					parts = append(parts, bytes.NewReader(part))
				}
				got := reflect.New(kind).Interface()
				err := control.ReadResult(io.MultiReader(parts...), got)
				if (err == nil) != (plainErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
					t.Errorf("%.40s as %v in parts of %d: %v, against %v", text, kind, most, err, plainErr)
				}
			}
		}
	}
}
