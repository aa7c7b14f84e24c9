package mcpserver

import (
	"context"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// inOrder is a transport that notes the order in which tool calls arrive. The SDK runs each on
// a goroutine of its own, and a model may send its text and its Enter together.
type inOrder struct {
	mcp.Transport
	mcp.Connection
	acts map[string]bool // by tool

	mu      sync.Mutex
	calls   map[jsonrpc.ID]uint64 // unanswered, each with its place
	actions map[uint64]chan struct{}
	last    uint64
}

func newInOrder(t mcp.Transport) *inOrder {
	return &inOrder{Transport: t, acts: map[string]bool{}, calls: map[jsonrpc.ID]uint64{}, actions: map[uint64]chan struct{}{}}
}

func (o *inOrder) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	o.Connection, err = o.Transport.Connect(ctx)
	return o, err
}

func (o *inOrder) Read(ctx context.Context) (jsonrpc.Message, error) {
	m, err := o.Connection.Read(ctx)
	if req, ok := m.(*jsonrpc.Request); ok && req.IsCall() && req.Method == "tools/call" {
		var call struct {
			Name string `json:"name"`
		}
		_ = json.Unmarshal(req.Params, &call) // the SDK answers a bad one
		o.mu.Lock()
		defer o.mu.Unlock()
		if _, reused := o.calls[req.ID]; !reused {
			o.last++
			if o.calls[req.ID] = o.last; o.acts[call.Name] {
				o.actions[o.last] = make(chan struct{})
			}
		}
	}
	return m, err
}

func (o *inOrder) Write(ctx context.Context, m jsonrpc.Message) error {
	if reply, ok := m.(*jsonrpc.Response); ok {
		o.finish(reply.ID)
	}
	return o.Connection.Write(ctx, m)
}

// finish lets the calls behind one go ahead.
func (o *inOrder) finish(id jsonrpc.ID) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if done := o.actions[o.calls[id]]; done != nil {
		close(done)
	}
	delete(o.actions, o.calls[id])
	delete(o.calls, id)
}

// await returns once every action that came before a call has ended. Tools that only read,
// waits among them, hold up nothing.
func (o *inOrder) await(ctx context.Context, id jsonrpc.ID) error {
	o.mu.Lock()
	var earlier []chan struct{}
	for place, done := range o.actions {
		if place < o.calls[id] {
			earlier = append(earlier, done)
		}
	}
	o.mu.Unlock()
	for _, done := range earlier {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
