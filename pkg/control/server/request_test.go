package server_test

import (
	"bytes"
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/schema"
	"github.com/spicectl/spicectl/schema/validate"
)

func key(params string) string { return `{"id":1,"method":"send_key","params":` + params + `}` }

var replies = []struct{ line, want string }{
	{`{"id":-9223372036854775808,"method":"status"}`, `{"id":-9223372036854775808,"ok":true`},
	{`{"id":"\u00e9\n","method":"st\u0061tus","params":null,"x":{}}` + "\r", `{"id":"\u00e9\n","ok":true`},
	{`{"id":9223372036854775808,"method":"status"}`, `{"ok":false,"error":{"code":"bad_params","message":"id: must be`},
	{`{"id":null,"method":"status"}`, `{"ok":false,"error":{"code":"bad_params","message":"id: must be`},
	{`{"ID":1,"method":"status"}`, `{"ok":false,"error":{"code":"bad_params","message":"id: required`},
	{`{"method":7,"id":2}`, `{"id":2,"ok":false,"error":{"code":"bad_params","message":"method: required`},
	{`{"id":2,"method":"status","method":"paste"}`, `method: given twice`},
	{`{"id":2,"method":"status"`, `{"id":2,"ok":false,"error":{"code":"bad_params","message":"the line is not JSON`},
	{`{"id":2,"method":"status"} {}`, `nothing more`},
	{"{\"method\":\"\xff\",\"id\":2}", `invalid UTF-8`},
	{`[1]`, `must be a JSON object`},
	{`{"id":2,"method":"status","x":` + strings.Repeat("[", 20000), `max depth`},
	{`{"id":2,"method":"Status"}`, `unknown_method`},
	{key(`[]`), `params: must be an object`},
	{key(`{"scancode":28,"STATE":"up"}`), `"bad_params","message":"params: needs the field state`},
	{key(`{"scancode":28,"state":"sideways"}`), `"bad_state","message":"params.state: must be one of`},
	{key(`{"scancode":28,"state":1}`), `"bad_params","message":"params.state: must be a string`},
	{key(`{"scancode":-1,"state":"sideways"}`), `"bad_params"`},
	{key(`{"scancode":28,"state":"up","state":"down"}`), `"bad_params","message":"params.state: is given twice`},
	{key(`{"scancode":65536,"state":"up"}`), `params.scancode: must be an integer from 0 to 511 or from 57344 to 57599, and is 65536`},
	{key(`{"scancode":4096,"state":"up"}`), `"bad_params","message":"params.scancode`},
	{key(`{"scancode":1.5,"state":"up"}`), `params.scancode: must be an integer`},
	{key(`{"scancode":1e9999999,"state":"up"}`), `and is 1e9999999`},
	{key(`{"scancode":28,"state":"up","x":1e9999999}`), `"ok":true,"result":{}}`},
	{`{"id":1,"method":"screenshot","params":{"format":null,"surface_id":null}}`, `"format":"png"`},
	{`{"id":1,"method":"screenshot","params":{"format":"gif"}}`, `unsupported_format`},
	{`{"id":1,"method":"subscribe","params":{"events":[` + strings.Repeat(`"",`, 1024) + `""]}}`, `at most 1024`},
	{`{"id":1,"method":"unsubscribe","params":{"events":["latency"]}}`, `{"unsubscribed":[]}`},
}

func TestReplies(t *testing.T) {
	path, _ := serve(t, &backend{})
	p := greet(t, path)
	for _, c := range replies {
		p.send("", c.line)
		p.expect(c.want)
	}
	p.send("\ufeff" + `{"id":"marked","method":"status"}`)
	p.expect(`{"id":"marked","ok":true`)
}

func TestWholeNumbersMayHaveAPoint(t *testing.T) {
	b := &backend{}
	got := make(chan uint16, 1)
	defer b.keys.Listen(func(p control.SendKeyParams) { got <- p.Scancode })()
	path, _ := serve(t, b)
	p := greet(t, path)
	for text, want := range map[string]uint16{"28.0": 28, "0.28e2": 28, "-0": 0} {
		p.send(key(`{"scancode":` + text + `,"state":"up"}`))
		p.expect(`"ok":true`)
		if code := <-got; code != want {
			t.Errorf("%s came as %d", text, code)
		}
	}
}

func TestLineLimit(t *testing.T) {
	path, _ := serve(t, &backend{})
	p := greet(t, path)
	_, _ = p.Write(bytes.Repeat([]byte("x"), 100<<20+64<<10))
	p.expect(`{"ok":false,"error":{"code":"bad_params"`, "longer than 104857600")
	p.expectEnd()
}

func TestStreamedBytes(t *testing.T) {
	for _, size := range []int{0, 1, 2, 3, 4, 5, 7, 100, 49151, 49152, 1<<20 + 1} {
		b := &backend{picture: make([]byte, size)}
		_, _ = rand.NewChaCha8([32]byte{}).Read(b.picture)
		path, _ := serve(t, b)
		p := greet(t, path)
		p.send(`{"id":1,"method":"screenshot"}`)
		p.expect(`"data_base64":"` + base64.StdEncoding.EncodeToString(b.picture) + `"}`)
	}
}

// FuzzLine checks that any line gets one valid reply, and leaves the connection usable.
func FuzzLine(f *testing.F) {
	for _, c := range replies {
		f.Add(c.line)
	}
	path, _ := serve(f, &backend{})
	judge := validate.New(schema.FS)
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Contains(line, "\n") || strings.Trim(line, " \t\r") == "" {
			t.Skip()
		}
		p := greet(t, path)
		p.send(line)
		_ = p.CloseWrite()
		if err := judge.JSON(schema.ResponseRef, []byte(p.expect("\n"))); err != nil {
			t.Fatal(err)
		}
		p.expectEnd()
	})
}
