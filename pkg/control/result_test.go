package control_test

import (
	"encoding/base64"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/spicectl/spicectl/pkg/control"
)

func TestDecodeResultEqualsAPlainDecoder(t *testing.T) {
	picture := make([]byte, 50_001)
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
	} {
		for _, kind := range []reflect.Type{reflect.TypeFor[control.ScreenshotResult](), reflect.TypeFor[map[string]any]()} {
			got, want := reflect.New(kind).Interface(), reflect.New(kind).Interface()
			err, plainErr := control.DecodeResult([]byte(text), got), json.Unmarshal([]byte(text), want)
			if (err == nil) != (plainErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
				t.Errorf("%.40s as %v: %v, against %v", text, kind, err, plainErr)
			}
		}
	}
}
