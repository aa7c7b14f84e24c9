package validate_test

import (
	"strings"
	"testing"

	"github.com/spicectl/spicectl/schema"
	"github.com/spicectl/spicectl/schema/validate"
)

func TestJSON(t *testing.T) {
	v := validate.New(schema.FS)
	sendKey, err := schema.LoadVerb(schema.FS, "send_key")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ ref, text, want string }{
		{sendKey.ParamsRef(), `{"scancode": 28.0, "state": "up", "other": [1]}`, ""},
		{sendKey.ParamsRef(), `{"scancode": "28", "state": 1}`, "scancode: expected integer, but got string; state: expected string"},
		{sendKey.ParamsRef(), `{"scancode": 1e9999999, "state": "up"}`, "out of range"},
		{sendKey.ParamsRef(), `{"scancode": ` + strings.Repeat("9", 1<<20) + `}`, "out of range"},
		{schema.ResponseRef, `{"id": 9223372036854775807, "ok": true, "result": {}}`, ""},
		{schema.ResponseRef, `{"id": 9223372036854775808, "ok": true, "result": {}}`, "id: must be <="},
		{schema.ResponseRef, `{"ok": true, "result": {}}`, "'id'"},
		{schema.ResponseRef, `{"ok": false, "error": {"code": "busy"}}`, "error: missing properties: 'message'"},
	} {
		got := ""
		if err := v.JSON(c.ref, []byte(c.text)); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%.80s: got %q, want %q", c.text, got, c.want)
		}
	}
}
