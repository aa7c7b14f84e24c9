package server_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
)

// jam subscribes, and emits lone events that are far more than the socket holds.
func jam(t *testing.T, b *backend, p *peer) (expectEvents func()) {
	p.send(`{"id":1,"method":"subscribe","params":{"events":["paste_completed"]}}`)
	p.expect(`"ok":true`)
	p.send(`{"id":2,"method":"status"}`)
	p.expect(`"id":2`)
	const events = 5
	id := func(i int) string { return fmt.Sprintf(`"%d%s"`, i, strings.Repeat("x", 700_000)) }
	for i := range events {
		var e control.PasteCompletedEvent
		if err := e.RequestID.UnmarshalJSON([]byte(id(i))); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Millisecond)
		b.pastes.Emit(e)
	}
	return func() {
		for i := range events {
			p.expect(`{"event":"paste_completed","data":{"request_id":`+id(i), "}}\n")
		}
	}
}

func TestLoneEventsNeitherWaitNorBreak(t *testing.T) {
	b := &backend{}
	path, _ := serve(t, b)
	jam(t, b, greet(t, path))()
}

func TestAKeyDoesNotWaitForItsReplyToBeRead(t *testing.T) {
	b := &backend{}
	sent := make(chan uint16, 1)
	defer b.keys.Listen(func(p control.SendKeyParams) { sent <- p.Scancode })()
	path, _ := serve(t, b)
	p := greet(t, path)
	expectEvents := jam(t, b, p)
	p.send(key(`{"scancode":28,"state":"up"}`))
	select {
	case <-sent:
	case <-time.After(lab.Patience):
		t.Fatal("the key was not sent")
	}
	expectEvents()
	p.expect(`{"id":1,"ok":true`)
}

func TestAKeyIsAnsweredBeforeItIsSent(t *testing.T) {
	b := &backend{}
	answered := make(chan struct{})
	defer b.keys.Listen(func(control.SendKeyParams) { <-answered })()
	path, _ := serve(t, b)
	p := greet(t, path)
	defer close(answered)
	p.send(key(`{"scancode":28,"state":"up"}`))
	p.expect(`{"id":1,"ok":true`)
}
