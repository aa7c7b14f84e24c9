package mcpserver_test

import (
	"context"
	"fmt"
	"image"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/inproc"
	"github.com/spicectl/spicectl/pkg/control/mcpserver"
	"github.com/spicectl/spicectl/pkg/session/target"
)

// agent serves a VM, and returns a function that calls a tool without waiting for its reply.
func agent(t *testing.T, vm *lab.VM, layout string) (call func(tool, arguments string)) {
	ours, theirs := mcp.NewInMemoryTransports()
	ctx, served := t.Context(), make(chan struct{})
	go func() {
		defer close(served)
		_ = mcpserver.Serve(ctx, theirs, mcpserver.Options{
			Fit: image.Pt(100, 100), Layout: layout,
			Dial: func(ctx context.Context) (*control.Client, error) {
				return inproc.Dial(ctx, &target.Target{Host: "127.0.0.1", Port: vm.Port}, inproc.Options{})
			},
		})
	}()
	conn, err := ours.Connect(ctx)
	lab.Check(t, err)
	t.Cleanup(func() { _ = conn.Close(); <-served })
	go func() {
		for err := error(nil); err == nil; {
			_, err = conn.Read(ctx)
		}
	}()
	n := 0.0
	send := func(method, params string) {
		n++
		id, _ := jsonrpc.MakeID(n)
		lab.Check(t, conn.Write(ctx, &jsonrpc.Request{ID: id, Method: method, Params: []byte(params)}))
	}
	send("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	return func(tool, arguments string) {
		send("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
	}
}

func TestCallsSentTogetherKeepTheirOrder(t *testing.T) {
	vm := lab.Keys(t, lab.Options{})
	call := agent(t, vm, "")
	call("wait_still", `{"quiet_ms":60000,"timeout_ms":60000}`)
	var keys []byte
	for digit := range byte(9) {
		call("press", fmt.Sprintf(`{"keys":"%d"}`, digit+1))
		call("press", `{"keys":7}`)
		call("fly", `{}`)
		keys = append(keys, 0x02+digit, 0x82+digit)
	}
	vm.ExpectKeys(t, keys...)
}

func TestTheLayoutReachesAnySession(t *testing.T) {
	vm := lab.Keys(t, lab.Options{})
	call := agent(t, vm, "fr")
	call("type_text", `{"text":"a"}`)
	call("type_text", `{"text":"a","layout":"us"}`)
	vm.ExpectKeys(t, 0x10, 0x90, 0x1E, 0x9E)
}
